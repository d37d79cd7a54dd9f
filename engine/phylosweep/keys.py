"""Content keys, which identify work, and the random streams that come from them."""

import json

import numpy as np

from phylosweep_store.records import checksum


def plain(value: object) -> object:
    """For `json.dumps`: NumPy's numbers as Python's, and anything else that it lacks as text."""
    return value.item() if isinstance(value, np.generic) else str(value)


def content_key(*parts: object) -> str:
    """128 bits that depend on these JSON values and on nothing else."""
    return checksum(json.dumps(parts, sort_keys=True, default=plain).encode())[:32]


def random_stream(*parts: object) -> np.random.Generator:
    """Draws depend on what they are for, never on a position, a worker or the order of work."""
    return np.random.Generator(
        np.random.PCG64(np.random.SeedSequence(int(content_key(*parts), 16)))
    )
