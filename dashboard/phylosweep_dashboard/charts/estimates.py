"""Estimates as dots on their intervals, a row for each.

The frames have `label`, `value`, `low`, `high`, `n` and `colour`, and are drawn in their order.
"""

import math
from dataclasses import dataclass
from typing import Literal

import altair as alt
import pandas as pd

from phylosweep_dashboard import figures

NEUTRAL = "#7A8594"
"""The colour of an estimate that belongs to no one criterion."""

# Pixels. Vega-Lite cannot fit panels to their container, so they are cut to a laptop's page.
PAGE_WIDTH = 930
_LEAST_PANEL_WIDTH = 90
_MOST_LABEL_WIDTH = 280
_CHARACTER_WIDTH = 5.5
_GAP = 24


@dataclass(frozen=True)
class Measure:
    """What the axis of values shows. Without `limits` it fits the data."""

    title: str
    percent: bool = True
    limits: tuple[float, float] | None = (0, 1)
    spec: str = ".1f"
    """How to write a value that is not a percentage."""
    own_scales: bool = False
    """Whether conditions differ so much in it that their panels cannot share a scale."""
    counted: str = "Datasets"
    """What n counts."""

    @classmethod
    def plain(cls, title: str, spec: str) -> "Measure":
        """A number that is no percentage, on an axis that fits it."""
        return cls(title, percent=False, limits=None, spec=spec)

    def written(self, rows: pd.DataFrame) -> list[str]:
        """Each row's `value` with its interval, as text."""
        spec, unit = (figures.percent_spec(rows["n"]), "%") if self.percent else (self.spec, "")
        return figures.column(rows, ["value", "low", "high"], spec, unit)


def dots(rows: pd.DataFrame, measure: Measure, *, mark_zero: bool = False) -> alt.LayerChart:
    """One panel, as wide as its container, with each estimate and its n written beside it."""
    rows = _described(rows, measure)
    rows["note"] = rows["figure"] + [f",  n = {n:,}" for n in rows["n"]]
    axis = alt.Axis(values=[0, 0.5, 1]) if measure.limits == (0, 1) else alt.Axis(tickCount=5)
    layers = _layers(rows, measure, "note", axis)
    if mark_zero:
        layers.insert(0, alt.Chart().mark_rule(color=NEUTRAL).encode(x=alt.datum(0)))
    return alt.LayerChart(layer=layers, data=rows, height=alt.Step(30))


def panels(
    rows: pd.DataFrame,
    measure: Measure,
    *,
    n_beside: Literal["label", "panel"],
    written: bool = True,
) -> alt.FacetChart:
    """Side by side, one for each value of `panel`. Unless `written`, figures show on hovering."""
    rows = _described(rows, measure)
    sizes = rows.groupby(n_beside)["n"].agg(figures.span)
    rows[n_beside] = [f"{name}  (n = {sizes[name]})" for name in rows[n_beside]]
    order = list(rows["panel"].unique())
    room = PAGE_WIDTH - min(_text_width(rows["label"]), _MOST_LABEL_WIDTH)
    margin = _GAP + _text_width(rows["figure"]) * written
    n_lines = math.ceil(len(order) / (room // (_LEAST_PANEL_WIDTH + margin)))
    across = math.ceil(len(order) / n_lines)
    width = room // max(across, 2) - margin
    axis = alt.Axis(values=[0, 0.5, 1], labelFlush=True)
    layers = _layers(rows, measure, "figure" if written else None, axis)
    panel = alt.LayerChart(layer=layers, data=rows, width=width, height=alt.Step(21 + 5 * written))
    facet = alt.Facet("panel:N", sort=order, title=None, header=panel_header(width + margin - 6))
    return panel.facet(facet, columns=across, spacing=_GAP + 16 * written)


def panel_header(most_width: int) -> alt.Header:
    return alt.Header(
        labelFontSize=13,
        labelFontWeight=600,
        labelAnchor="start",
        labelColor="currentColor",
        labelLimit=most_width,
    )


def _text_width(texts: "pd.Series[str]") -> int:
    return math.ceil(texts.str.len().max() * _CHARACTER_WIDTH) + 12


def _described(rows: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    drawn = rows.filter(["panel", "label", "value", "low", "high", "n", "colour"])
    return drawn.assign(figure=measure.written(rows))


def _layers(
    rows: pd.DataFrame, measure: Measure, written: str | None, axis: alt.Axis
) -> list[alt.Chart]:
    axis.format = "%" if measure.percent else "~f"
    axis.grid = True
    scale = alt.Scale(domain=measure.limits) if measure.limits else alt.Scale(zero=True)
    labels = alt.Axis(
        labelLimit=_MOST_LABEL_WIDTH,
        labelFlush=False,
        labelOverlap=False,
        labelColor="currentColor",
        labelPadding=10,
        grid=False,
    )
    order = alt.Scale(domain=list(rows["label"].unique()))
    row = alt.Chart().encode(y=alt.Y("label:N", scale=order, title=None, axis=labels))
    estimate = row.encode(
        color=alt.Color("colour:N", scale=None),
        tooltip=[
            alt.Tooltip("label:N", title="Row"),
            alt.Tooltip("figure:N", title="Estimate (95% interval)"),
            alt.Tooltip("n:Q", title=measure.counted, format=","),
        ],
    )
    layers = [
        estimate.mark_rule(strokeWidth=2.5, opacity=0.7).encode(
            x=alt.X("low:Q", title=measure.title, scale=scale, axis=axis), x2="high:Q"
        ),
        estimate.mark_circle(size=75, opacity=1).encode(x=alt.X("value:Q", title=measure.title)),
    ]
    if written:
        text = row.mark_text(align="left", dx=12, fontSize=12, color="currentColor")
        layers.append(text.encode(x=alt.value("width"), text=f"{written}:N"))
    return layers
