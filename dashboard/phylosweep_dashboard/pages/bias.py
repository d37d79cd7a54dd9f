"""Whether AIC estimates what it is meant to, and what follows for the models and trees chosen."""

import streamlit as st

from phylosweep_dashboard import catalogue, sidebar
from phylosweep_dashboard.grid import choose_grid
from phylosweep_dashboard.sections import bias, estimation, preferences, progress

st.header("The bias of AIC", anchor=False)
part = sidebar.choose_part(catalogue.BIAS)
if part and progress.show(part):
    grid = choose_grid(part)
    for section in (bias, preferences, estimation):
        section.show(grid)
