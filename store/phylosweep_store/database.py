"""Opening a store, and its transactions."""

import sqlite3
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import sqlalchemy as sa

from phylosweep_core.errors import PhylosweepError
from phylosweep_store import sqlite
from phylosweep_store.location import Location, Place, Server, locate
from phylosweep_store.retries import Busy, persevere
from phylosweep_store.schema.revisions import REVISIONS, VERSION_QUERY, require_current

P = ParamSpec("P")
T = TypeVar("T")

PATIENCE = 300.0
"""The seconds for which a writer, once it is open, outwaits a restart or a lock."""
OPENING_PATIENCE = 3.0


@dataclass(frozen=True)
class Store:
    """An open store. A reader holds no lock between reads; close a writer, or use `with`."""

    location: Place
    reader: sa.Engine
    writer: sa.Engine | None = None
    patience: float = 0.0
    """The seconds for which `retried` functions try again."""

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """One consistent snapshot, which blocks a writer only in a file on a network disk."""
        with explained(self.location), self.reader.begin() as connection:
            yield connection

    @contextmanager
    def writing(self, *, shared: bool = False) -> Iterator[sa.Connection]:
        """A transaction that holds the write lock from its start.

        On PostgreSQL, `shared` ones run side by side, and so may only add to the store.
        """
        if self.writer is None:
            raise PhylosweepError(f'"{self.location}" was opened for reading only.')
        with explained(self.location), self.writer.connect() as connection:
            if isinstance(self.location, Path):
                with sqlite.sole_writer(self.location), connection.begin():
                    # A later release may have upgraded the file since it was opened.
                    revision = connection.exec_driver_sql(VERSION_QUERY).scalar()
                    require_current(revision, self.location)
                    yield connection
                return
            from phylosweep_store import postgres

            with connection.begin():
                postgres.begin_writing(driver_of(connection), self.location, shared)
                yield connection

    def close(self) -> None:
        self.reader.dispose()
        if self.writer is not None:
            self.writer.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def retried(action: Callable[Concatenate[Store, P], T]) -> Callable[Concatenate[Store, P], T]:
    """Repeat a function of one transaction while the store is unavailable."""

    @wraps(action)
    def patiently(store: Store, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return persevere(lambda: action(store, *args, **kwargs), store.patience)

    return patiently


def driver_of(connection: sa.Connection) -> Any:
    return connection.connection.driver_connection


def open_reader(location: Location = None) -> Store:
    """Open an existing store without changing it."""
    place = locate(location)
    require_current(_stored_revision(place), place)
    return _store(place, None, 0.0)


def open_writer(location: Location = None, *, create: bool = True) -> Store:
    """Open a store, creating it or upgrading its schema if need be."""
    place = locate(location)
    revision = _stored_revision(place)
    if revision is None and not create:
        require_current(revision, place)
    if isinstance(place, Server):
        writer = server_engine(place, pooled=True)
    else:
        writer = _file_writer(place, is_new=revision is None)
    store = _store(place, writer, PATIENCE)
    if revision != REVISIONS[-1]:
        from phylosweep_store.schema.upgrade import upgrade  # Alembic is slow to import.

        with explained(place):
            upgrade(writer)
    return store


def server_engine(server: Server, pooled: bool) -> sa.Engine:
    from phylosweep_store import postgres

    pool: dict[str, Any] = {"poolclass": sa.NullPool}
    if pooled:
        pool = {"pool_size": 1, "max_overflow": 4, "pool_pre_ping": True}
    # The engine's own URL is blank, so that none of its messages can show a password.
    connect = partial(postgres.connect, server)
    return sa.create_engine(
        "postgresql+psycopg://", creator=connect, use_native_hstore=False, **pool
    )


def _stored_revision(place: Place) -> str | None:
    if isinstance(place, Path):
        return sqlite.stored_revision(place)
    from phylosweep_store import postgres

    return persevere(partial(postgres.stored_revision, place), OPENING_PATIENCE, Busy)


def _file_writer(path: Path, is_new: bool) -> sa.Engine:
    if not path.parent.is_dir():
        raise PhylosweepError(
            f'The folder "{path.parent}" does not exist. Create it, or put the store elsewhere.'
        )
    with explained(path):
        sqlite.choose_journal(path, is_new)
    # A plain BEGIN fails at once, whatever the timeout, when it turns from reading to writing.
    return _file_engine(partial(sqlite.connect_to_write, path), "BEGIN IMMEDIATE", sa.QueuePool)


def _store(place: Place, writer: sa.Engine | None, patience: float) -> Store:
    if isinstance(place, Path):
        reader = _file_engine(partial(sqlite.connect_to_read, place), "BEGIN", sa.NullPool)
        return Store(place, reader, writer, patience)
    from phylosweep_store import postgres

    reader = _beginning_with(postgres.READ_SETTINGS, server_engine(place, pooled=True))
    store = Store(place, reader, writer, patience)
    weakref.finalize(store, reader.dispose)
    return store


def _file_engine(
    connect: Callable[[], sqlite3.Connection], begin: str, pool: type[sa.Pool]
) -> sa.Engine:
    return _beginning_with(begin, sa.create_engine("sqlite://", creator=connect, poolclass=pool))


def _beginning_with(statement: str, engine: sa.Engine) -> sa.Engine:
    sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(statement))
    return engine


@contextmanager
def explained(place: Place) -> Iterator[None]:
    """Turn the errors that are the fault of the file or the server into words."""
    try:
        yield
    except Exception as error:
        cause = getattr(error, "orig", error)
        if isinstance(place, Path):
            problem = sqlite.file_problem(cause, place)
        else:
            from phylosweep_store import postgres

            problem = postgres.server_problem(cause, place)
        if problem:
            raise problem from None
        raise
