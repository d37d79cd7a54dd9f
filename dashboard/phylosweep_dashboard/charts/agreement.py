"""Charts of how far the criteria agree, from the frames of `queries.pooled`."""

import altair as alt
import pandas as pd

from phylosweep_dashboard import figures
from phylosweep_dashboard.charts.criteria import Criteria
from phylosweep_dashboard.charts.estimates import NEUTRAL, Measure, dots
from phylosweep_store.queries import intervals

_SHADES = ("#F3F1F8", "#43307A")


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
        ink=["white" if rate > 0.6 else "#16161D" for rate in rows["agreement"]],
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
    shades = alt.Scale(domain=[0, 1], range=list(_SHADES), interpolate="lab")
    ink = cell.encode(color=alt.Color("ink:N", scale=None))
    layers = [
        cell.mark_rect(cornerRadius=4).encode(
            fill=alt.Fill("agreement:Q", scale=shades, legend=None)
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
