"""The extended information criterion: AIC with its penalty estimated by the bootstrap."""

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats, Indices
from phylosweep_core.criteria.cross_validation import Refit


def eic(patterns: SitePatterns, fitted: Floats, refit: Refit, resamples: Indices) -> float:
    """-2 lnL + 2 x the mean of how much better a refit does on its resample than on the data.

    `fitted` is each pattern's log-likelihood under the full fit. The same difference under that fit
    has a mean of 0, and subtracting it removes most of the noise.
    """
    optimism = []
    for sites in resamples:
        weights = np.bincount(patterns.site_patterns[sites], minlength=patterns.n_patterns)
        optimism.append((weights - patterns.weights) @ (refit(weights.astype(float)) - fitted))
    return float(-2 * patterns.weights @ fitted + 2 * np.mean(optimism))
