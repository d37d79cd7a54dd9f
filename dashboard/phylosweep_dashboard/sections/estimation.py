"""How well each model estimates the tree and the parameters, and how many edges are short."""

from phylosweep_dashboard.charts.estimates import Measure
from phylosweep_dashboard.grid import Grid, Topic
from phylosweep_dashboard.layout import heading
from phylosweep_store.queries import comparison


def _mean(title: str, spec: str) -> Measure:
    return Measure(title, percent=False, limits=None, spec=spec)


TREE_TOPICS = {
    "branch_score": Topic(
        "Branch score",
        "The distance between the estimated and the true branch lengths. Lower is better.",
        Measure("Mean branch score", percent=False, limits=None, spec=".3g", own_scales=True),
    ),
    "topology_recovery": Topic(
        "Topology",
        "The share of datasets on which the estimated tree has the true topology.",
        Measure("True topology found"),
    ),
}

_ERRORS = {
    "rates": Topic(
        "Substitution rates",
        "The natural log of the estimate over the truth, without its sign: 0.1 is about 10% off. "
        "Rates are relative to GT, so they are all far off when the data have no GT change.",
        _mean("Mean absolute log ratio", ".3g"),
    ),
    "frequencies": Topic(
        "Base frequencies",
        "Over the four bases, in each block or class beside the true block that it matches.",
        _mean("Mean absolute error", ".3g"),
    ),
    "weights": Topic(
        "Class weights",
        "Each class of a mixture beside its true block's share of the sites.",
        _mean("Mean absolute error", ".3g"),
    ),
}

_SHORT_EDGES = {
    "short_edges": Topic(
        "Edges with fewer than 5 expected substitutions",
        "Counted in each block or class. Liu et al. found AIC biased where there are such edges.",
        _mean("Short edges in a fit", ".1f"),
    )
}


def show(grid: Grid) -> None:
    for title, pooling, topics in (
        ("How good is each model's tree?", comparison.TREES, TREE_TOPICS),
        ("How good are each model's estimates?", comparison.ERRORS, _ERRORS),
        ("How many edges are short?", comparison.SHORT_EDGES, _SHORT_EDGES),
    ):
        rows = grid.estimates(pooling)
        if not rows.empty:
            heading(title)
            grid.draw(grid.of_models(rows), topics, "model")
