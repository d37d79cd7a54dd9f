"""Progress on standard error: a bar in a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def progress(title: str, total: int, shown: bool) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number of tasks that have just finished."""
    if not shown or total < 2:
        yield lambda count: None
    elif sys.stderr.isatty():
        yield from _bar(title, total)
    else:
        yield _lines(title, total)


def _bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich import progress as parts
    from rich.console import Console

    with parts.Progress(
        parts.TextColumn("{task.description}", markup=False),
        parts.BarColumn(),
        parts.MofNCompleteColumn(),
        parts.TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=2,
        speed_estimate_period=300,
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda count: bar.advance(task, count)


def _lines(title: str, total: int) -> Callable[[int], None]:
    started = last = time.monotonic()
    done = 0

    def advance(count: int) -> None:
        nonlocal done, last
        done, now = done + count, time.monotonic()
        if now - last >= _SECONDS_BETWEEN_LINES and 0 < done < total:
            last, left = now, timedelta(seconds=round((now - started) * (total - done) / done))
            print(f"{title}: {done:,} of {total:,} tasks, {left} left", file=sys.stderr, flush=True)

    return advance
