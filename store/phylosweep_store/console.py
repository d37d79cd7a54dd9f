"""Running a user's SQL, which may read the store and do nothing else."""

import re
import sqlite3
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from phylosweep_core.errors import PhylosweepError, suggestion
from phylosweep_store import sqlite
from phylosweep_store.columns import DESCRIPTIONS, VIEW_COLUMNS
from phylosweep_store.location import Location, store_path

DEFAULT_TIMEOUT = 60.0
MAX_VALUE_BYTES = 10_000_000

_STEPS_BETWEEN_CHECKS = 10_000
_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
_DESCRIBING_PRAGMAS = ("table_info", "table_xinfo", "table_list")
_TABLE_FUNCTIONS = (
    "json_each('[]')",
    "json_tree('[]')",
    *(f"pragma_{name}('runs')" for name in _DESCRIBING_PRAGMAS),
)
_READ_ONLY = "The store is read-only here: give one SELECT statement."


@dataclass(frozen=True)
class QueryResult:
    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    truncated: bool
    """Whether the query had more rows than were asked for."""


def run_query(
    location: Location,
    query: str,
    parameters: Sequence[Any] | Mapping[str, Any] = (),
    *,
    max_rows: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> QueryResult:
    """Run one SELECT, for at most `timeout` seconds, on a connection of its own."""
    path = store_path(location)
    sqlite.require_readable(path)
    deadline = time.monotonic() + timeout
    try:
        with closing(sqlite.connect_to_read(path)) as connection:
            _restrict(connection, deadline)
            return _fetch(connection.execute(query, parameters), max_rows)
    except (sqlite3.Error, UnicodeError) as error:
        if sqlite.error_code(error) != sqlite3.SQLITE_INTERRUPT:
            raise sqlite.file_problem(error, path) or _explain(error, query) from None
        if time.monotonic() < deadline:
            raise KeyboardInterrupt from None  # sqlite3 swallows Ctrl-C in a progress handler.
        raise PhylosweepError(
            f"The query was stopped after {timeout:g} s. Narrow it, as with WHERE study = '...'."
        ) from None


def _restrict(connection: sqlite3.Connection, deadline: float) -> None:
    # The first use of a table-valued function looks to the authorizer like a change of schema.
    for function in _TABLE_FUNCTIONS:
        with suppress(sqlite3.OperationalError):
            connection.execute(f"SELECT * FROM {function}").fetchall()
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
    connection.set_authorizer(_authorize)
    connection.set_progress_handler(lambda: time.monotonic() >= deadline, _STEPS_BETWEEN_CHECKS)


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    describes = action == sqlite3.SQLITE_PRAGMA and str(subject).lower() in _DESCRIBING_PRAGMAS
    return sqlite3.SQLITE_OK if action in _READING or describes else sqlite3.SQLITE_DENY


def _fetch(cursor: sqlite3.Cursor, max_rows: int | None) -> QueryResult:
    if cursor.description is None:
        raise PhylosweepError("There is no query to run. Try: SELECT * FROM study_progress")
    columns = tuple(column[0] for column in cursor.description)
    if max_rows is None:
        return QueryResult(columns, cursor.fetchall(), truncated=False)
    rows = cursor.fetchmany(max_rows + 1)
    return QueryResult(columns, rows[:max_rows], truncated=len(rows) > max_rows)


def _explain(error: Exception, query: str) -> PhylosweepError:
    message = str(error)
    if re.search(
        "not authorized|authorization denied|cannot modify|may not be|one statement", message
    ):
        return PhylosweepError(_READ_ONLY)
    if view := re.fullmatch(r"no such table: (?:main\.)?(.*)", message):
        return PhylosweepError(f'There is no view "{view[1]}". {suggestion(view[1], VIEW_COLUMNS)}')
    if column := re.fullmatch(r"no such column: (?:\w+\.)?(.*)", message):
        words = set(re.findall(r"\w+", query.lower()))
        nearby = [name for view, names in VIEW_COLUMNS.items() if view in words for name in names]
        if column[1] not in (choices := nearby or DESCRIPTIONS):
            return PhylosweepError(
                f'There is no column "{column[1]}". {suggestion(column[1], choices)}'
            )
    return PhylosweepError(f"The query failed: {message.rstrip('.')}.")
