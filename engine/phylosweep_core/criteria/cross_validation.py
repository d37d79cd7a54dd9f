"""k-fold cross-validation, with and without a correction for its smaller training sets."""

from collections.abc import Callable

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats, Indices

Refit = Callable[[Floats], Floats]
"""From pattern weights to each pattern's log-likelihood under the fit to those weights."""


def draw_folds(site_blocks: Indices, n_folds: int, rng: np.random.Generator) -> Indices:
    """(sites,): each site's fold. Every block is spread evenly over the folds."""
    folds = np.empty_like(site_blocks)
    folds[np.lexsort((rng.random(len(folds)), site_blocks))] = np.arange(len(folds)) % n_folds
    return folds


def cross_validation(
    patterns: SitePatterns, log_likelihood: float, refit: Refit, folds: Indices
) -> tuple[float, float]:
    """The plain and the corrected score, on the scale of AIC.

    The plain one sums each fold's log-likelihood under the fit to the other folds. The correction
    adds back how much worse those fits are than the full one on all the data.
    """
    held_out = shortfall = 0.0
    for fold in np.unique(folds):
        weights = np.bincount(patterns.site_patterns[folds == fold], minlength=patterns.n_patterns)
        logs = refit(patterns.weights - weights)
        held_out += float(weights @ logs)
        shortfall += float(weights.sum() / len(folds) * (log_likelihood - patterns.weights @ logs))
    return -2 * held_out, -2 * (held_out + shortfall)
