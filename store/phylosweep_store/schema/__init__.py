"""The tables, the views over them, and the migrations that build both."""
