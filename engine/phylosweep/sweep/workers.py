"""Where work runs: on this machine, or on a cluster that starts only when it is needed."""

import os
import pickle
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from phylosweep.sweep.tasks import Report, Terms, Work, run_here
from phylosweep_core.errors import PhylosweepError

if TYPE_CHECKING:
    from phylosweep.sweep.census import Census

MAX_WORKERS = 1024
WAIT_MINUTES = 10.0
WORTH_A_CLUSTER = 10.0
"""CPU seconds. Starting one takes a few."""
_LEAST_TRIAL = 1.0
"""CPU seconds. The first task pays for imports, and would alone overstate the rest."""

A = TypeVar("A")
B = TypeVar("B")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers(ExitStack):
    """Processes on this machine. Use in a `with` block. One instance can serve several studies."""

    is_local = True
    wait_minutes = WAIT_MINUTES
    """For how long to go on with no worker at all."""

    def __init__(self, count: int | None = None) -> None:
        super().__init__()
        self.count = available_cores() if count is None else count
        if not 1 <= self.count <= MAX_WORKERS:
            raise PhylosweepError(f"Ask for 1 to {MAX_WORKERS} workers, not {count}.")
        self._client: Any = None
        self._census: Census | None = None

    @property
    def n_used(self) -> int:
        """The most that have been there at once."""
        return self._census.most_threads if self._census else 1

    def run(
        self, work: Iterator[Work], n_tasks: int, terms: Terms | None = None
    ) -> Generator[Report, None, None]:
        """Reports in the order in which they are ready.

        Without `terms` there is no time limit, and a single worker is this very process.
        """
        first = list(islice(work, max(self.count, 2)))
        if len(first) < self.count:
            first = [part for each in first for part in each.divided()]
        work = chain(first, work)
        if terms:
            from phylosweep.sweep.isolation import close_idle

            self.callback(close_idle)
        if not first or (self.is_local and (self.count == 1 or len(first) < 2)):
            yield from (
                _alone(each, terms) if terms else run_here(each, self.count) for each in work
            )
            return
        from phylosweep.sweep.census import Census
        from phylosweep.sweep.dispatch import Dispatcher

        self._start(min(self.count, len(first)))
        self._census = self._census or Census(self._client, self.wait_minutes, self._tend)
        yield from Dispatcher(self._client, self._census, work, n_tasks, terms or Terms()).reports()

    def run_thriftily(self, work: Iterator[Work], n_tasks: int) -> Iterator[Report]:
        """As `run`, but in this process until what is left proves to be worth a cluster."""
        n_done, seconds = 0, 0.0
        for each in work:
            yield (report := run_here(each, self.count))
            n_done, seconds = n_done + report.n_tasks, seconds + report.cpu_seconds
            left = seconds / n_done * (n_tasks - n_done)
            if self.count > 1 and seconds > _LEAST_TRIAL and left > WORTH_A_CLUSTER:
                yield from self.run(work, n_tasks - n_done)

    def map(self, function: Callable[[A], B], items: Sequence[A]) -> Iterator[B]:
        """The results of work shared among the workers, in the order in which they are ready."""
        if self.count == 1 or len(items) < 2:
            return map(function, items)
        from phylosweep.sweep.sharing import shared_out

        self._start(min(self.count, len(items)))
        return shared_out(self._client, function, items)

    def _start(self, n_wanted: int) -> None:
        """Have a client, and ask for at least so many workers."""
        from phylosweep.sweep.cluster import local_cluster

        if self._client is None:
            self._client = self.enter_context(local_cluster(n_wanted))
        elif n_wanted > len(self._client.cluster.worker_spec):
            self._client.cluster.scale(n_wanted)

    def _tend(self, census: "Census") -> None:
        """Replace workers that are gone. Here their nannies do that."""


def _alone(work: Work, terms: Terms) -> Report:
    from phylosweep.sweep.isolation import run_isolated

    finished = run_isolated(pickle.dumps([work]), terms.time_limit)
    for job, each in zip(work.jobs, finished, strict=True):
        terms.costs.add(job.task.analysis_id, each.cpu_seconds)
    return Report.of(finished)
