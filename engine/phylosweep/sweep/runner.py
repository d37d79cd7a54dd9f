"""Run a study into a store, computing only what the store lacks."""

import logging
import time
from collections.abc import Sequence
from contextlib import closing

from phylosweep.study.design import Condition, Study
from phylosweep.sweep.planning import Slot, pending_work, slots_of
from phylosweep.sweep.progress import progress
from phylosweep.sweep.recording import recording, register
from phylosweep.sweep.reusing import with_stored
from phylosweep.sweep.shards import Shard
from phylosweep.sweep.stages import supplied
from phylosweep.sweep.summary import RunSummary, outline
from phylosweep.sweep.tasks import Terms
from phylosweep.sweep.workers import Workers
from phylosweep_store import reads, remote, standing
from phylosweep_store.database import Store
from phylosweep_store.plans import Registration

log = logging.getLogger("phylosweep")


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
                summary.add(record(report, workers.n_used))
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
