"""The script that Streamlit runs at every interaction. `$PHYLOSWEEP_DB` names the store."""

import streamlit as st

from phylosweep_core.errors import PhylosweepError
from phylosweep_dashboard.catalogue import PAGES

st.set_page_config(page_title="phylosweep", layout="wide")
st.html("<style>.stMainBlockContainer { padding: 3rem 2.5rem 5rem; max-width: 80rem }</style>")
page = st.navigation([st.Page(each.script, title=each.title) for each in PAGES])
try:
    page.run()
except PhylosweepError as error:
    st.error("The store cannot be read.")
    st.text(str(error))
