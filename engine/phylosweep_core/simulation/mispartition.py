"""Put sites in the wrong block."""

import numpy as np

from phylosweep_core.arrays import Indices


def mispartition(site_blocks: Indices, fraction: float, rng: np.random.Generator) -> Indices:
    """Move that fraction of each block's sites, at random, to the next block.

    With the same random numbers, a larger fraction moves the same sites and more.
    """
    sizes, wrong = np.bincount(site_blocks), site_blocks.copy()
    for block, size in enumerate(sizes.tolist()):
        moved = rng.permutation(np.flatnonzero(site_blocks == block))[: round(fraction * size)]
        wrong[moved] = (block + 1) % len(sizes)
    return wrong
