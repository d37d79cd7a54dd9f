"""What to run when there is nothing to show."""

import shlex

import streamlit as st

from phylosweep_store.location import store_path


def run(message: str, command: str) -> None:
    """Show a message of ours, never a user's text, and a command aimed at this store."""
    st.info(message)
    line = f"phylosweep {command} --db {shlex.quote(str(store_path()))}"
    st.code(line, language=None, wrap_lines=True)
