"""Choosing one dataset. The address holds the choice, and the pickers only change the address."""

from collections.abc import Callable, Sequence
from typing import Literal

import streamlit as st

from phylosweep_dashboard import advice
from phylosweep_store.database import Store
from phylosweep_store.queries import one_dataset, outline
from phylosweep_store.queries.one_dataset import Place

_ADDRESS = ("study", "condition", "dataset_id")


def choose_place(store: Store) -> Place | None:
    """None, with the reason on the page, if the address names nothing that has results."""
    studies = list(outline.study_list(store).sort_values("archived", kind="stable")["study"])
    if not studies:
        advice.run("This store has no studies yet. To fill it with examples:", "demo")
        return None
    study, condition = (st.query_params.get(name, "") for name in ("study", "condition"))
    asked = st.query_params.get("dataset_id")
    place = _addressed(store, asked, study, condition) if asked is not None else None
    if study and study not in studies:
        st.warning("The study in the address is not in this store.")
    if place:
        study, condition = place.study, place.condition
    study = next(x for x in (study, st.session_state.get("study", ""), studies[0]) if x in studies)
    conditions = one_dataset.conditions(store, study)
    condition = condition if condition in conditions else next(iter(conditions), "")
    places = one_dataset.in_condition(store, study, condition)
    if asked is None:
        place = next(iter(places), None)
    with st.container(horizontal=True):
        _pick("Study", sorted(studies), study, lambda x: {"study": x})
        _pick(
            "Condition", conditions, condition or None, lambda x: {"study": study, "condition": x}
        )
        named = dict(zip(_names(places), places, strict=True))
        current = next((name for name, each in named.items() if each == place), None)
        _pick("Dataset", list(named), current, lambda x: _address(named[x]))
    st.session_state["study"] = study
    if place:
        st.query_params.update({"study": study, "dataset_id": str(place.dataset_id)})
    elif asked is not None:
        st.warning("No dataset with this id has results in this store. Choose one above.")
        st.text(f"dataset_id={asked[:80]}")
    else:
        st.info("This study has no results yet. Its progress is on the Studies page.")
    return place


def _addressed(store: Store, asked: str, study: str, condition: str) -> Place | None:
    is_number = asked.isascii() and asked.isdigit() and len(asked) < 20
    found = one_dataset.places(store, int(asked)) if is_number else []
    return min(found, key=lambda x: (x.study != study, x.condition != condition), default=None)


def _address(place: Place) -> dict[str, str]:
    return {name: str(getattr(place, name)) for name in _ADDRESS}


def _names(places: Sequence[Place]) -> list[str]:
    is_distinct = len({each.dataset for each in places}) == len(places)
    return [x.dataset + f", replicate {x.replicate}" * (not is_distinct) for x in places]


def _pick(
    label: str, options: list[str], current: str | None, address: Callable[[str], dict[str, str]]
) -> None:
    def go() -> None:
        if (chosen := st.session_state[key]) is not None:
            for name in _ADDRESS:
                st.query_params.pop(name, None)
            st.query_params.update(address(chosen))

    key = f"pick_{label.lower()}"
    st.session_state[key] = current
    width: int | Literal["stretch"] = 230 if label == "Study" else "stretch"
    st.selectbox(label, options, key=key, on_change=go, placeholder="Choose one", width=width)
