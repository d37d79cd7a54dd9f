"""Telling whether a store has changed, without querying it."""

from contextlib import suppress
from pathlib import Path

from phylosweep_store.database import Store


def change_token(store: Store) -> tuple[tuple[int, int, int], ...]:
    """A value that differs after every write: the state of the file and of its log."""
    file = store.path.resolve()
    states = []
    for path in (file, Path(f"{file}-wal")):
        with suppress(FileNotFoundError):
            state = path.stat()
            if state.st_size:  # Readers make an empty log.
                states.append((state.st_ino, state.st_size, state.st_mtime_ns))
    return tuple(states)
