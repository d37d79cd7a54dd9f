"""Randomised-block analysis of variance, with Fisher's least significant difference (LSD)."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from phylosweep_core.errors import PhylosweepError

_ROUNDING = 1e-20
"""Sums of squares below this, relative to that of the values, are rounding error."""


@dataclass(frozen=True, eq=False)
class Anova:
    table: pd.DataFrame
    """`source` (treatments, blocks, residual), `df`, `sum_of_squares`, `f`, `p_value`."""
    means: pd.DataFrame
    """`treatment`, `n_blocks`, `mean`, `standard_error`."""
    lsd: pd.DataFrame
    """`treatment_a`, `treatment_b`, `difference`, `standard_error`, `least_significant`,
    `p_value`, `significant`. The P values are not corrected for the number of pairs."""
    omitted: tuple[str, ...]
    """Treatments with no value at all, and then blocks that lack a value."""


def randomised_block_anova(values: pd.DataFrame, alpha: float = 0.05) -> Anova:
    """`values` has a row for each block and a column for each treatment."""
    defined = values.dropna(axis="columns", how="all")
    complete = defined.dropna()
    n_blocks, n_treatments = complete.shape
    if n_blocks < 2 or n_treatments < 2:
        raise PhylosweepError(
            "The analysis of variance needs at least two conditions and two criteria (or pairs) "
            f"with results; there are {n_blocks} and {n_treatments}."
        )
    table = _table(complete)
    residual = table.iloc[-1]
    error = math.sqrt(residual["sum_of_squares"] / residual["df"] / n_blocks)
    means = pd.DataFrame(
        {
            "treatment": complete.columns,
            "n_blocks": n_blocks,
            "mean": complete.mean().to_numpy(),
            "standard_error": error,
        }
    )
    omitted = [
        *values.columns.difference(defined.columns),
        *values.index.difference(complete.index),
    ]
    lsd = _lsd(complete, math.sqrt(2) * error, residual["df"], alpha)
    return Anova(table, means, lsd, tuple(omitted))


def _table(values: pd.DataFrame) -> pd.DataFrame:
    y = values.to_numpy(float)
    n_blocks, n_treatments = y.shape
    treatments, blocks = y.mean(axis=0) - y.mean(), y.mean(axis=1, keepdims=True) - y.mean()
    residuals = y - y.mean() - treatments - blocks
    squares = np.array(
        [n_blocks * (treatments**2).sum(), n_treatments * (blocks**2).sum(), (residuals**2).sum()]
    )
    squares[squares < _ROUNDING * (y**2).sum()] = 0
    df = np.array([n_treatments - 1, n_blocks - 1, (n_treatments - 1) * (n_blocks - 1)])
    with np.errstate(divide="ignore", invalid="ignore"):
        f = np.append(squares[:2] / df[:2] / (squares[2] / df[2]), np.nan)
    return pd.DataFrame(
        {
            "source": ["treatments", "blocks", "residual"],
            "df": df,
            "sum_of_squares": squares,
            "f": f,
            "p_value": stats.f.sf(f, df, df[2]),
        }
    )


def _lsd(values: pd.DataFrame, error: float, df: int, alpha: float) -> pd.DataFrame:
    pairs = list(combinations(values.columns, 2))
    difference = np.array([(values[a] - values[b]).mean() for a, b in pairs])
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = 2 * stats.t.sf(np.abs(difference) / error, df)
    return pd.DataFrame(pairs, columns=["treatment_a", "treatment_b"]).assign(
        difference=difference,
        standard_error=error,
        least_significant=float(stats.t.isf(alpha / 2, df)) * error,
        p_value=p_value,
        significant=p_value < alpha,
    )
