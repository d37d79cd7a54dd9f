"""Discrete gamma rates: the means of equally likely categories (Yang 1994).

SciPy has the incomplete gamma function but not its derivative by the shape, and takes longer to
import than a small alignment takes to fit.
"""

import math
from functools import cache, lru_cache
from statistics import NormalDist

import numpy as np

from phylosweep_core.arrays import Floats

_NEARLY_NORMAL = 0.005
"""Below this variance an expansion about the normal distribution is good to 1e-10, and quicker."""

_SMALLEST_VARIANCE = 1e-12

_CORNISH_FISHER = (
    ((1,), 1),
    ((0, 1), 1),
    ((-1, 0, 1), 3),
    ((0, -7, 0, 1), 36),
    ((16, 0, -7, 0, -3), 810),
    ((0, -433, 0, 256, 0, 9), 38880),
    ((1472, 0, -923, 0, -243, 0, 12), 204120),
)
"""The quantile's term in each power of the standard deviation: a polynomial in z, and a divisor."""


@lru_cache(maxsize=64)
def gamma_rates(variance: float, n_categories: int) -> tuple[Floats, Floats]:
    """The category rates, and their derivatives by the variance, which is 1 / shape.

    Both are (categories,). The variance may be 0. The rates move as its square root there, so it is
    raised just enough for their derivatives to exist; the likelihood changes by about 1e-12 a site.
    """
    if n_categories == 1:
        return np.ones(1), np.zeros(1)
    if variance < _NEARLY_NORMAL:
        variance = max(variance, _SMALLEST_VARIANCE)
        halves = np.arange(len(_CORNISH_FISHER)) / 2
        powers, terms = variance**halves, _expansion(n_categories)
        return powers @ terms, (powers * halves / variance) @ terms
    shape = 1 / float(variance)
    cuts = [_mean_below(shape, *cut) for cut in _normal_cuts(n_categories)]
    below = np.array([(0, 0), *cuts, (1, 0)]).T
    rates, by_shape = n_categories * (below[:, 1:] - below[:, :-1])
    return rates, -shape * shape * by_shape


def _mean_below(a: float, share: float, z: float) -> tuple[float, float]:
    """P(a + 1, x) where P(a, x) = `share`, and its derivative by the shape a.

    P(a, x) = D (1 + T), with D = x^a exp(-x) / a! and T the sum of x^n / ((a + 1) ... (a + n)).
    Halley's method finds log x, from the larger of a lower bound and Wilson and Hilferty's guess.
    """
    log_factorial, log_share = math.lgamma(a + 1), math.log(share)
    log_x = (log_share + log_factorial) / a
    if (root := 1 - 1 / (9 * a) + z / (3 * math.sqrt(a))) > 0:
        log_x = max(log_x, math.log(a * root**3))
    for _ in range(50):
        x = math.exp(log_x)
        tail, tail_by_shape = _series(a, x)
        log_lead, slope = a * log_x - x - log_factorial, a / (1 + tail)
        step = (log_share - log_lead - math.log1p(tail)) / slope
        if not abs(step) > 1e-7:
            break
        log_x += step / max(1 + step * (a - x - slope) / 2, 0.5)
    lead, nudge = math.exp(log_lead), 3e-5 * (a + 1)
    lead_by_shape = log_x - (math.lgamma(a + 1 + nudge) - math.lgamma(a + 1 - nudge)) / (2 * nudge)
    by_shape = tail * lead_by_shape + tail_by_shape
    return lead * (tail + x * step), lead * (by_shape - x / a * (by_shape + lead_by_shape))


def _series(a: float, x: float) -> tuple[float, float]:
    """T and its derivative by a."""
    term, total, harmonic, by_shape = 1.0, 0.0, 0.0, 0.0
    while term > 1e-15 * total:
        a += 1.0
        term *= x / a
        total += term
        harmonic += 1.0 / a
        by_shape -= term * harmonic
    return total, by_shape


@cache
def _normal_cuts(n_categories: int) -> list[tuple[float, float]]:
    """The share below each boundary between categories, and its standard normal quantile."""
    shares = [cut / n_categories for cut in range(1, n_categories)]
    return [(share, NormalDist().inv_cdf(share)) for share in shares]


@cache
def _expansion(n_categories: int) -> Floats:
    """(terms, categories): the mean of each Cornish-Fisher term within each category."""
    z = np.array([-40, *(z for _, z in _normal_cuts(n_categories)), 40])
    density = n_categories * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    moments = [np.ones(n_categories), -np.diff(density)]
    for power in range(2, len(_CORNISH_FISHER)):
        moments.append((power - 1) * moments[-2] - np.diff(z ** (power - 1) * density))
    return np.array([np.dot(each, moments[: len(each)]) / by for each, by in _CORNISH_FISHER])
