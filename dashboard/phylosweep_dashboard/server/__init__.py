"""The server process. Streamlit puts this folder on the import path, so little is in it."""
