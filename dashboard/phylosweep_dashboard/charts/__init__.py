"""Functions from the store's frames to Altair charts. They know nothing of Streamlit.

Vega-Lite reads dots and brackets in a column's name as a path, so columns have fixed names and
users' names are only ever values and titles.
"""
