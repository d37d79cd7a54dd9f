"""Where the criteria disagree: at each level of a factor."""

from collections.abc import Iterator

import pandas as pd

from phylosweep_dashboard.blocks import Block, Figure, Heading, Note, Table, columns
from phylosweep_dashboard.charts.estimates import NEUTRAL, Measure, panels
from phylosweep_dashboard.part import Part
from phylosweep_store.queries import intervals, pooled

_DIFFERENT = Measure("Different models")
_SHARE = Measure("Share of datasets")


def blocks(part: Part) -> Iterator[Block]:
    if not part.factors or part.estimates(pooled.agreement).empty:
        yield Note("This needs two criteria, and a factor that varies after filtering.")
        return
    yield Heading("Where do the criteria disagree?")
    by = yield from part.choose("disagreement_by", "Factor", list(part.factors))
    pairs = part.estimates(pooled.agreement, by=by).dropna(subset="level")
    if pairs.empty:
        return
    rows = intervals.of_rate(pairs, "dissimilarity")
    rows = rows.assign(
        panel=part.criteria.pairs(rows),
        label=rows["level"],
        value=rows["dissimilarity"],
        colour=NEUTRAL,
    )
    yield Figure(
        "dissimilarity",
        "Dissimilarity of each pair",
        "The share of datasets on which the two criteria choose different models, with its 95% "
        "interval. The other factors are pooled.",
        panels(rows, _DIFFERENT, n_beside="label", written=rows["panel"].nunique() <= 3),
    )
    yield _concordance(part.estimates(pooled.concordance, by=by).dropna(subset="level"))


def _concordance(shares: pd.DataFrame) -> Table:
    rows = intervals.of_rate(shares.assign(value=shares["share"]), "value")
    rows = rows.assign(written=_SHARE.written(rows))
    sizes = rows.groupby("level", sort=False)["n"].first()
    written = rows.pivot(index="level", columns="n_models", values="written").loc[sizes.index]
    cells: dict[str, object] = {"Level": list(sizes.index), "n": list(sizes)}
    cells |= {f"{n} model{'s' * (n != 1)}": list(each) for n, each in written.items()}
    caption = "The share of datasets, with its 95% interval. One model means that all agree."
    return Table("concordance_by_level", "Models named between them", caption, columns(cells))
