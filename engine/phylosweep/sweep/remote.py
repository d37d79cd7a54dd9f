"""What a Dask worker does with a batch: has it run, and writes the results if it can."""

import pickle
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata

from distributed import Status, Worker, get_worker

from phylosweep.sweep.isolation import Finished, run_isolated
from phylosweep_core.errors import PhylosweepError

_ADMISSION_SECONDS = 15
_FIRST_PATIENCE, _PATIENCE = 3.0, 60.0
_SECONDS_BETWEEN_TRIES = 300


@dataclass(frozen=True)
class Admission:
    """Sent straight to each worker, and never as part of a task, which the scheduler keeps."""

    destination: bytes
    """Pickled, so that the scheduler and idle workers need not load SQLAlchemy."""
    password: str | None = field(repr=False)


@dataclass
class _Access:
    granted: threading.Event = field(default_factory=threading.Event)
    password: str | None = field(default=None, repr=False)
    has_tried: bool = False
    has_worked: bool = False
    next_try: float = 0.0


_access: dict[bytes, _Access] = {}


@cache
def own_version() -> str:
    return metadata.version("phylosweep")


def require_version(worker: str, theirs: str, ours: str) -> None:
    if theirs != ours:
        raise PhylosweepError(
            f"The worker {worker} is refused: it has phylosweep {theirs}, and this is {ours}. "
            "Install the same version everywhere, and restart the worker."
        )


def admit(admission: Admission | None, dask_worker: Worker) -> str | None:
    """Gives the address of the process that would restart this worker."""
    if admission:
        access = _access.setdefault(admission.destination, _Access())
        access.password = admission.password
        access.granted.set()
    return str(dask_worker.nanny) if dask_worker.nanny else None


def dismiss(destination: bytes) -> None:
    if (access := _access.pop(destination, None)) and access.has_tried:
        from phylosweep_store.remote import forget_passwords

        forget_passwords()


def run_remotely(
    version: str, batch: bytes, time_limit: float, enough: float, destination: bytes | None
) -> bytes:
    """The finished tasks, and any reason why the driver must write them.

    A task that this worker has written has no `outcome`. Failures are always the driver's to write.
    """
    worker = get_worker()
    require_version(worker.address, own_version(), version)
    state = worker.state.tasks[worker.get_current_task()]

    def is_abandoned() -> bool:
        return state.state == "cancelled" or worker.status in (Status.closing, Status.closed)

    finished, problem = run_isolated(batch, time_limit, enough, is_abandoned), None
    if destination and not all(each.failed for each in finished):
        try:
            finished = _written(finished, destination, is_abandoned)
        except (PhylosweepError, ImportError) as error:
            problem = str(error)
    return pickle.dumps((finished, problem))


def _written(
    finished: list[Finished], destination: bytes, is_abandoned: Callable[[], bool]
) -> list[Finished]:
    from phylosweep_store.remote import deliver
    from phylosweep_store.retries import Busy

    access = _access.setdefault(destination, _Access())
    if time.monotonic() < access.next_try:
        return finished
    deadline = time.monotonic() + _ADMISSION_SECONDS
    while not access.granted.wait(0.1):
        if is_abandoned() or time.monotonic() > deadline:
            return finished
    results = [pickle.loads(each.outcome) for each in finished if not each.failed]
    patience = _PATIENCE if access.has_worked else _FIRST_PATIENCE
    access.has_tried = True
    try:
        stored = deliver(pickle.loads(destination), results, patience, access.password)
    except PhylosweepError as error:
        if not (access.has_worked or isinstance(error, Busy)):
            access.next_try = time.monotonic() + _SECONDS_BETWEEN_TRIES
        raise
    access.has_worked = True
    reasons = (each.reason for each in stored)  # The driver is to learn of any that were refused.
    return [x if x.failed or next(reasons) else x._replace(outcome=b"") for x in finished]
