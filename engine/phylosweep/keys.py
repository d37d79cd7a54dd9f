"""Content keys, which identify work, and the random streams that come from them."""

import json

import numpy as np

from phylosweep_store.records import checksum


def content_key(*parts: object) -> str:
    """128 bits that depend on these JSON values and on nothing else."""
    return checksum(json.dumps(parts, sort_keys=True).encode())[:32]


def random_stream(*parts: object) -> np.random.Generator:
    """Draws depend on what they are for, never on a position, a worker or the order of work."""
    return np.random.Generator(
        np.random.PCG64(np.random.SeedSequence(int(content_key(*parts), 16)))
    )
