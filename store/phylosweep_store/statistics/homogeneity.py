"""Pearson's chi-square test that groups divide alike among categories."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import pandas as pd
from scipy import stats

from phylosweep_core.errors import PhylosweepError


class ChiSquare(NamedTuple):
    """NaN, with no degrees of freedom, where fewer than two groups have counts to compare."""

    n: int
    statistic: float
    df: int
    p_value: float
    smallest_expected: float
    """Below about 5, the P value is rough."""


@dataclass(frozen=True, eq=False)
class Homogeneity:
    counts: pd.DataFrame
    overall: ChiSquare
    pairs: pd.DataFrame
    """`group_a`, `group_b`, the fields of `ChiSquare`, and Bonferroni's `adjusted_p_value` and
    `significant`."""


def homogeneity(counts: pd.DataFrame, alpha: float = 0.05) -> Homogeneity:
    """`counts` has a row for each group and a column for each category."""
    if len(counts) < 2:
        raise PhylosweepError("The homogeneity test needs at least two criteria with results.")
    pairs = pd.DataFrame(
        [(a, b, *_chi_square(counts.loc[[a, b]])) for a, b in combinations(counts.index, 2)],
        columns=["group_a", "group_b", *ChiSquare._fields],
    )
    pairs["adjusted_p_value"] = (pairs["p_value"] * len(pairs)).clip(upper=1)
    pairs["significant"] = pairs["adjusted_p_value"] < alpha
    return Homogeneity(counts, _chi_square(counts), pairs)


def _chi_square(counts: pd.DataFrame) -> ChiSquare:
    """Empty groups and categories are left out, and take their degrees of freedom with them."""
    observed = counts.to_numpy(float)
    observed = observed[observed.any(axis=1)][:, observed.any(axis=0)]
    n = int(observed.sum())
    if len(observed) < 2:
        return ChiSquare(n, math.nan, 0, math.nan, math.nan)
    statistic, p_value, df, expected = stats.chi2_contingency(observed, correction=False)
    return ChiSquare(n, float(statistic), int(df), float(p_value), float(expected.min()))
