"""The bootstrap of sites."""

import numpy as np

from phylosweep_core.arrays import Indices


def draw_resamples(site_blocks: Indices, n_resamples: int, rng: np.random.Generator) -> Indices:
    """(resamples, sites): sites drawn with replacement within each block."""
    blocks = [np.flatnonzero(site_blocks == block) for block in np.unique(site_blocks)]
    return np.hstack([rng.choice(sites, (n_resamples, len(sites))) for sites in blocks])
