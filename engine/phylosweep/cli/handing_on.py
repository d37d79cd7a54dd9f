"""The command that writes the chosen models for other programs."""

import shlex
from typing import Annotated, Literal

import typer
from typer import Argument, Context, Option

import phylosweep
from phylosweep.cli.calling import (
    call_twin,
)
from phylosweep.cli.data_options import Alphabet, Frequencies, Loci, Matrices, Models, Seed
from phylosweep.cli.options import Formatted, Workers
from phylosweep.cli.output import print_rows, say, show


def models(
    context: Context,
    program: Annotated[
        Literal["iqtree", "raxml-ng", "phyml", "mrbayes"],
        Option("--for", help="The program that is to run them."),
    ],
    alignments: Annotated[
        list[str] | None,
        Argument(
            metavar="[ALIGNMENT]...",
            help="Files or folders to select on. With none, the choices come from the store.",
            show_default=False,
        ),
    ] = None,
    criterion: Annotated[str, Option(metavar="C", help="Whose choice to write.")] = "bic",
    fixed: Annotated[
        bool,
        Option("--fixed", help="Fix the fitted values and tree, to reproduce the likelihood."),
    ] = False,
    together: Annotated[
        bool | None,
        Option(
            "--together/--separately",
            help="One partitioned analysis, or one for each locus.  [default: together with "
            "--partitions]",
            show_default=False,
        ),
    ] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FOLDER", help="A new folder.  [default: for-PROGRAM]"),
    ] = None,
    partitions: Loci = None,
    tree: Annotated[str, Option(metavar="FILE", help="The topology, as for select.")] = "bionj",
    models: Models = None,
    frequencies: Frequencies = "ml",
    matrices: Matrices = None,
    alphabet: Alphabet = None,
    db: Annotated[
        str | None,
        Option(metavar="STORE", help="Where the choices are, or where new ones are kept."),
    ] = None,
    study: Annotated[str | None, Option(metavar="NAME", help="Their study there.")] = None,
    locus: Annotated[str | None, Option(metavar="NAME", help="Only this stored locus.")] = None,
    condition: Annotated[
        str | None, Option(metavar="LABEL", help="Needed if a stored locus is in several.")
    ] = None,
    analysis: Annotated[
        str | None, Option(metavar="NAME", help="Needed if the study has several selections.")
    ] = None,
    format: Formatted = "table",
    seed: Seed = 1,
    workers: Workers = None,
) -> None:
    """Write the chosen models for IQ-TREE, RAxML-NG, PhyML or MrBayes."""
    written = call_twin(phylosweep.models, context)
    from phylosweep.programs.bundle import COLUMNS, SCRIPT

    if format == "table":
        show("\n".join(written.commands))
    else:
        print_rows(COLUMNS, written.rows, format)
    for name, substitutions in written.substitutions.items():
        say(f"{name}: {' '.join(substitutions)}")
    for line in (*written.notes, *(f"Left out. {each}" for each in written.failures.values())):
        say(line)
    script = shlex.quote(str(written.folder / SCRIPT))
    say(f"The commands run in {written.folder}, which has all that they need: sh {script}")
    if written.failures:
        raise typer.Exit(1)
