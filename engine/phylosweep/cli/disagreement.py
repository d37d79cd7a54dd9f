"""The `disagreement` command."""

from typing import Annotated, Literal

from typer import Context, Option

import phylosweep
from phylosweep.api.commas import comma_separated
from phylosweep.cli.calling import (
    call_twin,
    finish,
    print_named,
)
from phylosweep.cli.data_options import (
    Alignments,
    Alphabet,
    Frequencies,
    Loci,
    Matrices,
    Models,
    Seed,
    StoreIn,
    StudyName,
)
from phylosweep.cli.options import Formatted, Workers
from phylosweep.cli.output import say


def disagreement(
    context: Context,
    alignments: Alignments,
    partitions: Loci = None,
    criteria: Annotated[
        list[str] | None,
        Option(
            "--criterion",
            metavar="C",
            help="Two or more, as for select.  [default: all that apply]",
        ),
    ] = None,
    support: Annotated[
        Literal["alrt", "ml-bootstrap"],
        Option(help="The SH-like aLRT, or the far slower ML bootstrap."),
    ] = "alrt",
    threshold: Annotated[
        float, Option(metavar="P", help="The least support at which a split is supported.")
    ] = 0.8,
    replicates: Annotated[
        int | None,
        Option(metavar="N", help="Resamples.  [default: 10000, or 100 for ml-bootstrap]"),
    ] = None,
    tree: Annotated[
        str, Option(metavar="FILE", help="The tree on which models are selected, as for select.")
    ] = "bionj",
    models: Models = None,
    frequencies: Frequencies = "ml",
    matrices: Matrices = None,
    alphabet: Alphabet = None,
    rows: Annotated[
        Literal["pairs", "loci", "summary"] | None,
        Option(
            help="Every pair of criteria, each locus's verdict, or the share of each outcome."
            "  [default: pairs, or loci in a table of several]"
        ),
    ] = None,
    format: Formatted = "table",
    db: StoreIn = None,
    study: StudyName = "disagreement",
    seed: Seed = 1,
    workers: Workers = None,
) -> None:
    """Show whether the criteria's different choices change the tree."""
    found = call_twin(phylosweep.disagreement, context, criteria=comma_separated(criteria))
    from phylosweep.api.disagreement_result import COLUMNS
    from phylosweep.cli.disagreement_report import print_disagreements
    from phylosweep.cli.select_report import omissions

    if format == "table":
        print_disagreements(found, rows or ("loci" if found.compared.datasets[1:] else "pairs"))
    else:
        table = rows or "pairs"
        print_named(COLUMNS[table], found.rows(table), format)
    for line in omissions(found.selection):
        say(line)
    for each in found.compared.datasets:
        if not all(pair.converged for pair in each.fit_set.disagreements):
            say(f"{each.name}: a fit behind its verdict did not converge.")
    finish(found.compared)
