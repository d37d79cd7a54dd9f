"""The schema's history, kept apart so that checking a store needs no Alembic."""

VERSION_TABLE = "phylosweep_version"

REVISIONS = ("0001",)
"""Oldest first. A change to a view needs a revision too, though it may be an empty one."""
