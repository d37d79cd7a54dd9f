"""How well each model estimates the tree and the parameters, and how many edges are short."""

from collections.abc import Iterator

from phylosweep_dashboard.blocks import Block, Heading, Note
from phylosweep_dashboard.charts.estimates import Measure
from phylosweep_dashboard.grid import Topic, choose_grid
from phylosweep_dashboard.part import Part
from phylosweep_store.queries import comparison
from phylosweep_store.queries.pooling import Pooling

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
        Measure.plain("Mean absolute log ratio", ".3g"),
    ),
    "frequencies": Topic(
        "Base frequencies",
        "Over the four bases, in each block or class beside the true block that it matches.",
        Measure.plain("Mean absolute error", ".3g"),
    ),
    "weights": Topic(
        "Class weights",
        "Each class of a mixture beside its true block's share of the sites.",
        Measure.plain("Mean absolute error", ".3g"),
    ),
}

_SHORT_EDGES = {
    "short_edges": Topic(
        "Edges with fewer than 5 expected substitutions",
        "Counted in each block or class. Liu et al. found AIC biased where there are such edges.",
        Measure.plain("Short edges in a fit", ".1f"),
    )
}


def trees(part: Part) -> Iterator[Block]:
    charted = [(comparison.TREES, TREE_TOPICS), (comparison.SHORT_EDGES, _SHORT_EDGES)]
    return _blocks(part, "How good is each model's tree?", charted)


def parameters(part: Part) -> Iterator[Block]:
    return _blocks(part, "How good are each model's estimates?", [(comparison.ERRORS, _ERRORS)])


def _blocks(
    part: Part, title: str, charted: list[tuple[Pooling, dict[str, Topic]]]
) -> Iterator[Block]:
    yield Heading(title)
    grid = yield from choose_grid(part)
    for pooling, topics in charted:
        if (rows := grid.estimates(pooling)).empty:
            yield Note("The true values are not known here.")
        else:
            yield from grid.figures(grid.of_models(rows), topics, "model")
