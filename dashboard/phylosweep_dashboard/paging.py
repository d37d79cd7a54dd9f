"""A page of the catalogue, with its sections as tabs. Only the open one is computed."""

import streamlit as st

from phylosweep_dashboard import layout, progress, questions, sidebar
from phylosweep_dashboard.catalogue import STUDIES, Page
from phylosweep_dashboard.kinds import question
from phylosweep_dashboard.reading import hold, steady_store
from phylosweep_store.queries import outline


def show(page: Page) -> None:
    st.header(page.heading, anchor=False)
    is_arrival = page == STUDIES and "study" not in {*st.query_params, *st.session_state}
    if not (part := sidebar.choose_part(page, steady_store())):
        return
    questions.offer(part.store, is_open=is_arrival)
    with st.container(gap="small" if page == STUDIES else "xxsmall"):
        st.text(f"Study {part.study}. {question(part.store, part.study)}".strip())
        if outline.study_list(part.store).set_index("study")["archived"][part.study]:
            st.info("This is an archive: results from before the study's definition changed.")
        if not progress.show(part, live=page == STUDIES):
            return
    sections = page.sections_for(part)
    titles = [each.title for each in sections]
    tabs = st.tabs(titles, key="view", on_change=hold, bind="query-params")
    for section, tab in zip(sections, tabs, strict=True):
        if tab.open:
            with tab:
                if not layout.show(section.blocks(part), part):
                    st.info(f"The results so far give nothing for this tab. {section.advice}")
