"""Which model each criterion prefers, and how good its choices are."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from phylosweep_dashboard.charts.estimates import Measure
from phylosweep_dashboard.charts.trends import trends
from phylosweep_dashboard.grid import Grid, Topic, with_intervals
from phylosweep_dashboard.layout import draw, heading, topic
from phylosweep_dashboard.sections.estimation import TREE_TOPICS
from phylosweep_store.queries import comparison

_SCOPES = ("partition", "mixture", "single", "all")
_SHARE = Measure("Share of datasets")
_EXCESS = Topic(
    "Prediction",
    "The chosen fit's rEKL less the lowest among these models. 0 is the best possible.",
    Measure("Mean rEKL excess", percent=False, limits=None),
)


def show(grid: Grid) -> None:
    rows = grid.rows(comparison.PREFERENCES)
    scopes = [scope for scope in _SCOPES if rows["n"][rows["scope"] == scope].any()]
    if not scopes:
        return
    heading("Which model does each criterion prefer?")
    scope = st.selectbox("Among which models", scopes, key="scope", bind="query-params", width=260)
    across_families = scope == "all" and grid.n_families > 1
    if across_families:
        st.warning("A preference across families may mislead. Judge it by the trees below.")
    rows = rows[rows["scope"] == scope]
    _shares(grid, rows[rows["n"] > 0])
    _abstentions(grid, rows, across_families)
    _performance(grid, scope, across_families)


def _shares(grid: Grid, rows: pd.DataFrame) -> None:
    """A line of panels for each criterion."""
    criteria, layout = grid.part.criteria, grid.layout
    titles = {
        (label, panel): ", ".join(filter(None, (name, panel)))
        for label, name in criteria.names.items()
        for panel in layout.panels
    }
    rows = rows.assign(
        panel=[titles[x] for x in zip(rows["criterion"], rows["panel"], strict=True)]
    )
    n_across = len(layout.panels) if grid.split else None
    layout = replace(layout, panels=list(titles.values()), n_across=n_across, height=95)
    topic("Preferences", "How often each model has the best score.")
    rows = with_intervals(grid.of_models(rows), _SHARE, 0)
    draw(trends(rows, _SHARE, layout), "preferences")


def _abstentions(grid: Grid, rows: pd.DataFrame, across_families: bool) -> None:
    labels = grid.part.criteria.ordered(rows["criterion"][rows["n_undefined"] > 0])
    if labels:
        names = ", ".join(grid.part.criteria.names[label] for label in labels)
        st.text(f"No choice on some or all datasets, which are left out of n: {names}.")
        if across_families:
            st.caption("By default, ordinary AIC and BIC name no winner across families.")


def _performance(grid: Grid, scope: str, across_families: bool) -> None:
    rows = grid.estimates(comparison.PERFORMANCE)
    rows = grid.part.criteria.dress(rows[rows["scope"] == scope])
    if rows.empty:
        return
    heading("How good are the criteria's choices?")
    if across_families:
        st.caption("The rEKL misleads across families, so only the trees are judged here.")
    grid.draw(
        rows, TREE_TOPICS if across_families else {"rekl_excess": _EXCESS} | TREE_TOPICS, "chosen"
    )
