"""Charts of how far the criteria agree, from the frames of `queries.pooled`."""

import altair as alt
import pandas as pd

from phylosweep_dashboard import figures
from phylosweep_dashboard.charts.criteria import Criteria
from phylosweep_dashboard.charts.estimates import NEUTRAL, Measure, dots
from phylosweep_store.queries import intervals

_PURPLE = "#7B62D1"


def matrix(agreement: pd.DataFrame, criteria: Criteria) -> alt.LayerChart:
    """How often each pair of criteria chooses the same model."""
    rows = intervals.of_rate(agreement, "agreement")
    spec = figures.percent_spec(rows["n"])
    written = figures.column(rows, ["agreement", "low", "high"], spec, "%")
    cells = rows[["agreement", "low", "high", "n"]].assign(
        x=rows["criterion_a"].map(criteria.names),
        y=rows["criterion_b"].map(criteria.names),
        rate=[each.partition(" ")[0] for each in written],
        interval=[each.partition(" ")[2].strip("()") for each in written],
        size=[f"n = {n:,}" for n in rows["n"]],
    )
    cells = pd.concat([cells, cells.rename(columns={"x": "y", "y": "x"})], ignore_index=True)
    labels = criteria.ordered([*rows["criterion_a"], *rows["criterion_b"]])
    order = alt.Scale(domain=[criteria.names[label] for label in labels], paddingInner=0.05)
    axis = alt.Axis(labelAngle=0, labelFontSize=13, labelColor="currentColor", labelOverlap=False)
    top = axis.copy()
    top.orient = "top"
    cell = alt.Chart().encode(
        x=alt.X("x:N", scale=order, title=None, axis=top),
        y=alt.Y("y:N", scale=order, title=None, axis=axis),
        tooltip=[
            alt.Tooltip("y:N", title="Criterion"),
            alt.Tooltip("x:N", title="Against"),
            alt.Tooltip("rate:N", title="Same model"),
            alt.Tooltip("interval:N", title="95% interval"),
        ],
    )
    # A tint, so that more agreement stands out more on a light page and on a dark one.
    depth = alt.Scale(domain=[0, 1], range=[0.08, 0.8])
    ink = cell.encode(color=alt.value("currentColor"))
    layers = [
        cell.mark_rect(fill=_PURPLE, cornerRadius=4).encode(
            fillOpacity=alt.FillOpacity("agreement:Q", scale=depth, legend=None)
        ),
        ink.mark_text(dy=-14, fontSize=16, fontWeight=600).encode(text="rate:N"),
        ink.mark_text(dy=4, fontSize=11).encode(text="interval:N"),
        ink.mark_text(dy=17, fontSize=11).encode(text="size:N"),
    ]
    return alt.LayerChart(layer=layers, data=cells, height=alt.Step(62))


def concordance(shares: pd.DataFrame) -> alt.LayerChart:
    """How often the criteria name one model between them, or two, or three."""
    rows = intervals.of_rate(shares, "share").sort_values("n_models")
    labels = ["1 model" if number == 1 else f"{number} models" for number in rows["n_models"]]
    rows = rows.assign(label=labels, value=rows["share"], colour=NEUTRAL)
    return dots(rows, Measure("Share of datasets"))
