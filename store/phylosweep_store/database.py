"""Opening a store, and its transactions."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import sqlalchemy as sa

from phylosweep_core.errors import PhylosweepError
from phylosweep_store import sqlite
from phylosweep_store.location import Location, store_path
from phylosweep_store.schema.revisions import REVISIONS


@dataclass(frozen=True)
class Store:
    """An open store. A reader holds nothing between reads; close a writer, or use `with`."""

    path: Path
    reader: sa.Engine
    writer: sa.Engine | None = None

    def reading(self) -> AbstractContextManager[sa.Connection]:
        """One consistent snapshot, which never blocks the writer."""
        return self._transaction(self.reader)

    def writing(self) -> AbstractContextManager[sa.Connection]:
        """A transaction that holds the write lock from its start."""
        if self.writer is None:
            raise PhylosweepError(f'"{self.path}" was opened for reading only.')
        return self._transaction(self.writer)

    def close(self) -> None:
        if self.writer is not None:
            self.writer.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _transaction(self, engine: sa.Engine) -> Iterator[sa.Connection]:
        with _explained(self.path), engine.begin() as connection:
            yield connection


def open_reader(location: Location = None) -> Store:
    """Open an existing store without changing it."""
    path = store_path(location)
    sqlite.require_readable(path)
    return Store(path, _reader(path))


def open_writer(location: Location = None) -> Store:
    """Open a store, creating it or upgrading its schema if need be."""
    path = store_path(location)
    revision = sqlite.stored_revision(path)
    if not path.parent.is_dir():
        raise PhylosweepError(
            f'The folder "{path.parent}" does not exist. Create it, or put the store elsewhere.'
        )
    # A plain BEGIN fails at once, whatever the timeout, when it turns from reading to writing.
    writer = _engine(partial(sqlite.connect_to_write, path), "BEGIN IMMEDIATE", sa.QueuePool)
    if revision != REVISIONS[-1]:
        from phylosweep_store.schema.upgrade import upgrade  # Alembic is slow to import.

        with _explained(path):
            upgrade(writer)
    return Store(path, _reader(path), writer)


def to_json(value: object) -> str:
    """Keys stay unescaped, because SQLite's `->>` compares them as they are written."""
    return json.dumps(value, ensure_ascii=False, default=_json_value)


def _json_value(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _reader(path: Path) -> sa.Engine:
    return _engine(partial(sqlite.connect_to_read, path), "BEGIN", sa.NullPool)


def _engine(
    connect: Callable[[], sqlite3.Connection], begin: str, pool: type[sa.Pool]
) -> sa.Engine:
    engine = sa.create_engine("sqlite://", creator=connect, poolclass=pool, json_serializer=to_json)
    sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sa.exc.DBAPIError, sqlite3.Error) as error:
        if problem := sqlite.file_problem(getattr(error, "orig", error), path):
            raise problem from None
        raise
