"""Percentiles of estimates beside the truth, from the frame of `queries.spread.percentiles`."""

import altair as alt
import pandas as pd

from phylosweep_dashboard import figures
from phylosweep_dashboard.charts.estimates import NEUTRAL, PAGE_WIDTH, panel_header
from phylosweep_dashboard.charts.trends import Layout, horizontal_channels, panel_titles

_MOST_ACROSS = 3
_AXIS_WIDTH = 70
_GAP = 16
_SPANS = {"Median (95% interval)": "figure:N", "Datasets": "n:Q", "Model": "name:N"}


def bars(rows: pd.DataFrame, title: str, layout: Layout, logarithmic: bool) -> alt.FacetChart:
    """The rows have a `panel`, `name` and `colour` too."""
    colours = dict(zip(rows["name"], rows["colour"], strict=True))
    titles = panel_titles(rows, layout)
    drawn = rows.filter(regex=r"^(level|name|n|truth|p\d+)$").assign(
        panel=rows["panel"].map(titles),
        figure=figures.column(rows, ["p50", "median_low", "median_high"], ".3g"),
    )
    places = layout.levels if layout.factor else list(colours)
    across = min(len(titles), _MOST_ACROSS)
    width = PAGE_WIDTH // max(across, 2) - _AXIS_WIDTH - _GAP
    horizontal = horizontal_channels(layout, list(colours), width)
    placed = alt.Chart().encode(x=horizontal["x"])
    legend = alt.Legend(orient="top", title=None, symbolOpacity=1, columns=8)
    palette = alt.Scale(domain=list(colours), range=list(colours.values()))
    bar = alt.Chart().encode(
        **horizontal,
        color=alt.Color("name:N", scale=palette, legend=legend),
        tooltip=[alt.Tooltip(field, title=name) for name, field in _SPANS.items()],
    )
    thick = min(6, max(2, width / len(places) / len(colours) / 2.5))

    def y(field: str) -> alt.Y:
        if not logarithmic:
            return alt.Y(f"{field}:Q", title=title, scale=alt.Scale(zero=False, padding=6))
        scale, axis = alt.Scale(type="log", nice=False, padding=6), alt.Axis(tickCount=5)
        return alt.Y(f"{field}:Q", title=f"{title} (log scale)", scale=scale, axis=axis)

    layers = [
        placed.mark_tick(color=NEUTRAL, thickness=1.5, size=width / len(places), opacity=1)
        .encode(y=y("truth"))
        .transform_filter("isValid(datum.truth)"),
        bar.mark_rule(strokeWidth=1, opacity=0.8).encode(y=y("p5"), y2="p95:Q"),
        bar.mark_rule(strokeWidth=thick, opacity=0.6).encode(y=y("p25"), y2="p75:Q"),
        bar.mark_circle(size=10 * thick + 8, opacity=1).encode(y=y("p50")),
    ]
    panel = alt.LayerChart(layer=layers, data=drawn, width=width, height=230)
    facet = alt.Facet(
        "panel:N", sort=list(titles.values()), title=None, header=panel_header(width + _GAP)
    )
    chart: alt.FacetChart = panel.facet(facet, columns=across, spacing=_GAP)
    apart: alt.FacetChart = chart.resolve_scale(y="independent")
    return apart
