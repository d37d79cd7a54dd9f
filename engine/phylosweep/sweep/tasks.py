"""What a worker does: make one dataset and run every analysis that is due on it."""

import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from phylosweep.analyses.analysis import Analysis
from phylosweep.sources.dataset import Recipe
from phylosweep.sweep.tuning import tuned_for_fitting
from phylosweep_core.errors import PhylosweepError
from phylosweep_store.records import DatasetRecord, FitSetRecord, Task, TaskFailure, TaskResult

Outcome = TaskResult | TaskFailure


@dataclass(frozen=True)
class Job:
    task: Task
    analysis: Analysis
    fit_key: str


@dataclass(frozen=True)
class Work:
    """The tasks of all the conditions that share one dataset."""

    recipe: Recipe
    jobs: tuple[Job, ...]
    stored: Mapping[str, tuple[DatasetRecord, FitSetRecord]] = field(default_factory=dict)
    """Fits that need only scoring, by key."""


@dataclass(frozen=True)
class Report:
    outcomes: list[Outcome]
    cpu_seconds: float


def run_batch(batch: Sequence[Work]) -> Report:
    started = time.thread_time()
    with tuned_for_fitting():
        outcomes = [outcome for work in batch for outcome in _run(work)]
    return Report(outcomes, time.thread_time() - started)


def _run(work: Work) -> list[Outcome]:
    load, true_model = cache(work.recipe.load), work.recipe.true_model
    fitted = dict(work.stored)
    outcomes: list[Outcome] = []
    for job in work.jobs:
        try:
            if job.fit_key in fitted:
                findings = job.analysis.rescore(*fitted[job.fit_key], true_model)
            else:
                findings = job.analysis.run(load(), job.fit_key, true_model)
                fitted[job.fit_key] = load().record, findings.fit_set
        except Exception as error:
            outcomes.append(TaskFailure(job.task, _reason(error)))
            continue
        outcomes.append(
            TaskResult(
                task=job.task,
                fit_key=job.fit_key,
                selections=findings.selections,
                dataset=fitted[job.fit_key][0],
                fit_set=findings.fit_set,
            )
        )
    return outcomes


def _reason(error: Exception) -> str:
    if isinstance(error, PhylosweepError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There was not enough memory. Use fewer workers, or a smaller alignment."
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"Unexpected {type(error).__name__} in {place.name}, line {place.lineno}: {error}"
