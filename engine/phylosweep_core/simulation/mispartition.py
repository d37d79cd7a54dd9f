"""Put sites in the wrong block."""

import numpy as np

from phylosweep_core.arrays import Indices


def mispartition(site_blocks: Indices, fraction: float, rng: np.random.Generator) -> Indices:
    """Swap that fraction of the sites, at random, between each block and the next.

    Blocks keep their sizes, so the fraction is of the smallest. With the same random numbers, a
    larger fraction moves the same sites and more.
    """
    sizes = np.bincount(site_blocks)
    n_moved, wrong = round(fraction * sizes.min()), site_blocks.copy()
    for block in range(len(sizes)):
        moved = rng.permutation(np.flatnonzero(site_blocks == block))[:n_moved]
        wrong[moved] = (block + 1) % len(sizes)
    return wrong
