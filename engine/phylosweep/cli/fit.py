"""The `fit` command."""

from typing import Annotated, Literal

from typer import Context, Option

import phylosweep
from phylosweep.cli.calling import (
    call_twin,
    finish,
    print_view,
)
from phylosweep.cli.data_options import (
    Alignments,
    Alphabet,
    Frequencies,
    Matrices,
    Seed,
    StoreIn,
    StudyName,
)
from phylosweep.cli.options import Formatted, Workers


def fit(
    context: Context,
    alignments: Alignments,
    model: Annotated[
        str | None,
        Option(
            metavar="M",
            help="Such as GTR+I+G4, or the mixtures GTR+FO+H2 and GTR+FO*H2. Values in braces stay "
            "fixed. For blocks: one model, or a list.  [default: those of the partition file]",
        ),
    ] = None,
    tree: Annotated[
        str, Option(metavar="FILE", help="A fixed topology, or bionj or nj; ml searches.")
    ] = "ml",
    partitions: Annotated[
        str | None, Option(metavar="FILE", help="Blocks of sites, in RAxML or NEXUS form.")
    ] = None,
    edges: Annotated[
        Literal["equal", "proportional", "unlinked"] | None,
        Option(help="How the blocks' branch lengths are related.  [default: proportional]"),
    ] = None,
    keep_lengths: Annotated[
        bool, Option("--keep-lengths", help="Hold the tree's branch lengths fixed too.")
    ] = False,
    frequencies: Frequencies = "ml",
    matrices: Matrices = None,
    alphabet: Alphabet = None,
    rows: Annotated[
        Literal["fits", "components"],
        Option(help="For CSV or JSON: the fit, or its blocks or classes."),
    ] = "fits",
    format: Formatted = "table",
    db: StoreIn = None,
    study: StudyName = "fit",
    seed: Seed = 1,
    workers: Workers = None,
) -> None:
    """Fit a plain, partition or mixture model, and find its tree."""
    results = call_twin(phylosweep.fit, context)
    from phylosweep.cli.fit_report import print_fit

    if format == "table":
        print_fit(results)
    else:
        print_view(results, "model_fits" if rows == "fits" else "fit_components", format)
    finish(results)
