"""The SH-like approximate likelihood-ratio test of each branch (Guindon et al. 2010)."""

from collections.abc import Collection, Iterator

import numpy as np

from phylosweep_core.arrays import Floats, Mask
from phylosweep_core.fitting.estimator import Estimate
from phylosweep_core.fitting.optimiser import TOLERANCE
from phylosweep_core.search.inference import Inferred
from phylosweep_core.search.messages import Directions
from phylosweep_core.support.bootstrap import redrawn

_MARGIN = 0.05
"""The log units by which a branch must pass, as in IQ-TREE, so that rounding passes none."""

_BATCH = 100
"""Resamples that are in memory at once."""


def sh_alrt(
    inferred: Inferred, tested: Collection[int], n_replicates: int, rng: np.random.Generator
) -> dict[int, Mask]:
    """For each of these inner splits of a binary ML tree, (replicates,): whether it passes.

    It passes if its lead over the two other ways to resolve its branch exceeds the lead that
    chance gives the best of three equally good trees in a resample of the sites' log-likelihoods.
    The resamples depend only on the patterns and on `rng`, never on the model.
    """
    if not tested:
        return {}
    estimator, best = inferred.estimator, inferred.estimate
    own = estimator.pattern_log_likelihoods(best)
    gaps = np.zeros((len(tested), 3, len(own)))
    for rows, split in zip(gaps, tested, strict=True):
        for row, lengths in zip(rows[1:], _interchanges(best, split), strict=True):
            rival = estimator.moved(best, lengths, 10 * TOLERANCE)
            row[:] = estimator.pattern_log_likelihoods(rival) - own
    counts = estimator.patterns.weights.astype(np.intp)
    leads, passes = -(gaps[:, 1:] @ counts).max(axis=1), []
    for start in range(0, n_replicates, _BATCH):
        drawn = np.array([redrawn(counts, rng) for _ in range(n_replicates)[start:][:_BATCH]])
        centred = np.sort(gaps @ (drawn - counts).T.astype(float), axis=1)
        passes.append(leads[:, None] > centred[:, 2] - centred[:, 1] + _MARGIN)
    return dict(zip(tested, np.hstack(passes), strict=True))


def _interchanges(estimate: Estimate, split: int) -> Iterator[dict[int, Floats]]:
    """The lengths by split of the two trees that are one NNI away across this branch."""
    directions, lengths = Directions(estimate.tree), estimate.lengths_by_split()
    up, everyone = 2 * estimate.splits.index(split), (1 << estimate.tree.n_taxa) - 1
    length = lengths.pop(split)
    for other in directions.feeders[up ^ 1]:
        tips = directions.behind[directions.feeders[up, 0]] | directions.behind[other]
        yield lengths | {tips ^ everyone if tips & 1 else tips: length}
