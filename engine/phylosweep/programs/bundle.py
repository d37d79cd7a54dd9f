"""From the chosen models to a script and the files that it needs."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from phylosweep.formats.trees import parse_tree
from phylosweep.programs import iqtree, mrbayes, phyml, raxml_ng
from phylosweep.programs.choices import Choice
from phylosweep.programs.data_files import MATRIX, lines
from phylosweep.programs.names import locus_names, taxon_names
from phylosweep.programs.program import Job, Locus, Program, Spelling
from phylosweep_core.alignments.alphabet import PROTEIN
from phylosweep_core.errors import PhylosweepError, quoted_list
from phylosweep_core.trees.topology import pruned
from phylosweep_store.spreadsheets import csv_lines

PROGRAMS = {
    "iqtree": iqtree.PROGRAM,
    "raxml-ng": raxml_ng.PROGRAM,
    "phyml": phyml.PROGRAM,
    "mrbayes": mrbayes.PROGRAM,
}
SCRIPT, RENAMED = "run.sh", "taxa.csv"
COLUMNS = (
    "dataset", "selected_model", "log_likelihood", "converged",
    "written_as", "substitutions", "command",
)  # fmt: skip


@dataclass(frozen=True)
class Bundle:
    commands: tuple[str, ...]
    """Lines for a shell in the folder of the `files`, with comments."""
    files: Mapping[str, str]
    rows: Sequence[tuple[object, ...]]
    """A locus's values for the `COLUMNS`."""
    substitutions: Mapping[str, tuple[str, ...]]
    notes: tuple[str, ...]
    failures: Mapping[str, str]


def bundle(
    program: Program,
    choices: Sequence[Choice],
    failures: Mapping[str, str],
    fixed: bool,
    together: bool,
) -> Bundle:
    """`failures` gives the reason for each locus that has no choice."""
    choices, failures = _usable(program, choices, failures, together)
    taxa = taxon_names({taxon for choice in choices for taxon in choice.alignment.taxa})
    names = locus_names((choice.name for choice in choices), [MATRIX])
    loci = [_locus(program, choice, names[choice.name], taxa, fixed) for choice in choices]
    groups = [loci] if together else [[locus] for locus in loci]
    commands = [f"# Left out. {_one_line(reason)}" for reason in failures.values()]
    files: dict[str, str] = {}
    command_of = {}
    for group in groups:
        job = _job(program, group)
        files |= job.files
        for locus in group:
            files |= locus.spelling.files
            commands += [f"# {comment}" for comment in locus.comments]
            command_of[locus.name] = shlex.join(job.command)
        commands.append(shlex.join(job.command))
    files[SCRIPT] = lines("#!/bin/sh", 'cd -- "$(dirname -- "$0")" || exit', *_checked(commands))
    notes = [f"{choice.name}: {note}" for choice in choices for note in choice.notes]
    if renamed := sorted((new, old) for old, new in taxa.items() if new != old):
        files[RENAMED] = "".join(csv_lines(("written_as", "taxon"), renamed))
        new, old = renamed[0]
        notes.append(
            f'Taxa with plainer names in these files, as {new} for "{old}": {len(renamed)}. '
            f"{RENAMED} lists them."
        )
    spaced = Counter(name.replace("_", " ") for name in taxa)
    if together and (twins := sorted(name for name, count in spaced.items() if count > 1)):
        notes.append(
            f"Written both with spaces and with underscores, and so given two rows of the matrix: "
            f"{quoted_list(twins)}. If each is one taxon, spell it one way in every locus."
        )
    pairs = list(zip(choices, loci, strict=True))
    rows = [_row(choice, locus.spelling, command_of[locus.name]) for choice, locus in pairs]
    substitutions = {c.name: x.spelling.substitutions for c, x in pairs if x.spelling.substitutions}
    return Bundle(tuple(commands), files, rows, substitutions, tuple(notes), failures)


def _row(choice: Choice, spelling: Spelling, command: str) -> tuple[object, ...]:
    fit = choice.model.name, choice.log_likelihood, choice.converged
    return choice.name, *fit, spelling.text, " ".join(spelling.substitutions) or None, command


def _usable(
    program: Program, choices: Sequence[Choice], failures: Mapping[str, str], together: bool
) -> tuple[list[Choice], dict[str, str]]:
    """Without the loci that the program would refuse, which join the failures."""
    usable, failures = [], dict(failures)
    n_all = len({taxon for choice in choices for taxon in choice.alignment.taxa})
    for choice in choices:
        if (n_taxa := n_all if together else choice.alignment.n_taxa) < program.fewest_taxa:
            failures[choice.name] = (
                f"{choice.name}: {program.title} needs {program.fewest_taxa} taxa with data, and "
                f"there are {n_taxa}."
            )
        else:
            usable.append(choice)
    if not usable:
        raise PhylosweepError("\n  ".join(["There is no model to write.", *failures.values()]))
    return usable, failures


def _locus(
    program: Program, choice: Choice, name: str, taxa: Mapping[str, str], fixed: bool
) -> Locus:
    alignment, tree = choice.alignment, None
    spelling = program.spell(choice.fitted if fixed else choice.model, f"{name}.paml", fixed)
    codes, alphabet = alignment.codes, alignment.alphabet
    if alphabet == PROTEIN and not program.reads_ambiguous_amino_acids:
        ambiguous = (codes >= alphabet.n_states) & (codes != alphabet.missing)
        if ambiguous.any():
            codes = np.where(ambiguous, alphabet.missing, codes)
            unknown = (
                f"{program.title} lacks B, Z and J, so they are gaps: {ambiguous.sum()} in all."
            )
            spelling = replace(spelling, substitutions=(*spelling.substitutions, unknown))
    summary = f"{choice.name}: {choice.model}, chosen by {choice.criterion}"
    if fixed:
        tree = parse_tree(choice.tree, choice.name)
        tree = pruned(tree, {tip for tip, x in enumerate(tree.taxa) if x not in alignment.taxa})
        tree = replace(tree, taxa=tuple(taxa[taxon] for taxon in tree.taxa))
        summary += f", with log-likelihood {choice.log_likelihood:.4f}"
    comments = [summary, *choice.notes, *(f"Substitution: {x}" for x in spelling.substitutions)]
    renamed = replace(alignment, taxa=tuple(taxa[taxon] for taxon in alignment.taxa), codes=codes)
    return Locus(name, renamed, spelling, tuple(map(_one_line, comments)), tree)


def _job(program: Program, loci: Sequence[Locus]) -> Job:
    if len(loci) == 1:
        return program.single(loci[0])
    assert program.partitioned
    return program.partitioned(loci)


def _checked(commands: Sequence[str]) -> list[str]:
    """One locus's failure does not stop the others, but is the script's."""
    body = [line if line.startswith("#") else f"{line} || status=1" for line in commands]
    return ["status=0", *body, "exit $status"]


def _one_line(text: str) -> str:
    """A name must not break out of its comment."""
    return "".join(each if each.isprintable() else " " for each in text)
