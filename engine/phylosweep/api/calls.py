"""A call on the user's alignments as a study of one condition, which a store may keep."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from phylosweep.analyses.analysis import Analysis
from phylosweep.api.results import DatasetResult, Results
from phylosweep.keys import content_key
from phylosweep.sources.files import FileSettings, FileSource
from phylosweep.study.definitions import Definer
from phylosweep.study.design import Condition, Study, level_label
from phylosweep.sweep.planning import pending_work, slots_of
from phylosweep.sweep.progress import progress as progress_display
from phylosweep.sweep.tasks import Outcome, Report, Work
from phylosweep.sweep.workers import Workers
from phylosweep_core.errors import PhylosweepError
from phylosweep_store.location import Location
from phylosweep_store.records import TaskFailure

if TYPE_CHECKING:
    from phylosweep_store.database import Store

_WORTH_A_CLUSTER = 40
"""In alignments, each of which counts once and once more for every 50 kB: some ten CPU seconds."""


class Step(NamedTuple):
    settings: Any
    """The dataclass whose `resolve` gave the analysis."""
    analysis: Analysis


def analyse(
    files: FileSettings,
    steps: Mapping[str, Step],
    *,
    db: Location = None,
    study: str,
    workers: int | None = None,
    progress: bool = False,
) -> dict[str, Results]:
    """Run analyses on each locus, and give the results of each by its name in `steps`.

    List an analysis after those that it needs, under the names that its `Context.earlier` had.
    With `db` the results join `study` there, and only the fits that the store lacks are made.
    A locus that fails is listed in `failures`; if it is the only one, that is an error.
    """
    source, plan = one_condition(study, files, steps, db)
    if workers is None and source.bulk / 50_000 + 1 < _WORTH_A_CLUSTER / len(source.files):
        workers = 1
    n_tasks = len(source.files) * len(steps)
    outcomes: dict[tuple[int, str], Outcome] = {}
    with (
        Workers(workers) as pool,
        call(db, plan, pool.count) as each_call,
        progress_display(study, n_tasks, progress) as advance,
    ):
        for report in pool.run(each_call.work(), n_tasks):
            each_call.record(report)
            outcomes |= {(o.task.analysis_id, o.task.dataset): o for o in report.outcomes}
            advance(len(report.outcomes))
    return {
        name: _results([outcomes[number, locus] for locus in source.files], steps[name].analysis)
        for (_, name), number in each_call.analysis_ids.items()
    }


def one_condition(
    name: str, files: FileSettings, steps: Mapping[str, Step], db: Location
) -> tuple[FileSource, Study]:
    source, definition = files.resolve(Path()), {}
    analyses = {label: step.analysis for label, step in steps.items()}
    if db is not None:  # Later calls may bring files of the same name from other folders.
        source = source.named_from(Path.cwd())
        seeds = (each.settings["seed"] for each in analyses.values() if "seed" in each.settings)
        tables = {label: asdict(s) | {"kind": a.kind} for label, (s, a) in steps.items()}
        definition = Definer(Path(), next(seeds, 1))({}, source, tables)
    condition = Condition(_label(steps, source), {}, source, analyses, definition=definition)
    return source, Study(name=name, conditions=(condition,))


@dataclass(frozen=True)
class Call:
    study: Study
    analysis_ids: Mapping[tuple[str, str], int]
    record: Callable[[Report], None] = lambda report: None
    store: "Store | None" = None

    def work(self) -> Iterator[Work]:
        """For every locus, with those of its fits that the store has."""
        work = pending_work(slots_of(self.study, self.study.conditions, self.analysis_ids, {}), 1)
        if self.store is None:
            return work
        from phylosweep.sweep.runner import RunSummary, with_stored_fits

        return with_stored_fits(self.store, work, RunSummary(self.study.name, 1, 0))


@contextmanager
def call(db: Location, study: Study, n_workers: int) -> Iterator[Call]:
    if db is None:
        [condition] = study.conditions
        yield Call(study, {(condition.label, n): at for at, n in enumerate(condition.analyses)})
        return
    from phylosweep.sweep.runner import recording, register
    from phylosweep_store.database import open_writer

    with open_writer(db) as store:
        registration = register(store, study, accumulate=True)
        with recording(store, registration, study, n_workers) as record:
            yield Call(study, registration.analysis_ids, record, store)


def _results(outcomes: list[Outcome], analysis: Analysis) -> Results:
    datasets, failures = [], {}
    for outcome in outcomes:
        if isinstance(outcome, TaskFailure):
            if len(outcomes) == 1:
                raise PhylosweepError(outcome.reason)
            failures[outcome.task.dataset] = outcome.reason
            continue
        assert outcome.dataset and outcome.fit_set
        by_key = {selection.criterion_key: selection for selection in outcome.selections}
        selections = {label: by_key[key] for label, key in analysis.criterion_keys.items()}
        datasets.append(
            DatasetResult(outcome.task.dataset, outcome.dataset, outcome.fit_set, selections)
        )
    return Results(datasets, failures, analysis.notes)


def _label(steps: Mapping[str, Step], source: FileSource) -> str:
    """Calls with the same settings share a condition in the store, and no others do.

    A hash stands for what the options do not show, such as the content of a tree file.
    """
    described = dict.fromkeys(
        f"{each.name}={level_label(value)}"
        for settings, _ in steps.values()
        for each in fields(settings)
        if (value := getattr(settings, each.name)) != each.default and each.name != "criteria"
    )
    digest = content_key(source.key, *(step.analysis.settings for step in steps.values()))[:6]
    return f"{', '.join(described) or 'defaults'} ({digest})"
