"""Keep a cluster's workers busy from a lazy stream of work."""

import logging
import pickle
from collections import deque
from collections.abc import Iterator
from itertools import islice
from logging.handlers import BufferingHandler

from distributed import Client, Future, KilledWorker, as_completed

from phylosweep.sweep.tasks import Report, Work, run_batch
from phylosweep_store.records import TaskFailure

_BATCH_SECONDS = 1.0
"""Long enough to hide the scheduler's few milliseconds, short enough that little is ever lost."""

_MAX_BATCH = 100
_KILLED = "The worker died each time that it tried this task. It may have run out of memory."

log = logging.getLogger("phylosweep")


def dispatch(
    client: Client, work: Iterator[Work], n_tasks: int, n_workers: int
) -> Iterator[Report]:
    """Only a few batches are in the cluster at a time, each sized by the cost of earlier ones."""
    running: dict[Future[bytes], list[Work]] = {}
    suspects: deque[Work] = deque()
    finished = as_completed(loop=client.loop)  # type: ignore[no-untyped-call]
    cpu_seconds, n_done = 0.0, 0

    def submit() -> bool:
        affordable = _BATCH_SECONDS * n_done / cpu_seconds if cpu_seconds else 1
        size = max(1, int(min(affordable, (n_tasks - n_done) / (8 * n_workers), _MAX_BATCH)))
        batch = [suspects.popleft()] if suspects else list(islice(work, size))
        if batch:
            # Dask would otherwise search every record for futures, on the way out and back.
            future = client.submit(_run_remotely, pickle.dumps(batch), pure=False)
            running[future] = batch
            finished.add(future)  # type: ignore[no-untyped-call]
        return bool(batch)

    while True:
        while len(running) < 2 * n_workers + 1 and submit():
            pass
        if not running:
            return
        future = next(finished)
        batch = running.pop(future)
        try:
            report, messages = pickle.loads(future.result())
        except KilledWorker:
            if len(batch) > 1:
                suspects.extend(batch)
                continue
            report, messages = Report([TaskFailure(j.task, _KILLED) for j in batch[0].jobs], 0), []
        finally:
            future.release()
        for message in messages:
            log.warning("%s", message)
        cpu_seconds += report.cpu_seconds
        n_done += len(report.outcomes)
        yield report


def _run_remotely(batch: bytes) -> bytes:
    """The report, with the warnings that the user would have seen had the work run at home."""
    handler = BufferingHandler(capacity=100_000)
    log.addHandler(handler)
    log.propagate = False
    try:
        report = run_batch(pickle.loads(batch))
    finally:
        log.removeHandler(handler)
    return pickle.dumps((report, [record.getMessage() for record in handler.buffer]))
