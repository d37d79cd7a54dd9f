"""The true model against the selected one, from the frame of `queries.pooled.confusion`."""

from typing import Any

import altair as alt
import pandas as pd

from phylosweep_core.models.strings import model_like
from phylosweep_dashboard import figures
from phylosweep_dashboard.charts.points import dataset_selection
from phylosweep_store.queries import intervals

_LABELS_WIDTH = 170
_MOST_WIDE_COLUMNS = 40


def confusion(shares: pd.DataFrame, colour: str, name: str) -> alt.LayerChart:
    """A row for each true model and a column for each chosen one, in the criterion's colour."""
    rows = intervals.of_rate(shares, "share")
    sizes = dict(zip(rows["true_model"], rows["n"], strict=True))
    labels = {x: f"{x}  (n = {sizes[x]:,})" for x in sorted(sizes, key=_place)}
    chosen = sorted({*rows["selected_model"], *sizes}, key=_place)
    cells = rows[["selected_model", "share", "n"]].assign(
        truth=rows["true_model"].map(labels),
        correct=rows["verdict"] == "correct",
        percent=[f"{100 * x:.0f}" if x >= 0.01 else "<1" for x in rows["share"]],
        figure=figures.column(rows, ["share", "low", "high"], ".1f", "%"),
        dataset_id=rows["example"],
    )
    words: dict[str, Any] = {
        "labelOverlap": False,
        "labelColor": "currentColor",
        "labelFontSize": 11,
    }
    cell = alt.Chart().encode(
        x=alt.X("selected_model:N", title=f"Model selected by {name}")
        .scale(domain=chosen, paddingInner=0.08)
        .axis(labelAngle=-90, **words),
        y=alt.Y("truth:N", title="True model")
        .scale(domain=list(labels.values()), paddingInner=0.08)
        .axis(labelLimit=_LABELS_WIDTH, labelFlush=False, grid=True, gridOpacity=0.5, **words),
        tooltip=[
            alt.Tooltip("truth:N", title="True model"),
            alt.Tooltip("selected_model:N", title="Selected model"),
            alt.Tooltip("figure:N", title="Share (95% interval)"),
        ],
    )
    depth = alt.Scale(domain=[0, 1], range=[0.1, 0.75])
    boxes = cell.mark_rect(fill=colour, stroke="currentColor", cursor="pointer").encode(
        fillOpacity=alt.FillOpacity("share:Q", scale=depth, legend=None),
        strokeWidth=alt.when(correct=True).then(alt.value(1.2)).otherwise(alt.value(0)),
    )
    size = 10 if len(chosen) <= _MOST_WIDE_COLUMNS else 8
    text = cell.mark_text(fontSize=size, color="currentColor", cursor="pointer")
    layers = [boxes.add_params(dataset_selection()), text.encode(text="percent:N")]
    return alt.LayerChart(layer=layers, data=cells, height=alt.Step(22))


def _place(name: str) -> tuple[int, str, bool, bool, str]:
    """Simpler matrices first, each with its kinds of rate variation."""
    matrix = name.partition("+")[0]
    return model_like(matrix).n_parameters, matrix, "+G" in name, "+I" in name, name
