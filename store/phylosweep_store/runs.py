"""The provenance of each run of a study. Times are UTC."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version

import sqlalchemy as sa

from phylosweep_core.errors import PhylosweepError
from phylosweep_store.database import Store, retried
from phylosweep_store.schema.tables import runs, studies

SUPERSEDED = "Another command redefined or deleted this study while it was running. Run it again."

_PACKAGES = ("phylosweep", "numpy", "scipy", "sqlalchemy")


@retried
def start_run(store: Store, study_id: int, *, definition: str, workers: int) -> int:
    """Record a run and return its id."""
    found = {"python": platform.python_version()}
    found |= {package: version(package) for package in _PACKAGES}
    insert = sa.insert(runs).values(
        study_id=study_id,
        definition=definition,
        host=platform.node(),
        workers=int(workers),
        started_at=_now(),
        cpu_seconds=0.0,
    )
    with store.writing() as connection:
        if connection.scalar(sa.select(studies.c.id).filter_by(id=study_id)) is None:
            raise PhylosweepError(SUPERSEDED)
        database = connection.dialect
        found[database.name] = ".".join(map(str, database.server_version_info or ()))
        insert = insert.values(versions=found)
        return int(connection.execute(insert.returning(runs.c.id)).scalar_one())


@retried
def finish_run(store: Store, run_id: int, cpu_seconds: float, workers: int | None = None) -> None:
    """Called as the run goes on as well, so that one that is killed ends where it was last seen."""
    update = sa.update(runs).where(runs.c.id == run_id)
    if workers:
        update = update.values(workers=int(workers))
    with store.writing(shared=True) as connection:
        connection.execute(update.values(ended_at=_now(), cpu_seconds=float(cpu_seconds)))


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
