"""Tasks run in a process of their own, so that one that crashes or hangs harms no other.

This side handles only bytes and imports no numerical code. The other side is `calculator`.
"""

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from phylosweep_core.errors import PhylosweepError

ATTEMPTS = 3
"""A process can be killed by chance, but hardly three times in the same task."""

_TICK = 0.25
_START_SECONDS = 600
# Ctrl-C reaches every process of the terminal, but only the driver is to answer it.
_PROGRAM = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "from phylosweep.sweep.calculator import serve; serve()"
)


class Finished(NamedTuple):
    """One task."""

    outcome: bytes
    cpu_seconds: float
    failed: bool
    converged: bool
    warnings: list[str]
    overran: bool = False


class _Died(Exception):
    pass


class _Abandoned(Exception):
    pass


class _Calculator:
    def __init__(self) -> None:
        own = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | own,
        )
        self._answers: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def ask(self, *request: object) -> None:
        assert self._process.stdin
        with suppress(OSError):  # If it has died, `answer` says so.
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()

    def answer(self, seconds: float, is_abandoned: Callable[[], bool]) -> Any:
        """Counting ticks leaves out any time for which the whole job was suspended."""
        ticks = 0
        while (ticks := ticks + 1) < seconds / _TICK + 1:
            try:
                answer = self._answers.get(timeout=min(_TICK, seconds))
            except Empty:
                answer = None
            if is_abandoned():
                raise _Abandoned
            if answer is _Died:
                raise _Died(_ending(self._process.wait()))
            if answer is not None:
                return answer
        raise TimeoutError

    def abort(self) -> None:
        """Close it in the middle of a task, with any program that a user's function started."""
        import psutil

        programs = []
        if self._process.poll() is None:
            with suppress(psutil.Error):
                programs = psutil.Process(self._process.pid).children(recursive=True)
        self.close()
        for each in programs:
            with suppress(psutil.Error):
                each.kill()

    def close(self) -> None:
        assert self._process.stdin
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._answers.put(pickle.load(stream))
        self._answers.put(_Died)


_idle: list[_Calculator] = []


def run_isolated(
    batch: bytes,
    time_limit: float,
    enough: float = math.inf,
    is_abandoned: Callable[[], bool] = lambda: False,
    stops_at_overrun: bool = False,
) -> list[Finished]:
    """Run a pickled list of `Work`. A task that overruns or keeps crashing becomes a failure.

    Only the first tasks are finished if the batch takes over `enough` seconds, or is abandoned.
    With `stops_at_overrun`, a task that overruns is the last, and has no outcome.
    """
    finished: list[Finished] = []
    verdicts: dict[int, str] = {}
    overran: set[int] = set()
    deaths: list[int | None] = []
    while True:
        idle = _idle_calculator()
        calculator, at = idle or _Calculator(), None
        try:
            calculator.ask(batch, len(finished), verdicts, enough)
            calculator.answer(_START_SECONDS, is_abandoned)
            while True:
                at = len(finished)
                limit = _START_SECONDS if at in verdicts else time_limit
                if not (task := calculator.answer(limit, is_abandoned)):
                    _idle.append(calculator)
                    return finished
                if at in overran:
                    task = task._replace(cpu_seconds=time_limit, overran=True)
                finished.append(task)
        except BaseException as error:
            calculator.abort()
            if isinstance(error, _Abandoned):
                return finished
            if not isinstance(error, _Died | TimeoutError):
                raise
            if idle and at is None:  # It ended while it waited, as it is meant to.
                continue
            deaths.append(at)
            if at is None:
                if deaths[-ATTEMPTS:] == [None] * ATTEMPTS:
                    raise PhylosweepError(
                        f"The process that runs tasks could not start ({error or 'it hung'}). "
                        "Check the memory limit, and the installation of phylosweep."
                    ) from None
            elif isinstance(error, TimeoutError):
                if stops_at_overrun:
                    return [*finished, Finished(b"", time_limit, True, True, [], overran=True)]
                overran.add(at)
                verdicts[at] = (
                    f"It overran the time limit of {time_limit / 60:g} minute(s). Raise time_limit."
                )
            elif deaths.count(at) >= ATTEMPTS:
                verdicts[at] = (
                    f"Its process died each time that it was tried ({error}). It may have run out "
                    "of memory."
                )


def close_idle() -> None:
    while calculator := _idle_calculator():
        calculator.close()


def _idle_calculator() -> _Calculator | None:
    try:
        return _idle.pop()
    except IndexError:
        return None


def _ending(status: int) -> str:
    return f"exit status {status}" if status >= 0 else f"{signal.strsignal(-status)}".lower()
