"""What a run has to do, and what it did."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from phylosweep.study.design import Condition, Study
from phylosweep.sweep.planning import slots_of
from phylosweep.sweep.shards import Shard
from phylosweep.sweep.tasks import Report, has_converged

if TYPE_CHECKING:
    from phylosweep.sweep.estimating import Estimate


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


def outline(
    study: Study, conditions: Sequence[Condition], shard: Shard | None = None
) -> RunSummary:
    n_tasks = sum(slot.n_tasks for slot in slots_of(study, conditions, {}, {}, shard))
    subsamples = {each.source.key: study.n_datasets(each) for each in conditions if each.needs}
    n_first = sum(len(each.analyses) for each in {each.needs for each in conditions if each.needs})
    return RunSummary(
        study.name, len(conditions), n_tasks, sum(subsamples.values()), n_first, study.replicates
    )
