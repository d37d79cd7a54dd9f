"""The SH-like approximate likelihood-ratio test of each branch (Guindon et al. 2010)."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.alignments.resampling import draw_resamples
from phylosweep_core.arrays import Floats, Mask
from phylosweep_core.fitting.estimator import Estimate
from phylosweep_core.fitting.optimiser import TOLERANCE
from phylosweep_core.search.inference import Inferred
from phylosweep_core.trees.directions import Directions
from phylosweep_core.trees.splits import split_of

_MARGIN = 0.05
"""The log units by which a branch must pass, as in IQ-TREE, so that rounding passes none."""

_BATCH = 100
"""Resamples that are in memory at once."""


def sh_alrt(
    tested: Sequence[tuple[Inferred, Collection[int]]], n_replicates: int, rng: np.random.Generator
) -> list[dict[int, Mask]]:
    """For some inner splits of each model's binary ML tree, (replicates,): whether they pass.

    A split passes if its lead over the two other ways to resolve its branch exceeds the lead that
    chance gives the best of three equally good trees in a resample of the sites' log-likelihoods.
    The models are fitted to the same patterns, and all meet the same resamples.
    """
    patterns = tested[0][0].estimator.patterns
    gaps = np.concatenate([_gaps(*each) for each in tested])
    observed, passes = gaps @ patterns.weights, []
    for start in range(0, n_replicates, _BATCH):
        drawn = _resampled_weights(patterns, min(_BATCH, n_replicates - start), rng)
        centred = np.zeros((len(gaps), 3, len(drawn)))
        centred[:, 1:] = np.tensordot(gaps, drawn.T, 1) - observed[..., None]
        centred.sort(axis=1)
        passes.append(-observed.max(axis=1)[:, None] > centred[:, 2] - centred[:, 1] + _MARGIN)
    rows = iter(np.hstack(passes))
    return [{split: next(rows) for split in splits} for _, splits in tested]


def _gaps(inferred: Inferred, splits: Collection[int]) -> Floats:
    """(splits, 2, patterns): the log-likelihoods of each one's rivals, less those of the tree.

    A rival has every length and parameter fitted again, not only the five branches nearest it.
    """
    estimator, best = inferred.estimator, inferred.estimate
    own = estimator.pattern_log_likelihoods(best)
    rivals = [
        estimator.pattern_log_likelihoods(estimator.moved(best, lengths, 10 * TOLERANCE))
        for split in splits
        for lengths in _interchanges(best, split)
    ]
    return np.reshape(rivals, (-1, 2, len(own))) - own


def _resampled_weights(patterns: SitePatterns, count: int, rng: np.random.Generator) -> Floats:
    """(resamples, patterns)"""
    drawn = patterns.site_patterns[
        draw_resamples(patterns.blocks[patterns.site_patterns], count, rng)
    ]
    return np.array([np.bincount(each, minlength=patterns.n_patterns) for each in drawn], float)


def _interchanges(estimate: Estimate, split: int) -> Iterator[dict[int, Floats]]:
    """The lengths by split of the two trees that are one NNI away across this branch."""
    directions, lengths = Directions(estimate.tree), estimate.lengths_by_split()
    up, everyone = 2 * estimate.splits.index(split), (1 << estimate.tree.n_taxa) - 1
    length = lengths.pop(split)
    for other in directions.feeders[up ^ 1]:
        tips = directions.behind[directions.feeders[up, 0]] | directions.behind[other]
        yield lengths | {split_of(tips, everyone): length}
