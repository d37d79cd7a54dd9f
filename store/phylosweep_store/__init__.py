"""The SQL store: tables, migrations, views, writes and queries.

Results are addressed by their content, and studies only link to them. Import from the modules:
`records`, `plans`, `columns`, `rows`, `location` and `console` load neither SQLAlchemy nor pandas.
"""
