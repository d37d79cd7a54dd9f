"""One support run while the user waits: with progress, on several cores, and resumable."""

import logging
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from phylosweep.analyses.support_methods import Conduct, Replicates
from phylosweep.api.checkpoints import Checkpoint
from phylosweep.sweep.progress import progress
from phylosweep.sweep.tuning import tuned_for_fitting
from phylosweep.sweep.workers import WORTH_A_CLUSTER, Workers
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.mcmc.sampling import Sampling

SECONDS_BETWEEN_CHECKPOINTS = 30.0
_SECONDS_BETWEEN_LINES = 10
_MAX_CHUNK = 200

log = logging.getLogger("phylosweep")


@dataclass
class Attended(Conduct):
    workers: int | None
    """None takes every core, if the work proves to be worth a cluster."""
    checkpoint: Checkpoint | None
    shows_progress: bool
    cpu_seconds: float = 0.0
    """Spent in other processes: the workers, or the call that was stopped."""

    def announce(self, stage: str) -> None:
        if self.shows_progress and sys.stderr.isatty():
            print(stage, file=sys.stderr)

    def replicate(self, replicates: Replicates, count: int) -> list[frozenset[int]]:
        found: list[frozenset[int]] = []
        with (
            Workers(self.workers) as pool,
            progress("replicates", count, self.shows_progress) as advance,
        ):
            size = min(math.ceil(count / max(25, 8 * pool.count)), _MAX_CHUNK)
            waiting = [range(count)[at : at + size] for at in range(0, count, size)]
            is_shared = self.workers not in (None, 1)
            while waiting and not is_shared:
                splits, seconds = _timed(replicates, waiting.pop(0))
                found += splits
                advance(len(splits))
                is_shared = pool.count > 1 and seconds * len(waiting) > WORTH_A_CLUSTER
            for splits, seconds in pool.map(partial(_timed, replicates), waiting):
                found += splits
                self.cpu_seconds += seconds
                advance(len(splits))
        return found

    def sample(self, sampling: Sampling) -> None:
        if self.checkpoint and self.checkpoint.path.exists():
            self.cpu_seconds = self.checkpoint.restore(sampling)
            log.warning("Resuming from %s.", self.checkpoint.path)
        started = time.thread_time()
        saved = reported = time.monotonic()
        with _deferred_interrupt() as is_interrupted:
            while not sampling.finished:
                sampling.advance()
                now, stopping = time.monotonic(), is_interrupted()
                if stopping or now - saved >= SECONDS_BETWEEN_CHECKPOINTS:
                    saved = now
                    self._save(sampling, time.thread_time() - started, stopping)
                if stopping:
                    raise KeyboardInterrupt
                if self.shows_progress and now - reported >= _SECONDS_BETWEEN_LINES:
                    reported = now
                    print(_standing(sampling), file=sys.stderr, flush=True)

    def _save(self, sampling: Sampling, cpu_seconds: float, stopping: bool) -> None:
        """A disk that refuses the checkpoint must not end the run that it was to protect."""
        if self.checkpoint is None:
            return
        try:
            self.checkpoint.save(sampling, self.cpu_seconds + cpu_seconds)
        except PhylosweepError as error:
            log.warning("No checkpoint was saved. %s", error)
        else:
            if stopping:
                log.warning("Saved %s. The same command continues the run.", self.checkpoint.path)


def _timed(replicates: Replicates, numbers: range) -> tuple[list[frozenset[int]], float]:
    started = time.thread_time()
    with tuned_for_fitting():
        return replicates(numbers), time.thread_time() - started


def _standing(sampling: Sampling) -> str:
    text = f"mcmc: {sampling.spent:.0%} of the budget"
    if found := sampling.diagnostics:
        text += (
            f", ASDSF {found.asdsf:.4f}, ESS {found.min_ess:.0f}, R-hat {found.max_rhat:.3f}, "
            f"split error {found.max_split_error:.4f}"
        )
    return text


@contextmanager
def _deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """The first Ctrl-C waits for the round to end, since only then is there a state to save."""
    pressed = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    ours = [
        each
        for each in (signal.SIGINT, signal.SIGTERM)
        if is_main and signal.getsignal(each) is signal.default_int_handler
    ]

    def answer_with(handler: Callable[..., object]) -> None:
        for each in ours:
            signal.signal(each, handler)

    def note(*_: object) -> None:
        pressed.set()
        os.write(2, b"\nStopping after this round. Press Ctrl-C again to stop at once.\n")
        answer_with(signal.default_int_handler)

    answer_with(note)
    try:
        yield pressed.is_set
    finally:
        answer_with(signal.default_int_handler)
