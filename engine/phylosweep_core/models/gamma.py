"""Discrete gamma rates: the means of equally likely categories (Yang 1994)."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import gammainc, gammaincinv, ndtri

from phylosweep_core.arrays import Floats

_NEARLY_NORMAL = 1e-5
"""Below this variance the incomplete gamma function loses digits and a series takes over."""

_SMALLEST_VARIANCE = 1e-12


@lru_cache(maxsize=64)
def gamma_rates(variance: float, n_categories: int) -> tuple[Floats, Floats]:
    """The category rates, and their derivatives by the variance, which is 1 / shape.

    Both are (categories,). The variance may be 0. The rates move as its square root there, so it is
    raised just enough for their derivatives to exist; the likelihood changes by about 1e-12 a site.
    """
    if n_categories == 1:
        return np.ones(1), np.zeros(1)
    cuts = np.arange(n_categories + 1) / n_categories
    if variance < _NEARLY_NORMAL:
        return _nearly_normal_rates(max(variance, _SMALLEST_VARIANCE), cuts)
    step = 1e-4 * variance
    shapes = 1 / np.array([[variance], [variance + step], [variance - step]])
    below = gammainc(shapes + 1, gammaincinv(shapes, cuts))
    rates, higher, lower = n_categories * (below[:, 1:] - below[:, :-1])
    return rates, (higher - lower) / (2 * step)


def _nearly_normal_rates(variance: float, cuts: Floats) -> tuple[Floats, Floats]:
    """Category means of the Cornish-Fisher quantile 1 + s z + s^2 (z^2 - 1) / 3."""
    z = ndtri(cuts).clip(-40, 40)
    density = (len(cuts) - 1) * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    first, second = -np.diff(density), -np.diff(z * density) / 3
    spread = math.sqrt(variance)
    return 1 + spread * first + variance * second, first / (2 * spread) + second
