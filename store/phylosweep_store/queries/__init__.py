"""Summaries of a store as pandas frames, aggregated in SQL."""
