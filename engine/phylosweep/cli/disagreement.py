"""The `disagreement` command."""

from typing import Annotated, Literal

from typer import Option

import phylosweep
from phylosweep.cli.alignments import finish
from phylosweep.cli.data_options import (
    Alignments,
    Alphabet,
    Frequencies,
    Loci,
    Matrices,
    Seed,
    StoreIn,
    StudyName,
)
from phylosweep.cli.options import Formatted, Workers
from phylosweep.cli.output import print_rows, say


def disagreement(
    alignments: Alignments,
    partitions: Loci = None,
    criterion: Annotated[
        list[str] | None,
        Option(metavar="C", help="Two or more, as for select.  [default: all that apply]"),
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
    models: Annotated[
        str | None, Option(metavar="SET", help="As for select.  [default: dna88 or protein68]")
    ] = None,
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
    found = phylosweep.disagreement(
        alignments,
        partitions=partitions,
        criteria=[name.strip() for each in criterion or () for name in each.split(",")],
        support=support,
        threshold=threshold,
        replicates=replicates,
        tree=tree,
        models=models,
        frequencies=frequencies,
        matrices=matrices or (),
        alphabet=alphabet,
        seed=seed,
        db=db,
        study=study,
        workers=workers,
        progress=True,
    )
    from phylosweep.api.disagreement_result import COLUMNS
    from phylosweep.cli.disagreement_report import print_disagreements
    from phylosweep.cli.reports import omissions

    if format == "table":
        print_disagreements(found, rows or ("loci" if found.compared.datasets[1:] else "pairs"))
    else:
        table = rows or "pairs"
        print_rows(COLUMNS[table], [list(row.values()) for row in found.rows(table)], format)
    for line in omissions(found.selection):
        say(line)
    for each in found.compared.datasets:
        if not all(pair.converged for pair in each.fit_set.disagreements):
            say(f"{each.name}: a fit behind its verdict did not converge.")
    finish(found.compared)
