"""Estimates on their intervals, joined across the levels of a factor, in panels.

The frames have `panel`, `level`, `name`, `colour`, `value`, `low`, `high` and `n`, and may have a
`quantity` that tells two series of one name apart. Names are drawn in the frame's order.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import pandas as pd

from phylosweep_dashboard import figures
from phylosweep_dashboard.charts.estimates import NEUTRAL, PAGE_WIDTH, Measure, panel_header
from phylosweep_dashboard.charts.points import name_shapes

_COLUMNS = ["panel", "level", "name", "quantity", "value", "low", "high", "n"]
_MOST_ACROSS = 4
_AXIS_WIDTH = 70
_GAP = 22
_CHARACTER_WIDTH = 6.5


@dataclass(frozen=True)
class Layout:
    factor: str | None
    """Along the horizontal axis. Without one, the names are."""
    levels: Sequence[str]
    panels: Sequence[str]
    n_across: int | None = None
    """Panels in a line, if that many fit."""
    height: int = 190
    panel_factor: str | None = None
    """The factor whose levels are the panels."""
    joined: bool = True
    """Whether lines join the levels."""
    numeric: bool = False
    """Whether the levels are numbers, to be spaced by their values."""


def trends(
    rows: pd.DataFrame, measure: Measure, layout: Layout, *, mark_zero: bool = False
) -> alt.FacetChart:
    colours = dict(zip(rows["name"], rows["colour"], strict=True))
    titles = panel_titles(rows, layout)
    drawn = rows.filter(_COLUMNS).assign(
        figure=measure.written(rows), panel=rows["panel"].map(titles)
    )
    across = _n_across(len(titles), layout.n_across)
    room = PAGE_WIDTH - _AXIS_WIDTH * (across if measure.own_scales else 1)
    width = room // max(across, 1 if layout.factor else 2) - _GAP
    horizontal = horizontal_channels(layout, list(colours), width)
    if "quantity" in rows:
        horizontal.setdefault("xOffset", alt.XOffset("quantity:N"))
    line, *layers = _layers(drawn, measure, horizontal, colours)
    if layout.factor and layout.joined:
        layers.insert(0, line)
    if mark_zero:
        layers.insert(0, alt.Chart().mark_rule(color=NEUTRAL).encode(y=alt.datum(0)))
    panel = alt.LayerChart(layer=layers, data=drawn, width=width, height=layout.height)
    header = panel_header(width + _GAP)
    header.titleColor, header.titleFontSize, header.titlePadding = NEUTRAL, 13, 8
    title = layout.panel_factor and f"A panel for each level of {layout.panel_factor}"
    facet = alt.Facet("panel:N", sort=list(titles.values()), title=title, header=header)
    chart: alt.FacetChart = panel.facet(facet, columns=across, spacing=_GAP)
    return chart.resolve_scale(y="independent") if measure.own_scales else chart


def panel_titles(rows: pd.DataFrame, layout: Layout) -> dict[str, str]:
    """Of the panels that have rows, in order, each with its n."""
    sizes = rows.groupby("panel")["n"].agg(figures.span)
    kept = [panel for panel in layout.panels if panel in sizes]
    return {x: f"{x}  (n = {sizes[x]})" if x else f"n = {sizes[x]}" for x in kept}


def _n_across(n_panels: int, wanted: int | None) -> int:
    if wanted and wanted <= _MOST_ACROSS:
        return min(wanted, n_panels)
    return math.ceil(n_panels / math.ceil(n_panels / 3))


def horizontal_channels(layout: Layout, names: list[str], width: int) -> dict[str, Any]:
    if layout.numeric:
        scale, axis = alt.Scale(zero=False, nice=False, padding=10), alt.Axis(tickCount=5)
        return {"x": alt.X("level:Q", title=layout.factor, scale=scale, axis=axis)}
    column, places = ("level", layout.levels) if layout.factor else ("name", names)
    fits = max(map(len, places)) * _CHARACTER_WIDTH < width / len(places)
    axis = alt.Axis(labelAngle=0 if fits else -45, labelOverlap=False, labelLimit=120)
    scale = alt.Scale(domain=list(places), paddingInner=0.45, paddingOuter=0.1)
    x = {"x": alt.X(f"{column}:N", title=layout.factor, scale=scale, axis=axis)}
    if layout.factor is None:
        return x
    return x | {"xOffset": alt.XOffset("name:N", scale=alt.Scale(domain=names))}


def _layers(
    rows: pd.DataFrame, measure: Measure, horizontal: dict[str, Any], colours: dict[str, str]
) -> list[alt.Chart]:
    """The lines, the intervals and the dots."""
    legend = alt.Legend(orient="top", title=None, labelLimit=220, symbolOpacity=1, columns=8)
    palette = alt.Scale(domain=list(colours), range=list(colours.values()))
    titles = {"name": "Series", "quantity": "Quantity", "level": "Level"}
    titles |= {"figure": "Estimate (95% interval)", "n": "Datasets"}
    base = alt.Chart().encode(
        **horizontal,
        color=alt.Color("name:N", scale=palette, legend=legend),
        tooltip=[alt.Tooltip(f"{x}:N", title=title) for x, title in titles.items() if x in rows],
    )
    scale = alt.Scale(domain=measure.limits) if measure.limits else alt.Scale(zero=False)
    axis = alt.Axis(values=[0, 0.5, 1]) if measure.limits == (0, 1) else alt.Axis(tickCount=5)
    if measure.percent:
        axis.format = "~%"
    y = alt.Y("value:Q", title=measure.title, scale=scale, axis=axis)
    line = base.mark_line(strokeWidth=1.3, opacity=0.7).encode(y=y)
    dot = base.mark_point(filled=True, size=40, opacity=1).encode(y=y)
    if "quantity" in rows:
        quantities = list(rows["quantity"].unique())
        dashes = alt.Scale(domain=quantities, range=[[1, 0], [3, 3]])
        shapes = alt.Scale(domain=quantities, range=["circle", "triangle-down"])
        key = alt.Legend(orient="top", title=None, symbolFillColor=NEUTRAL, symbolStrokeWidth=0)
        line = line.encode(strokeDash=alt.StrokeDash("quantity:N", scale=dashes, legend=key))
        dot = dot.encode(shape=alt.Shape("quantity:N", scale=shapes, legend=key))
    else:
        dot = dot.encode(shape=name_shapes(list(colours), legend))
    interval = base.mark_rule(strokeWidth=1.5, opacity=0.6).encode(
        y=alt.Y("low:Q", title=measure.title), y2="high:Q"
    )
    return [line, interval, dot]
