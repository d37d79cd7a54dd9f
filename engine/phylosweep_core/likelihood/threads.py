"""Threads that share the tiles of a large alignment, and the CPU time that they use."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import local
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

A = TypeVar("A")
B = TypeVar("B")


class _Team(local):
    """Each calling thread has its own."""

    size = 1
    helpers: "Executor | None" = None
    helpers_seconds = 0.0


_team = _Team()


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Let the likelihoods of this thread use so many in all. No result depends on the count."""
    before = _team.size, _team.helpers
    _team.size, _team.helpers = count, None
    try:
        yield
    finally:
        if _team.helpers:
            _team.helpers.shutdown()
        _team.size, _team.helpers = before


def n_threads() -> int:
    return _team.size


def cpu_time() -> float:
    """The CPU seconds of this thread, of those that have worked for it, and of ended programs."""
    times = os.times()
    return time.thread_time() + _team.helpers_seconds + times.children_user + times.children_system


def side_by_side(function: Callable[[A], B], items: Sequence[A]) -> list[B]:
    """The result for each item. This thread takes its share of them."""
    if len(items) == 1 or _team.size == 1:
        return [function(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    def timed(item: A) -> tuple[B, float]:
        started = time.thread_time()
        return function(item), time.thread_time() - started

    _team.helpers = _team.helpers or ThreadPoolExecutor(_team.size - 1)
    n_own = -(-len(items) // _team.size)
    theirs = _team.helpers.map(timed, items[n_own:])
    results = [function(item) for item in items[:n_own]]
    for result, seconds in theirs:
        results.append(result)
        _team.helpers_seconds += seconds
    return results
