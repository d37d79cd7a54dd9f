"""The process that runs tasks for `isolation`: requests on standard input, answers on output."""

import logging
import os
import pickle
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from logging.handlers import BufferingHandler
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, BinaryIO

from phylosweep.analyses.analysis import Workbench
from phylosweep.sweep.isolation import Finished
from phylosweep.sweep.tasks import Work, has_converged, run_job
from phylosweep.sweep.tuning import tuned_for_fitting
from phylosweep_core.likelihood.threads import cpu_time
from phylosweep_store.records import TaskFailure

_IDLE_SECONDS = 300
"""After which it gives its memory back to a cluster that outlives the study."""


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Nothing that a library prints may be taken for an answer.
    questions = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # A program that prompts would wait for ever.
    with suppress(OSError):  # Linux is to kill this process, and not the worker, for memory.
        Path("/proc/self/oom_score_adj").write_text("1000")
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(questions, requests), daemon=True).start()
    warnings = BufferingHandler(capacity=100_000)
    logging.getLogger("phylosweep").addHandler(warnings)

    def send(answer: object) -> None:
        pickle.dump(answer, answers)
        answers.flush()

    with suppress(Empty, BrokenPipeError):
        while True:
            packed, *terms = requests.get(timeout=_IDLE_SECONDS)
            batch = pickle.loads(packed)
            with tuned_for_fitting():
                send(True)
                for finished in _run(batch, *terms):
                    send(finished._replace(warnings=[w.getMessage() for w in warnings.buffer]))
                    warnings.flush()
            send(False)
    os._exit(0)


def _listen(stream: BinaryIO, requests: SimpleQueue[Any]) -> None:
    """The input ends when the parent does, however it was killed."""
    try:
        while True:
            requests.put(pickle.load(stream))
    finally:
        os._exit(0)


def _run(
    batch: list[Work], first: int, verdicts: Mapping[int, str], enough: float
) -> Iterator[Finished]:
    """From task number `first` on. One with a verdict is not run, but fails for that reason."""
    deadline, at = time.monotonic() + enough, 0
    for work in batch:
        bench = Workbench(work.recipe, work.stored)
        for job in work.jobs:
            if at >= first:
                started = cpu_time()
                outcome = (
                    TaskFailure(job.task, verdicts[at]) if at in verdicts else run_job(job, bench)
                )
                seconds, failed = cpu_time() - started, outcome.reason is not None
                yield Finished(pickle.dumps(outcome), seconds, failed, has_converged(outcome), [])
            at += 1
        if at > first and time.monotonic() > deadline:
            return
