"""The SQL store: tables, migrations, views, writes and queries.

Results are addressed by their content, and studies only link to them. Import from the modules:
`records`, `plans`, `columns`, `rows`, `location` and `console` load neither SQLAlchemy nor pandas.

- What is stored: `records` and `*_records`, `plans`, `schema`, and the encodings `packing`, `sides`
  and `tallies`.
- Opening a store: `location` and `database`, over `sqlite` and `postgres`.
- Changing it: `studies`, `archiving`, `runs`, `writes`, `remote`, `copying` and `deleting`.
- What the engine reads: `reads`, `standing`, `places`, `origins` and `replays`.
- What people read: `columns`, `queries` and `statistics`; without a store, `rows` and `averaging`.
- A user's SQL: `console` and `containment`. Exports: `streaming`, `exporting` and `spreadsheets`.
"""
