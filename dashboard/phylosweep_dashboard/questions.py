"""What each study of a store asks, with links to the pages that answer it."""

from collections.abc import Sequence

import streamlit as st

from phylosweep_dashboard.catalogue import PAGES, STUDIES
from phylosweep_dashboard.kinds import kinds_of, question
from phylosweep_store.database import Store

_MOST_LISTED = 12


def offer(store: Store, is_open: bool) -> None:
    """Those of all the studies, if there are several."""
    if len(studies := STUDIES.studies(store)) > 1:
        label = f"The questions of this store's {len(studies):,} studies"
        with st.expander(label, is_open, type="default" if is_open else "compact"):
            show(store, studies)


def show(store: Store, studies: Sequence[str]) -> None:
    with st.container(gap="xxsmall"):
        for study in studies[:_MOST_LISTED]:
            name, asked, links = st.columns([3, 12, 4], gap="xsmall", vertical_alignment="center")
            name.text(study)
            asked.text(question(store, study))
            with links.container(horizontal=True, gap="xxsmall"):
                _link(store, study)
    if len(studies) > _MOST_LISTED:
        st.caption(f"These {_MOST_LISTED} ran last. The sidebar has them all.")


def _link(store: Store, study: str) -> None:
    kinds = kinds_of(store, study)
    for page in PAGES:
        if shown := [kind for kind in kinds if page.title in kind.pages]:
            tab = shown[-1].tab
            address = {"study": study} | ({"view": tab} if tab else {})
            label = f":primary[**{tab or page.title}**]"
            st.page_link(page.script, label=label, query_params=address)
