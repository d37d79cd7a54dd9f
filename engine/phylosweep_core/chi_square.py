"""The chi-square tail, whose closed form spares a selection the import of SciPy."""

import math


def chi_square_tail(statistic: float, df: int) -> float:
    """The chance of exceeding `statistic`."""
    if statistic <= 0:
        return 1.0
    half = statistic / 2
    powers = (twice / 2 for twice in range(df % 2, df, 2))
    terms = (math.exp(each * math.log(half) - half - math.lgamma(each + 1)) for each in powers)
    return min(df % 2 * math.erfc(math.sqrt(half)) + sum(terms), 1.0)
