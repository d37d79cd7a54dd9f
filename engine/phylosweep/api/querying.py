"""`sql`: the user's own query."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from phylosweep.api import QUERY_SECONDS
from phylosweep_store.console import run_query
from phylosweep_store.location import Location


def sql(
    query: str,
    parameters: Sequence[Any] | Mapping[str, Any] = (),
    *,
    db: Location = None,
    timeout: float = QUERY_SECONDS,
) -> pd.DataFrame:
    """Run one SELECT on the store, read-only. `parameters` fill its `?` or `:name` places."""
    result = run_query(db, query, parameters, timeout=timeout)
    return pd.DataFrame(result.rows, columns=list(result.columns))
