"""Creating a store's schema, or bringing it up to date."""

import sqlite3
import time
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from phylosweep_store import sqlite
from phylosweep_store.schema.views import VIEWS


def upgrade(writer: sa.Engine) -> None:
    """Migrate in one transaction, so that of several racing writers only the first does it."""
    try:
        with writer.connect() as connection:
            driver = connection.connection.driver_connection
            assert isinstance(driver, sqlite3.Connection)
            _use_write_ahead_log(driver)
            # Rebuilding a parent table with foreign keys on would delete its children.
            driver.execute("PRAGMA foreign_keys = OFF")
            with connection.begin():
                _migrate(connection)
    finally:
        writer.dispose()  # The next connection has foreign keys on again.


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for a lock when it changes the journal mode, so we do."""
    deadline = time.monotonic() + sqlite.BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if sqlite.error_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _migrate(connection: sa.Connection) -> None:
    for name in reversed(VIEWS):
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")
    config = Config(attributes={"connection": connection})
    scripts = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    command.upgrade(config, "head")
    if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise RuntimeError("A migration broke a foreign key, and was rolled back.")
    for name, query in VIEWS.items():
        connection.exec_driver_sql(f"CREATE VIEW {name} AS {query}")
