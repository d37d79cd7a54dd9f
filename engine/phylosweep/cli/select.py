"""The `select` command."""

from typing import Annotated, Literal

from typer import Context, Option

import phylosweep
from phylosweep.api.commas import comma_separated
from phylosweep.cli.calling import (
    call_twin,
    finish,
    print_view,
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

_VIEWS = {
    "fits": "model_fits",
    "selections": "model_selections",
    "hlrt": "hlrt_steps",
    "averages": "model_averages",
}


def select(
    context: Context,
    alignments: Alignments,
    partitions: Loci = None,
    tree: Annotated[
        str,
        Option(
            metavar="FILE",
            help="A fixed topology, bionj, nj, or ml to select again on the best model's tree.",
        ),
    ] = "bionj",
    models: Models = None,
    frequencies: Frequencies = "ml",
    criteria: Annotated[
        list[str] | None,
        Option(
            "--criterion",
            metavar="C",
            help="aic, aicc, bic, dt, hlrt or FILE.py:FUNCTION. May be repeated; the first ranks "
            "the models."
            "  [default: all that apply, ranked by bic]",
        ),
    ] = None,
    heuristic: Annotated[
        Literal["sms"] | None, Option(help="Fit only the promising models, for one criterion.")
    ] = None,
    matrices: Matrices = None,
    alphabet: Alphabet = None,
    hlrt_alpha: Annotated[float, Option(metavar="P", help="The hLRT's significance level.")] = 0.01,
    hlrt_order: Annotated[
        str, Option(metavar="LIST", help="The order of its tests.")
    ] = "frequencies,ti_tv,transitions,transversions,gamma,invariable",
    hlrt_direction: Annotated[
        Literal["forward", "backward"], Option(help="From JC, or from GTR+I+G.")
    ] = "forward",
    hlrt_dynamic: Annotated[
        bool, Option("--hlrt-dynamic", help="Let the likelihoods order the tests.")
    ] = False,
    top: Annotated[
        int | None,
        Option(
            min=0,
            metavar="N",
            help="Models in each locus's table, besides any chosen; 0 for all."
            "  [default: 10, or for several loci one line each]",
        ),
    ] = None,
    rows: Annotated[
        Literal["fits", "selections", "hlrt", "averages"],
        Option(help="Print the fits, each criterion's choice, the hLRT's steps, or averages."),
    ] = "fits",
    format: Formatted = "table",
    db: StoreIn = None,
    study: StudyName = "select",
    seed: Seed = 1,
    workers: Workers = None,
) -> None:
    """Rank substitution models, and show each criterion's choice."""
    results = call_twin(
        phylosweep.select,
        context,
        criteria=comma_separated(criteria),
        every_tree=db is not None or (format != "table" and rows == "fits"),
    )
    from phylosweep.cli.select_report import omissions, print_selection

    if format == "table" and rows == "averages":
        from phylosweep.cli.averages_report import print_averages

        print_averages(results)
    elif format == "table":
        print_selection(results, rows, top)
    else:
        print_view(results, _VIEWS[rows], format)
        for line in omissions(results):
            say(line)
    finish(results)
