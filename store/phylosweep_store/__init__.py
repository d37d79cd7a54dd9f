"""The SQL store: tables, migrations, views, writes and queries."""
