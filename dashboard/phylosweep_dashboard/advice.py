"""What to run, or where to look, when there is nothing to show."""

import shlex

import streamlit as st

from phylosweep_dashboard import questions
from phylosweep_dashboard.catalogue import Page
from phylosweep_store.database import Store
from phylosweep_store.location import locate


def run(message: str, command: str) -> None:
    """Show a message of ours, never a user's text, and a command aimed at this store."""
    st.info(message)
    line = f"phylosweep {command} --db {shlex.quote(str(locate()))}"
    st.code(line, language=None, wrap_lines=True)


def look_elsewhere(page: Page, store: Store, study: str) -> None:
    """Point to the pages that have this study, and to the studies that this page has."""
    kinds = " or ".join(f"`{kind}`" for kind in page.kinds)
    st.info(f"This study has nothing for this page, which shows {kinds} analyses.")
    st.markdown("**Its results are on another page**")
    questions.show(store, [study])
    if others := page.studies(store):
        st.markdown("**These studies have results on this page**")
        questions.show(store, others)
    else:
        run("No study in this store has any. To run one:", f"run {page.preset}")
