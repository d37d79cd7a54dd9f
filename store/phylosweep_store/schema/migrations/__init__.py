"""Alembic's scripts. Each revision is frozen once released, so none imports the tables."""
