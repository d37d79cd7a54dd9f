"""A run in the store: its study's definition, its results and its own row."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from phylosweep.study.design import Study
from phylosweep.sweep.tasks import Report
from phylosweep_core.errors import PhylosweepError
from phylosweep_store import runs
from phylosweep_store.database import Store
from phylosweep_store.plans import Registration
from phylosweep_store.studies import register_study
from phylosweep_store.writes import write_tasks

_SECONDS_BETWEEN_NOTES = 5

log = logging.getLogger("phylosweep")


def register(store: Store, study: Study, accumulate: bool = False) -> Registration:
    registration = register_study(store, study.plan(), accumulate=accumulate)
    if registration.archive:
        log.warning(
            'The results of %s earlier task(s) no longer belong to "%s" (%s). They are kept as the '
            'study "%s".',
            f"{sum(each.n_tasks for each in registration.archived):,}",
            study.name,
            "; ".join(dict.fromkeys(each.reason for each in registration.archived)),
            registration.archive,
        )
    return registration


@dataclass
class Recorder:
    """Call it to write a report. It keeps the run's own row up to date, for `status`."""

    store: Store
    run_id: int
    n_workers: int
    cpu_seconds: float = 0.0
    noted: float = field(default_factory=time.monotonic)

    def __call__(self, report: Report, n_workers: int | None = None) -> Report:
        """Gives it back as stored, which may be with more failures."""
        if report.outcomes:
            report = replace(report, outcomes=write_tasks(self.store, report.outcomes, self.run_id))
        self.cpu_seconds += report.cpu_seconds
        self.n_workers = n_workers or self.n_workers
        if time.monotonic() - self.noted > _SECONDS_BETWEEN_NOTES:
            self.note(self.store)
        return report

    def note(self, store: Store) -> None:
        runs.finish_run(store, self.run_id, self.cpu_seconds, self.n_workers)
        self.noted = time.monotonic()


@contextmanager
def recording(
    store: Store, registration: Registration, study: Study, n_workers: int
) -> Iterator[Recorder]:
    """One run in the store's provenance."""
    run_id = runs.start_run(
        store, registration.study_id, definition=study.definition, workers=n_workers
    )
    recorder = Recorder(store, run_id, n_workers)
    try:
        yield recorder
    except BaseException:
        with suppress(PhylosweepError):  # The store may be the very reason.
            recorder.note(replace(store, patience=0))
        raise
    recorder.note(store)
