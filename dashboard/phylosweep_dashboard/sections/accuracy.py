"""Whether the criteria choose the true model, where it is known."""

import streamlit as st

from phylosweep_dashboard import figures
from phylosweep_dashboard.charts import accuracy as charts
from phylosweep_dashboard.layout import choose_factor, draw, heading, topic
from phylosweep_dashboard.part import Part
from phylosweep_store.queries import pooled
from phylosweep_store.queries.precision import precision


def show(part: Part) -> None:
    accuracy = part.estimates(pooled.accuracy)
    if accuracy.empty:
        return
    heading("Do they find the true model?")
    left, right = st.columns(2, gap="large")
    with left:
        topic("Accuracy", "Share of datasets, with its 95% Monte Carlo interval.")
        draw(charts.overall(accuracy, part.criteria), "accuracy")
    with right:
        _precision(part)
    _by_factor(part)
    _differences(part)
    _errors(part)


def _precision(part: Part) -> None:
    rows = part.estimates(precision)
    replicates = figures.span(rows[["n_least", "n_most"]].melt()["value"])
    if rows["n_most"].max() == 1:
        topic("Precision", "This needs two or more replicates of a condition.")
        return
    topic("Precision", f"Models chosen in {replicates} replicates, on average. Fewer is steadier.")
    draw(charts.precision(rows, part.criteria), "precision")
    if rows["n_least"].min() != rows["n_most"].max():
        st.caption("The count grows with the replicates, which differ here: compare with care.")


def _by_factor(part: Part) -> None:
    if part.factors:
        topic(
            "Accuracy by factor", "Pooled over the other factors. Point at a dot for its figures."
        )
    if by := choose_factor(part, "by"):
        rows = part.estimates(pooled.accuracy, by=by).dropna(subset="level")
        if rows.empty:
            st.caption("No condition with results has this factor.")
        else:
            draw(charts.by_level(rows, part.criteria), "accuracy_by_level")


def _differences(part: Part) -> None:
    rows = part.estimates(pooled.differences)
    if not rows.empty:
        topic(
            "Paired differences",
            "Both criteria on the same datasets. An interval that includes 0 leaves the order "
            "open; none is corrected for the number of pairs.",
        )
        draw(charts.differences(rows, part.criteria), "differences")


def _errors(part: Part) -> None:
    heading("Where do they go wrong?")
    topic(
        "Wrong choices",
        "The chosen model is nested in the true one (too simple), contains it (too rich), "
        "or neither.",
    )
    draw(charts.wrong_choices(part.estimates(pooled.verdicts), part.criteria), "wrong_choices")
    topic("Correct recoveries by rate category", "By the true model's rate variation among sites.")
    draw(charts.recoveries(part.estimates(pooled.recoveries), part.criteria), "recoveries")
