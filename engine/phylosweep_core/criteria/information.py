"""Information criteria. Each gives one score for each fit, (fits,), and lower is better.

K counts the branch lengths, and n is the number of sites. A fit whose log-likelihood is not finite
scores NaN.
"""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from phylosweep_core.arrays import Floats


class Fitted(Protocol):
    @property
    def log_likelihood(self) -> float: ...

    @property
    def n_parameters(self) -> int: ...


def aic(fits: Sequence[Fitted]) -> Floats:
    """Akaike's criterion: -2 ln L + 2 K."""
    return _deviances(fits) + 2 * _n_parameters(fits)


def aicc(fits: Sequence[Fitted], n_sites: int) -> Floats:
    """AIC corrected for small samples: AIC + 2 K (K + 1) / (n - K - 1), or NaN if n <= K + 1."""
    k = _n_parameters(fits)
    spare_sites = np.where(n_sites > k + 1, n_sites - k - 1, np.nan)
    return _deviances(fits) + 2 * k + 2 * k * (k + 1) / spare_sites


def bic(fits: Sequence[Fitted], n_sites: int) -> Floats:
    """The Bayesian information criterion: -2 ln L + K ln n."""
    return _deviances(fits) + math.log(n_sites) * _n_parameters(fits)


def information_weights(scores: Floats) -> Floats:
    """(fits,): exp(-score / 2), scaled to sum to 1. The scores must all be finite."""
    weights: Floats = np.exp((scores.min() - scores) / 2)
    weights /= weights.sum()
    return weights


def _deviances(fits: Sequence[Fitted]) -> Floats:
    log_likelihoods = np.array([fit.log_likelihood for fit in fits], dtype=float)
    return np.where(np.isfinite(log_likelihoods), -2 * log_likelihoods, np.nan)


def _n_parameters(fits: Sequence[Fitted]) -> Floats:
    return np.array([fit.n_parameters for fit in fits], dtype=float)
