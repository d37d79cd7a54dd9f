"""`models`: the chosen models, ready to run in another program."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from phylosweep.api.arguments import Alignments, Paths, as_files, as_path, as_paths
from phylosweep.api.results import Results
from phylosweep.api.selecting import select
from phylosweep.api.tables import frame
from phylosweep.formats.held_warnings import held_warnings
from phylosweep.formats.saving import filling, require_new_folder
from phylosweep.programs.bundle import COLUMNS, PROGRAMS, Bundle, bundle
from phylosweep.programs.choices import Choice, no_choice
from phylosweep.references import own_matrices
from phylosweep.sources.files import FileRecipe
from phylosweep_core.errors import PhylosweepError, suggestion
from phylosweep_core.models.strings import Estimation
from phylosweep_store.location import Location

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class WrittenModels(Bundle):
    folder: Path
    """It holds the `files`."""

    @property
    def models(self) -> "pd.DataFrame":
        """A row for each locus."""
        return frame(self.rows, COLUMNS)

    def __repr__(self) -> str:
        return "\n".join([f"In {self.folder}:", *self.commands, *self.notes])


def models(
    alignments: Alignments = (),
    *,
    program: Literal["iqtree", "raxml-ng", "phyml", "mrbayes"],
    criterion: str = "bic",
    fixed: bool = False,
    together: bool | None = None,
    output: str | os.PathLike[str] | None = None,
    partitions: str | os.PathLike[str] | None = None,
    tree: str | os.PathLike[str] = "bionj",
    models: str | Sequence[str] | None = None,
    frequencies: Estimation = "ml",
    matrices: Paths = (),
    alphabet: Literal["dna", "protein"] | None = None,
    seed: int = 1,
    db: Location = None,
    study: str | None = None,
    locus: str | None = None,
    condition: str | None = None,
    analysis: str | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> WrittenModels:
    """Write a new folder in which `run.sh` runs `program` with each locus's chosen model.

    The models are selected on `alignments`, with the arguments of `select`. With no alignments they
    are those of `study` in the store, which `locus`, `condition` and `analysis` narrow.

    The program estimates the values and the tree, unless `fixed` gives it ours, so that it computes
    our likelihood. `together` makes one partitioned analysis of all the loci, and is the default
    with `partitions`. `output` is by default the first free name of "for-iqtree", "for-iqtree-2"
    and so on.
    """
    if program not in PROGRAMS:
        raise PhylosweepError(f'There is no program "{program}". {suggestion(program, PROGRAMS)}')
    target, obstacle = PROGRAMS[program], _against_partitioning(program, fixed)
    if together and obstacle:
        raise PhylosweepError(f"{obstacle} Leave out --together.")
    folder = _free_folder(program) if output is None else Path(output)
    require_new_folder(folder)
    narrowed = {"locus": locus, "condition": condition, "analysis": analysis}
    blocks, own = as_path(partitions), as_paths(matrices)
    with as_files(alignments) as files:
        if files:
            _refuse(narrowed, "chooses among stored results. Leave it out, or name no alignment.")
            results = select(
                files, partitions=blocks, tree=tree, models=models, frequencies=frequencies,
                criteria=criterion, matrices=own, alphabet=alphabet, seed=seed, db=db,
                study=study or "select", workers=workers, progress=progress,
            )  # fmt: skip
            choices, failures = _choices(results, own)
        else:
            from phylosweep.programs.stored import stored_choices
            from phylosweep_store.database import open_reader

            settings = {
                "partitions": blocks, "models": models, "matrix": own, "alphabet": alphabet,
                "tree": tree != "bionj", "frequencies": frequencies != "ml",
            }  # fmt: skip
            _refuse(settings, "is for selecting on alignments. Name some, or leave it out.")
            with open_reader(db) as store:
                choices, failures = stored_choices(store, criterion, study=study, **narrowed)
    by_default = together is None and blocks is not None
    made = bundle(target, choices, failures, fixed, bool(together or (by_default and not obstacle)))
    with filling(folder) as save:
        for name, text in made.files.items():
            save(name, text.encode())
    if by_default and obstacle:
        made = replace(made, notes=(f"{obstacle} Each locus has its own analysis.", *made.notes))
    return WrittenModels(**vars(made), folder=folder)


def _against_partitioning(program: str, fixed: bool) -> str | None:
    if PROGRAMS[program].partitioned is None:
        return f"{PROGRAMS[program].title}'s command line has no partitioned analysis."
    return "Fixed values belong to each locus's own tree." if fixed else None


def _free_folder(program: str) -> Path:
    names = (f"for-{program}" + (f"-{n}" if n > 1 else "") for n in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))


def _refuse(options: Mapping[str, object], reason: str) -> None:
    for name, value in options.items():
        if value:
            raise PhylosweepError(f"--{name} {reason}")


def _choices(results: Results, matrix_files: Sequence[str]) -> tuple[list[Choice], dict[str, str]]:
    matrices = own_matrices(matrix_files, Path())
    choices, failures = [], dict(results.failures)
    for each in results.datasets:
        [(criterion, selection)] = each.selections.items()
        if (model := selection.selected_model) is None:
            failures[each.name] = no_choice(each.name, criterion, selection.note)
            continue
        locus = results.loci[each.name]
        with held_warnings():
            alignment = FileRecipe(each.name, locus, locus.checksum).load().alignment
        choices.append(Choice.of(each.name, criterion, alignment, each.fit_set, model, matrices))
    return choices, failures
