"""Starting a process for a test, and waiting for what it does."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil

PATIENCE = 180


def until(condition):
    """Gives its first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return value


def have_ended(processes):
    def has_ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))


@contextmanager
def started(command, log, **options):
    """In a process group of its own, all of which is killed at the end."""
    with log.open("w") as stream:
        process = subprocess.Popen(
            [*map(str, command)], stdout=stream, stderr=stream, process_group=0, **options
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
