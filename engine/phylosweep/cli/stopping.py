"""How a long command answers Ctrl-C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from phylosweep.cli.output import say

STORED = "Finished tasks are stored; run the same command again to do the rest."


@contextmanager
def stoppable(advice: str) -> Iterator[None]:
    """A queue ends a job with SIGTERM, which is answered as Ctrl-C is."""
    is_main = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGTERM, signal.default_int_handler) if is_main else None
    try:
        yield
    except KeyboardInterrupt:
        say(f"\nStopped. {advice}".rstrip())
        raise typer.Exit(130) from None
    finally:
        if is_main:
            signal.signal(signal.SIGTERM, before)
