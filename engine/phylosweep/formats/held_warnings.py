"""Keeping the readers' warnings from the log, to list them elsewhere or not to repeat them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    messages: list[str] = []

    def hold(record: logging.LogRecord) -> bool:
        messages.append(record.getMessage())
        return False

    log = logging.getLogger("phylosweep")
    log.addFilter(hold)
    try:
        yield messages
    finally:
        log.removeFilter(hold)
