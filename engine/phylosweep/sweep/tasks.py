"""What a worker does: make one dataset and run every analysis that is due on it."""

import logging
import math
import pickle
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from phylosweep.analyses.analysis import Analysis, Stored, Workbench
from phylosweep.sources.dataset import Recipe
from phylosweep.sweep.costs import Costs
from phylosweep.sweep.tuning import tuned_for_fitting
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.likelihood.threads import cpu_time, threads
from phylosweep_store.records import Outcome, Task, TaskFailure, TaskResult

if TYPE_CHECKING:
    from phylosweep.sweep.isolation import Finished
    from phylosweep_store.remote import Destination

log = logging.getLogger("phylosweep")


@dataclass(frozen=True)
class Job:
    task: Task
    analysis: Analysis
    fit_keys: tuple[str, ...]
    """Of its own fits, and then of those that it builds on or may take its own from."""


@dataclass(frozen=True)
class Work:
    """The tasks of all the conditions that share one dataset."""

    recipe: Recipe
    jobs: tuple[Job, ...]
    stored: Stored = field(default_factory=dict)

    @property
    def n_input_bytes(self) -> int:
        return len(getattr(self.recipe, "content", None) or b"")

    @property
    def fit_keys(self) -> set[str]:
        return {key for job in self.jobs for key in job.fit_keys}

    def divided(self) -> list["Work"]:
        """Into the most parts of which no two would make the same fits."""
        if getattr(self.recipe, "may_vary", False):
            return [self]
        parts: list[tuple[set[str], list[Job]]] = []
        for job in self.jobs:
            linked = [part for part in parts if part[0].intersection(job.fit_keys)]
            keys = set(job.fit_keys).union(*(keys for keys, _ in linked))
            parts = [part for part in parts if part not in linked]
            parts.append((keys, [*(each for _, jobs in linked for each in jobs), job]))
        return [replace(self, jobs=tuple(jobs)) for _, jobs in parts]


@dataclass(frozen=True)
class Terms:
    """What holds for all the work of a run."""

    time_limit: float = math.inf
    """Seconds, for each task."""
    destination: "Destination | None" = None
    """Where workers write their own results."""
    password: str | None = field(default=None, repr=False)
    costs: Costs = field(default_factory=Costs)


@dataclass(frozen=True)
class Report:
    outcomes: list[Outcome]
    """Those that are still to be written."""
    cpu_seconds: float
    written: list[bool] = field(default_factory=list)
    """For each result that its worker has written, whether it converged."""

    @classmethod
    def of(cls, finished: Sequence["Finished"]) -> "Report":
        """Gives the warnings that the user would have seen had the work run in this process."""
        for each in finished:
            for message in each.warnings:
                log.warning("%s", message)
        return cls(
            [pickle.loads(each.outcome) for each in finished if each.outcome],
            sum(each.cpu_seconds for each in finished),
            [each.converged for each in finished if not each.outcome],
        )

    @property
    def n_tasks(self) -> int:
        return len(self.outcomes) + len(self.written)


def run_here(work: Work, n_threads: int = 1) -> Report:
    started, bench = cpu_time(), Workbench(work.recipe, work.stored)
    with tuned_for_fitting(), threads(n_threads):
        outcomes = [run_job(job, bench) for job in work.jobs]
    return Report(outcomes, cpu_time() - started)


def run_job(job: Job, bench: Workbench) -> Outcome:
    try:
        dataset, fit_set, selections = bench.findings(job.analysis)
    except Exception as error:
        return TaskFailure(job.task, _reason(error))
    return TaskResult(
        task=job.task, fit_key=fit_set.key, selections=selections, dataset=dataset, fit_set=fit_set
    )


def has_converged(outcome: Outcome) -> bool:
    if isinstance(outcome, TaskFailure):
        return True
    fit_set = outcome.fit_set
    return (
        (not fit_set.support or fit_set.support.converged)
        and all(each.converged for each in fit_set.fits)
        and all(each.converged for each in fit_set.adequacy)
        and all(each.converged for each in fit_set.disagreements)
    )


def _reason(error: Exception) -> str:
    if isinstance(error, PhylosweepError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There was not enough memory. Use fewer workers, or a smaller alignment."
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"Unexpected {type(error).__name__} in {place.name}, line {place.lineno}: {error}"
