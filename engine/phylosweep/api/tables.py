"""The tables of results, as rows and as pandas frames."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def frame(rows: Sequence[Any], columns: Iterable[str]) -> "pd.DataFrame":
    """It has its columns even with no rows. Only here does a result import pandas."""
    import pandas as pd

    return pd.DataFrame(rows, columns=list(columns))


def share(count: int, n: int) -> tuple[float, float]:
    """With its binomial standard error."""
    return count / n, math.sqrt(count * (n - count) / n**3)
