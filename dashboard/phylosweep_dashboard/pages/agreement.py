"""Whether the criteria choose the same model, and the true one."""

import streamlit as st

from phylosweep_dashboard import catalogue, sidebar
from phylosweep_dashboard.sections import accuracy, agreement, heuristic, loci, progress

st.header("Agreement between criteria", anchor=False)
part = sidebar.choose_part(catalogue.AGREEMENT)
if part and progress.show(part):
    for section in (heuristic, agreement, loci, accuracy):
        section.show(part)
