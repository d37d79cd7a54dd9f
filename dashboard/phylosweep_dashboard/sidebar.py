"""Choosing a study, an analysis and levels of factors. The address holds the choice.

Streamlit reads labels as Markdown, so users' names appear only as options and in `st.text`.
"""

import streamlit as st

from phylosweep_dashboard import advice
from phylosweep_dashboard.catalogue import STUDIES, Page
from phylosweep_dashboard.part import Part, varying_factors
from phylosweep_dashboard.reading import hold
from phylosweep_store.queries import outline
from phylosweep_store.queries.frames import Remembering

_ONLY = "only."


def choose_part(page: Page, store: Remembering) -> Part | None:
    """None, with advice on the page, if the store has no study or the study nothing for `page`."""
    studies = outline.study_list(store).set_index("study")
    if studies.empty:
        advice.run("This store has no studies yet. To fill it with examples:", "demo")
        return None
    archived = dict(zip(studies.index, studies["archived"], strict=True))
    asked = st.query_params.get("study")
    if asked is not None and asked not in archived:
        st.warning("The study in the address is not in this store, so another is shown.")
    if asked is None and page != STUDIES:
        asked = _stand_in(page, store)
    with st.sidebar:
        study = _choose_study(archived, asked)
    if not (names := page.analyses(store, study)):
        advice.look_elsewhere(page, store, study)
        return None
    with st.sidebar:
        analysis = _choose_analysis(names) if page.one_analysis else None
        filters = _choose_levels(varying_factors(store, study))
        st.button("Refresh", help="Show the results that a running sweep has added.")
    return Part(store, study, filters, analysis, {})


def _stand_in(page: Page, store: Remembering) -> str | None:
    """A study for the page, unless the one that follows the reader has something on it."""
    followed = st.session_state.get("study")
    if (followed and page.analyses(store, followed)) or not (suited := page.studies(store)):
        return None
    if followed:
        st.text(f'The study "{followed}" has nothing for this page, so this is "{suited[0]}".')
    return suited[0]


def _choose_study(archived: dict[str, bool], asked: str | None) -> str:
    # A bound widget leaves its default out of the address, and this one's changes with each run.
    state = st.session_state
    is_new_link = asked in archived and asked != state.get("addressed")
    if is_new_link or state.get("study") not in archived:
        first = asked if asked in archived else min(archived, key=archived.__getitem__)
        state.update(study=first, archives=archived[first])
    else:  # Another page's widgets take over only the values that are set in this run.
        state.update(study=state["study"], archives=state.get("archives", False))
    picker = st.container()
    archives = any(archived.values()) and st.toggle(
        "Archived studies",
        key="archives",
        help="Results from before a study's definition changed.",
        persist_state="session",
    )
    names = sorted(name for name in archived if archived[name] == archives) or sorted(archived)
    if state["study"] not in names:
        state["study"] = names[0]
    study = picker.selectbox("Study", names, key="study", persist_state="session")
    state["addressed"] = study
    if study != st.query_params.get("study"):
        st.query_params["study"] = study
    return study


def _choose_analysis(names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    return st.selectbox("Analysis", names, key="analysis", bind="query-params", on_change=hold)


def _choose_levels(factors: dict[str, list[str]]) -> dict[str, list[str]]:
    """A change of page empties the address, so the session keeps the filters too."""
    if factors:
        st.markdown("**Filter by factor**")
    filters, before = {}, st.session_state.get("filters", {})
    for number, (factor, levels) in enumerate(factors.items(), start=1):
        key = _ONLY + factor
        asked = st.query_params.get_all(key) or before.get(factor, [])
        st.session_state[key] = [level for level in dict.fromkeys(asked) if level in levels]
        with st.container(gap="xxsmall"):
            st.text(factor)
            chosen = st.multiselect(
                f"Levels of factor {number}",
                levels,
                key=key,
                placeholder=f"All {len(levels)} levels",
                label_visibility="collapsed",
                on_change=_filter,
                args=[factor],
            )
        if chosen:
            filters[factor] = chosen
    st.session_state["filters"] = filters
    wanted = {_ONLY + factor: levels for factor, levels in filters.items()}
    for key in {*wanted, *(key for key in st.query_params if key.startswith(_ONLY))}:
        _address(key, wanted.get(key, []))
    return {name: [x for x in factors[name] if x in kept] for name, kept in filters.items()}


def _filter(factor: str) -> None:
    hold()
    st.session_state["filters"][factor] = levels = st.session_state[_ONLY + factor]
    _address(_ONLY + factor, levels)


def _address(key: str, values: list[str]) -> None:
    if not values:
        st.query_params.pop(key, None)
    elif st.query_params.get_all(key) != values:
        st.query_params[key] = values
