"""The script that Streamlit runs at every interaction. `$PHYLOSWEEP_DB` names the store."""

from pathlib import Path

import streamlit as st

from phylosweep_core.errors import PhylosweepError
from phylosweep_dashboard.catalogue import PAGES
from phylosweep_dashboard.charts.colours import ON_DARK

st.set_page_config(page_title="phylosweep", layout="wide")
st.html("<style>.stMainBlockContainer { padding: 3rem 2.5rem 5rem; max-width: 80rem }</style>")
st.html("<style>.st-key-query textarea { font-family: monospace }</style>")
# Only the browser knows the theme in time, so it is the one to change the colours.
rules = (
    f'.marks [{paint}="{light}"] {{ {paint}: light-dark({light}, {dark}) }}'
    for light, dark in ON_DARK.items()
    for paint in ("fill", "stroke")
)
st.html(f"<style>{' '.join(rules)}</style>")
scripts = {each.title: each.script for each in PAGES}
for title, name in {"One dataset": "dataset.py", "SQL": "sql.py"}.items():
    scripts[title] = Path(__file__).parents[1] / "pages" / name
page = st.navigation([st.Page(script, title=title) for title, script in scripts.items()])
try:
    page.run()
except PhylosweepError as error:
    st.error("The store cannot be read.")
    st.text(str(error))
