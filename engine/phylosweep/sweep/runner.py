"""Run a study into a store, computing only what the store lacks."""

import logging
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from phylosweep.study.design import Condition, Study
from phylosweep.sweep.planning import Slot, pending_work, slots_of
from phylosweep.sweep.progress import progress
from phylosweep.sweep.reusing import with_stored
from phylosweep.sweep.shards import Shard
from phylosweep.sweep.stages import supplied
from phylosweep.sweep.tasks import Report, Terms, has_converged
from phylosweep.sweep.workers import Workers
from phylosweep_core.errors import PhylosweepError
from phylosweep_store import reads, remote, runs, standing
from phylosweep_store.database import Store
from phylosweep_store.plans import Registration
from phylosweep_store.studies import register_study
from phylosweep_store.writes import write_tasks

if TYPE_CHECKING:
    from phylosweep.sweep.estimating import Estimate

_SECONDS_BETWEEN_NOTES = 5

log = logging.getLogger("phylosweep")


@dataclass
class RunSummary:
    """A task is one analysis of one dataset."""

    study: str
    n_conditions: int
    n_tasks: int
    n_subsamples: int = 0
    """The datasets that are drawn from a complete matrix."""
    n_first: int = 0
    """The tasks on complete matrices, whose results the others need."""
    replicates: int = 1
    n_already_done: int = 0
    n_skipped: int = 0
    """Those that had failed before, and were not to be tried again."""
    n_computed: int = 0
    n_written_by_workers: int = 0
    n_rescored: int = 0
    """Of the computed tasks, those that needed no new fit."""
    n_unconverged: int = 0
    """Of the computed tasks, those with a fit or an MCMC that did not converge."""
    failures: Counter[str] = field(default_factory=Counter)
    """The number of tasks that failed for each reason."""
    n_left: int = 0
    """Those that are still pending, since they or what they need kept losing their worker."""
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    """Spent on the tasks themselves, over all workers."""
    estimate: "Estimate | None" = None
    """Only from a dry run."""

    @property
    def n_failed(self) -> int:
        return self.failures.total()

    def add_rescored(self, count: int) -> None:
        self.n_rescored += count

    def add(self, report: Report) -> None:
        self.cpu_seconds += report.cpu_seconds
        self.n_written_by_workers += len(report.written)
        self.n_computed += len(report.written)
        self.n_unconverged += report.written.count(False)
        for outcome in report.outcomes:
            if outcome.reason is not None:
                self.failures[outcome.reason] += 1
            else:
                self.n_computed += 1
                self.n_unconverged += not has_converged(outcome)


def run_study(
    study: Study,
    conditions: Sequence[Condition],
    store: Store,
    workers: Workers,
    show_progress: bool,
    shard: Shard | None = None,
    retry: bool = True,
) -> RunSummary:
    """Run some of a study's conditions. Results are stored as they arrive.

    The conditions that need another's results make a second stage, which reads them from the store.
    """
    started = time.monotonic()
    registration = register(store, study)
    ids, summary = registration.analysis_ids, outline(study, conditions, shard)

    def slots(of: Sequence[Condition]) -> list[Slot]:
        return slots_of(study, of, ids, done, shard)

    done = _done(store, registration, study, conditions)
    first, later = [c for c in conditions if not c.needs], [c for c in conditions if c.needs]
    stages = slots(first), slots(later)
    summary.n_already_done = summary.n_tasks - _n_pending(*stages)
    if not retry:
        for place, reasons in _failed(store, registration).items():
            done.setdefault(place, set()).update(reasons)
        stages = slots(first), slots(later)
        summary.n_skipped = summary.n_tasks - summary.n_already_done - _n_pending(*stages)
    if not (n_pending := _n_pending(*stages)):
        return summary
    if shard and later and _n_pending(stages[0]):
        log.warning(
            "This shard analyses the complete matrix itself. To do that only once, run "
            "--only strategy=complete first, and copy that store into each shard's."
        )

    def run_stage(title: str, its: Sequence[Slot]) -> None:
        work = with_stored(
            store, pending_work(its, study.replicates, terms.costs), summary.add_rescored
        )
        with (
            progress(title, _n_pending(its), show_progress) as advance,
            closing(workers.run(work, _n_pending(its), terms)) as reports,
        ):
            for report in reports:
                record(report, workers.n_used)
                summary.add(report)
                advance(report.n_tasks)

    with recording(store, registration, study, workers.count) as record:
        destination = remote.destination(store, record.run_id)
        password = standing.password(store) if destination else None
        terms = Terms(60 * study.time_limit, destination, password)
        run_stage(study.name + ", first stage" * bool(later), stages[0])
        if _n_pending(stages[1]):
            failures = {at: min(its.values()) for at, its in _failed(store, registration).items()}
            run_stage(study.name, slots(supplied(later, store, failures)))
    summary.n_left = n_pending - summary.n_computed - summary.n_failed
    summary.seconds = time.monotonic() - started
    return summary


def outline(
    study: Study, conditions: Sequence[Condition], shard: Shard | None = None
) -> RunSummary:
    n_tasks = sum(slot.n_tasks for slot in slots_of(study, conditions, {}, {}, shard))
    subsamples = {each.source.key: study.n_datasets(each) for each in conditions if each.needs}
    n_first = sum(len(each.analyses) for each in {each.needs for each in conditions if each.needs})
    return RunSummary(
        study.name, len(conditions), n_tasks, sum(subsamples.values()), n_first, study.replicates
    )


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

    def __call__(self, report: Report, n_workers: int | None = None) -> None:
        if report.outcomes:
            write_tasks(self.store, report.outcomes, self.run_id)
        self.cpu_seconds += report.cpu_seconds
        self.n_workers = n_workers or self.n_workers
        if time.monotonic() - self.noted > _SECONDS_BETWEEN_NOTES:
            self.note(self.store)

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


def _done(
    store: Store, registration: Registration, study: Study, conditions: Sequence[Condition]
) -> dict[tuple[str, str], set[tuple[str, int]]]:
    """By condition label and analysis name."""
    ids = registration.analysis_ids
    plans = {(c.label, n): study.analysis_plan(c, n) for c in conditions for n in c.analyses}
    found = reads.done_tasks(store, {ids[at]: plan.criteria_hash for at, plan in plans.items()})
    return {at: found[ids[at]] for at in plans}


def _failed(
    store: Store, registration: Registration
) -> dict[tuple[str, str], dict[tuple[str, int], str]]:
    found = standing.failed_tasks(store, registration.study_id)
    return {
        at: found[number] for at, number in registration.analysis_ids.items() if number in found
    }


def _n_pending(*stages: Sequence[Slot]) -> int:
    return sum(slot.n_pending for each in stages for slot in each)
