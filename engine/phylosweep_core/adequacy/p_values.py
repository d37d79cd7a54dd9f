"""Monte Carlo P values, which count the data as one more sample and so are never 0."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phylosweep_core.arrays import Floats

_TIE = 1e-7


class PValue(NamedTuple):
    value: float
    mcse: float


def p_values(values: Floats, two_sided: bool = False) -> Floats:
    """For each value, the share that are as high or higher, itself and ties included.

    If `two_sided`, it is twice the smaller of its two tails.
    """
    ordered = np.sort(values)
    counts = len(values) - ordered.searchsorted(values - _TIE)
    if two_sided:
        counts = 2 * np.minimum(counts, ordered.searchsorted(values + _TIE, side="right"))
    return np.minimum(counts / len(values), 1)


def p_value(values: Floats, two_sided: bool = False) -> PValue:
    """That of the first value among the rest, with its binomial standard error."""
    p = float(p_values(values, two_sided)[0])
    return PValue(p, math.sqrt(p * (1 + two_sided - p) / (len(values) - 1)))


def extremes(values: Floats, two_sided: Sequence[bool]) -> tuple[Floats, Floats]:
    """Each row's least P value in any one tail of a column, and a rank that rises as that falls.

    None is doubled, or with few samples no two-sided column could ever give the least. Every tail
    has a row at its very end, so ties are common. The farther out comes first.
    """
    tails = [*values.T, *-values.T[np.array(two_sided)]]
    least = np.min([*map(p_values, tails)], axis=0)
    z = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-3)
    farthest = np.where(two_sided, abs(z), z).max(axis=1)
    return least, np.arctan(farthest) / 4 - least * len(values)
