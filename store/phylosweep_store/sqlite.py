"""Raw SQLite connections, and its errors in words that say what to do."""

import math
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from phylosweep_core.errors import PhylosweepError
from phylosweep_store.schema.revisions import REVISIONS, VERSION_TABLE

BUSY_SECONDS = 30.0

_NOT_A_STORE = "is not a phylosweep store, and was left as it is. Name another file."
_PROBLEMS = {
    sqlite3.SQLITE_BUSY: "is locked by another program. Try again when that has finished.",
    sqlite3.SQLITE_READONLY: "is read-only, or its folder is. Change that, or work on a copy.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check the permissions of the file and its folder.",
    sqlite3.SQLITE_FULL: "is on a full disk. Free some space and run the same command again.",
    sqlite3.SQLITE_IOERR: "cannot be read or written. Is the disk full, or a quota spent?",
    sqlite3.SQLITE_CORRUPT: "is damaged. Restore it from a copy, or name another file.",
    sqlite3.SQLITE_NOTADB: _NOT_A_STORE,
}
_MATH_FUNCTIONS = {"sqrt": math.sqrt, "ln": math.log, "exp": math.exp}


def error_code(error: BaseException | None) -> int:
    """SQLite's primary result code, or 0 for an error that has none."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def file_problem(error: BaseException | None, path: Path) -> PhylosweepError | None:
    """The error to show when the fault lies with the file, and not with the SQL."""
    problem = _PROBLEMS.get(error_code(error))
    return PhylosweepError(f'"{path}" {problem}') if problem else None


def connect_to_write(path: Path) -> sqlite3.Connection:
    connection = _connect(path, "mode=rwc")
    connection.execute("PRAGMA foreign_keys = ON")
    # In WAL mode a power cut may then cost the last tasks, which a rerun redoes, but not the file.
    connection.execute("PRAGMA synchronous = NORMAL")
    return connection


def connect_to_read(path: Path) -> sqlite3.Connection:
    try:
        connection = _connect(path, "mode=ro")
    except sqlite3.OperationalError as error:
        # A WAL reader must create files beside the store, which a read-only folder forbids.
        # Without a log there is no writer, and the store's own file is complete.
        log = Path(f"{path.resolve()}-wal")
        refused = error_code(error) in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
        if not refused or (log.exists() and log.stat().st_size):
            raise
        connection = _connect(path, "mode=ro&immutable=1")
    connection.execute("PRAGMA query_only = ON")
    return connection


def _connect(path: Path, options: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.as_uri()}?{options}",
        uri=True,
        timeout=BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    try:
        connection.execute("PRAGMA schema_version")  # SQLite opens the file only when it must.
    except sqlite3.Error:
        connection.close()
        raise
    try:
        connection.execute("SELECT sqrt(1)")
    except sqlite3.OperationalError:
        add_math_functions(connection)
    return connection


def add_math_functions(connection: sqlite3.Connection) -> None:
    """Stand in for functions that some builds of SQLite leave out."""
    for name, function in _MATH_FUNCTIONS.items():
        connection.create_function(name, 1, _null_outside_domain(function), deterministic=True)


def _null_outside_domain(function: Callable[[float], float]) -> Callable[[float], float | None]:
    def guarded(value: float) -> float | None:
        try:
            return function(value)
        except (TypeError, ValueError):
            return None
        except OverflowError:
            return math.inf

    return guarded


def stored_revision(path: Path) -> str | None:
    """The store's schema revision, or None if there is nothing there yet. Changes nothing."""
    try:
        if not path.exists():
            return None
        if not path.is_file():
            raise PhylosweepError(f'"{path}" is not a file. Name one, such as results.db.')
        with closing(connect_to_read(path)) as connection:
            names = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            # SQLite takes a file of one byte for an empty database.
            if not names and path.stat().st_size != 1:
                return None
            if VERSION_TABLE not in names:
                raise PhylosweepError(f'"{path}" {_NOT_A_STORE}')
            (revision,) = connection.execute(
                f"SELECT max(version_num) FROM {VERSION_TABLE}"
            ).fetchone()
    except sqlite3.Error as error:
        raise file_problem(error, path) or error from None
    except OSError as error:
        raise PhylosweepError(f'"{path}" cannot be opened: {error.strerror}.') from None
    if revision not in REVISIONS:
        raise PhylosweepError(
            f'"{path}" was written by a newer phylosweep: its schema is {revision}, and this '
            f"version knows up to {REVISIONS[-1]}. Upgrade phylosweep."
        )
    return str(revision)


def require_readable(path: Path) -> None:
    """Refuse anything but a store with the present schema, since readers never migrate."""
    revision = stored_revision(path)
    if revision is None:
        raise PhylosweepError(
            f'There is no store at "{path}". Make one with "phylosweep demo" or "phylosweep run", '
            "or name another with --db."
        )
    if revision != REVISIONS[-1]:
        raise PhylosweepError(
            f'"{path}" has the older schema {revision}, and this version reads {REVISIONS[-1]}. '
            'Any command that writes to it, such as "phylosweep run", upgrades it.'
        )
