"""How a worker writes its own results to PostgreSQL."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache

import sqlalchemy as sa

from phylosweep_core.errors import PhylosweepError
from phylosweep_store.database import PATIENCE, Store, retried, server_engine
from phylosweep_store.location import Server
from phylosweep_store.records import Outcome
from phylosweep_store.schema.tables import runs
from phylosweep_store.writes import write_outcomes


@dataclass(frozen=True)
class Destination:
    """A run in a store. It holds no password: a worker has its own, or is given one apart."""

    url: str
    run_id: int
    started_at: datetime
    """Tells the store from another that a worker might find at the same URL, as at localhost."""


@retried
def destination(store: Store, run_id: int) -> Destination | None:
    """None for a SQLite file, which only the driver may write."""
    if not isinstance(store.location, Server):
        return None
    with store.reading() as connection:
        started_at = connection.execute(sa.select(runs.c.started_at).filter_by(id=run_id))
        return Destination(store.location.url, run_id, started_at.scalar_one())


def deliver(
    to: Destination,
    outcomes: Iterable[Outcome],
    patience: float = PATIENCE,
    password: str | None = None,
) -> list[Outcome]:
    """Connect, write as `write_tasks` does, and close. With no outcomes it tests the way there.

    Raises `Unavailable` once `patience` seconds of retries are spent, and other errors at once.
    """
    engine = _engine(to.url, password)
    return _deliver(Store(Server(to.url), engine, engine, patience), to, list(outcomes))


def forget_passwords() -> None:
    _engine.cache_clear()


@retried
def _deliver(store: Store, to: Destination, outcomes: list[Outcome]) -> list[Outcome]:
    with store.writing(shared=True) as connection:
        if connection.scalar(sa.select(runs.c.started_at).filter_by(id=to.run_id)) != to.started_at:
            raise PhylosweepError(
                f'"{to.url}" does not have this run. Its study was deleted, or from this worker '
                "the URL leads to another store."
            )
        return write_outcomes(connection, outcomes, to.run_id)


@cache
def _engine(url: str, password: str | None) -> sa.Engine:
    """It keeps no connection, only what it has compiled and learnt of the server."""
    return server_engine(Server(url, password), pooled=False)
