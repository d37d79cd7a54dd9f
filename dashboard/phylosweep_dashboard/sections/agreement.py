"""Whether the criteria choose the same model."""

from collections.abc import Iterator

from phylosweep_dashboard.blocks import Block, Figure, Heading, Note
from phylosweep_dashboard.charts import agreement as charts
from phylosweep_dashboard.part import Part
from phylosweep_store.queries import pooled

_MOST_PAIRS_IN_HALF_A_PAGE = 10


def blocks(part: Part) -> Iterator[Block]:
    rows = part.rows(pooled.agreement)
    pairs = rows[rows["n"] > 0]
    if pairs.empty:
        return
    yield Heading("Do the criteria agree?")
    half = len(pairs) <= _MOST_PAIRS_IN_HALF_A_PAGE
    yield Figure(
        "matrix",
        "Same model chosen",
        "Share of datasets for each pair, with its 95% interval.",
        charts.matrix(pairs, part.criteria),
        half,
    )
    if not (shares := part.estimates(pooled.concordance)).empty:
        yield Figure(
            "concordance",
            "Models named between them",
            "One model means that all the criteria that made a choice agree.",
            charts.concordance(shares),
            half,
        )
    if rows["n_undefined"].any():
        yield Note(
            "On some datasets a criterion made no choice, as AICc does with too few sites. "
            "Those datasets are left out of that criterion's n."
        )
