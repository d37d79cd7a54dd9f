"""How each model's estimates of one parameter scatter around the truth."""

from collections.abc import Iterator

from phylosweep_dashboard.blocks import Block, Figure, Heading, Note
from phylosweep_dashboard.charts.spread import bars
from phylosweep_dashboard.grid import choose_grid
from phylosweep_dashboard.part import Part
from phylosweep_store.queries import spread
from phylosweep_store.records import FREQUENCIES, RATES

_TITLES = {
    **{name: f"Frequency of {name[-1].upper()}" for name in FREQUENCIES},
    **{name: f"{name[-2:].upper()} rate, relative to GT" for name in RATES},
    "p_inv": "Proportion of invariable sites",
    "inverse_shape": "1 / gamma shape",
    "tree_length": "Tree length",
}


def blocks(part: Part) -> Iterator[Block]:
    known = part.rows(spread.estimated).set_index("true_block")
    known = known[list(_TITLES)].astype(bool)
    if not known.any(axis=None):
        yield Note("The spread of estimates is shown where the true values are known.")
        return
    yield Heading("How widely do the estimates scatter?")
    grid = yield from choose_grid(part)
    block = yield from part.choose("block", "True block", list(known.index[known.any(axis=1)]))
    names = {title: name for name, title in _TITLES.items() if known.at[block, name]}
    title = yield from part.choose("estimate", "Parameter", list(names))
    rows = grid.of(spread.percentiles, parameter=names[title], block=block).assign(criterion=None)
    if not rows.empty:
        # With few changes in the data, a rate's estimates span many orders of magnitude.
        logarithmic = names[title] in RATES and not (rows[["p5", "truth"]] <= 0).any(axis=None)
        yield Figure(
            "percentiles",
            "Percentiles of the estimates",
            "The dot is the median over datasets, the thick bar runs from the 25th to the 75th "
            "percentile, and the thin one from the 5th to the 95th. The grey line is the true "
            "value, where the datasets share one. Each panel has its own scale.",
            bars(grid.of_models(rows), title, grid.layout, logarithmic),
        )
