"""One dataset: its fits, its trees and their support, and the means to make it again."""

import shlex
from collections.abc import Iterator
from functools import partial

import streamlit as st

from phylosweep_core.errors import PhylosweepError
from phylosweep_dashboard import layout, reading
from phylosweep_dashboard.blocks import Block
from phylosweep_dashboard.catalogue import Section
from phylosweep_dashboard.dataset_picker import choose_place
from phylosweep_dashboard.kinds import KINDS, DatasetSource
from phylosweep_dashboard.part import Part
from phylosweep_dashboard.sections import dataset, dataset_trees
from phylosweep_dashboard.supplied import engine
from phylosweep_store.queries.one_dataset import Place
from phylosweep_store.spreadsheets import csv_lines

_MOST_CELLS_UNASKED = 2_000_000


def _describe(part: Part, place: Place) -> None:
    known = dataset.facts(part, place)
    sizes = [f"{int(known[f'n_{x}']):,} {x}" for x in ("taxa", "sites", "patterns")]
    alphabet = {"dna": "DNA"}.get(known["alphabet"], known["alphabet"])
    lines = [f"Dataset {place.dataset_id}: {alphabet}, {', '.join(sizes)}"]
    if "generating_model" in known:
        lines.append(f"Simulated under {dataset.rounded(known['generating_model'])}")
    st.text("\n".join(lines))


def _offer_trees(part: Part, place: Place) -> None:
    trees = [(title, each.newick) for title, each in dataset_trees.stored(part, place).items()]
    table, name = "".join(csv_lines(["tree", "newick"], trees)), f"trees_{place.dataset_id}.csv"
    st.download_button("Download the trees", table, name, "text/csv", on_click="ignore")


def _offer_alignment(part: Part, place: Place) -> None:
    known = dataset.facts(part, place)
    is_large = int(known["n_taxa"]) * int(known["n_sites"]) > _MOST_CELLS_UNASKED
    if is_large and not st.button("Prepare the alignment"):
        return
    try:
        fasta = _fasta(str(part.store.location), known["checksum"], place.dataset_id)
    except PhylosweepError as error:
        st.text(f"The alignment cannot be given. {error}")
    else:
        name = f"dataset_{place.dataset_id}.fasta"
        st.download_button("Download the alignment", fasta, name, "text/plain", on_click="ignore")


@st.cache_resource(max_entries=4, ttl=600, show_spinner=False)
def _fasta(store: str, checksum: str, dataset_id: int) -> str:
    """The first two are only keys of the cache: after a deletion, an id may be used again."""
    return engine().fasta(reading.store(), dataset_id)


def _of_place(source: DatasetSource, place: Place, part: Part) -> Iterator[Block]:
    return source(part, place)


def _show(part: Part, place: Place) -> None:
    _describe(part, place)
    with st.container(horizontal=True):
        alignment = st.container(width="content")
        _offer_trees(part, place)
        with st.popover("Reproduce it"):
            st.caption("This makes the dataset again, reruns it and compares with the store.")
            store = shlex.quote(str(part.store.location))
            command = f"phylosweep replay {place.dataset_id} --db {store}"
            st.code(command, language=None, wrap_lines=True, width=560)
    layout.show(dataset.failures(part, place))
    kinds = set(dataset.analyses(part, place).values())
    tabbed = (each.dataset_tabs for name, each in KINDS.items() if name in kinds)
    sources = {title: source for each in tabbed for title, source in each.items()}
    first = {"Fits": sources["Fits"]} if "Fits" in sources else {}
    sources = first | {"Trees": dataset_trees.blocks} | sources
    tabs = st.tabs(list(sources), key="view", on_change="rerun", bind="query-params")
    for (title, source), tab in zip(sources.items(), tabs, strict=True):
        if tab.open:
            with tab:
                layout.show(Section(title, partial(_of_place, source, place)).blocks(part), part)
    with alignment:  # Last, so that the rest need not wait for it.
        _offer_alignment(part, place)


st.header("One dataset", anchor=False)
store = reading.store()
if chosen := choose_place(store):
    _show(Part(store, chosen.study, {}, None, {}), chosen)
