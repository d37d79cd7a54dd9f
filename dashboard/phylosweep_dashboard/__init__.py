"""Streamlit pages and Altair charts over the store's views."""
