"""Whether the criteria choose the same model."""

import streamlit as st

from phylosweep_dashboard.charts import agreement as charts
from phylosweep_dashboard.layout import draw, heading, topic
from phylosweep_dashboard.part import Part
from phylosweep_store.queries import pooled

_MOST_PAIRS_IN_HALF_A_PAGE = 10


def show(part: Part) -> None:
    pairs = part.estimates(pooled.agreement)
    if pairs.empty:
        return
    heading("Do the criteria agree?")
    side_by_side = len(pairs) <= _MOST_PAIRS_IN_HALF_A_PAGE
    left, right = st.columns(2, gap="large") if side_by_side else (st.container(), st.container())
    with left:
        topic("Same model chosen", "Share of datasets for each pair, with its 95% interval.")
        draw(charts.matrix(pairs, part.criteria), "matrix")
    with right:
        topic("Models named between them", "One model means that all the criteria agree.")
        if not (shares := part.estimates(pooled.concordance)).empty:
            draw(charts.concordance(shares), "concordance")
        if part.rows(pooled.agreement)["n_undefined"].any():
            st.caption(
                "On some datasets a criterion made no choice, as AICc does with too few sites. "
                "Those datasets are left out of that criterion's n."
            )
