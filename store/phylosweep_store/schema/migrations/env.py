"""Runs Alembic inside the transaction that `upgrade` has opened."""

from alembic import context

from phylosweep_store.schema.revisions import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    version_table=VERSION_TABLE,
    render_as_batch=True,
)
context.run_migrations()
