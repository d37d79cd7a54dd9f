"""How far the chosen part of a study has come."""

import streamlit as st

from phylosweep_dashboard import advice
from phylosweep_dashboard.part import Part
from phylosweep_dashboard.reading import read
from phylosweep_store.queries import outline
from phylosweep_store.queries.progress import task_counts

_SECONDS = 10
_COUNTS = {
    "done": ("Tasks done", "A task is one analysis of one dataset. All analyses count here."),
    "failed": ("Failed", "Left out of every n."),
    "pending": ("Pending", "Planned, and not yet run or not yet scored."),
    "unconverged": (
        "Unconverged",
        "Such fits are counted in n; such support runs are shown apart.",
    ),
}


def show(part: Part, live: bool) -> bool:
    """In full and kept up to date if `live`, or else in a line. Returns whether to go on."""
    counts = task_counts(part.store, part.study, part.filters)
    if part.filters and not counts["planned"]:
        st.info("No condition has all of these levels. Remove a filter.")
        return False
    # The table of loci should have the first screen, once there is nothing to watch.
    if live and (counts["pending"] or "loci" not in outline.traits(part.store, part.study)):
        st.fragment(_in_full, run_every=_SECONDS if counts["pending"] else None)(part, [counts])
    else:
        line = "{done:,} tasks done, {failed:,} failed, {pending:,} pending, {unconverged:,} "
        st.caption(line.format(**counts) + "unconverged.")
    if not counts["done"]:
        advice.run(
            "No results yet. Run this, with the study's file or preset as STUDY:", "run STUDY"
        )
    # Tasks that wait for a new criterion are pending, but have the others' results.
    return live or bool(counts["done"] or counts["pending"])


def _in_full(part: Part, at_hand: list[dict[str, int]]) -> None:
    """The counts `at_hand` serve once, and each later call reads new ones."""
    counts = at_hand.pop() if at_hand else read(task_counts, part.study, part.filters)
    for column, (state, (label, meaning)) in zip(st.columns(4), _COUNTS.items(), strict=True):
        column.metric(label, f"{counts[state]:,}", help=meaning, border=True)
    if counts["pending"]:
        share = 1 - counts["pending"] / counts["planned"]
        st.progress(share, f"{share:.1%} finished. These counts renew every {_SECONDS} seconds.")
