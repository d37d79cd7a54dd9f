"""Query results as frames."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import sqlalchemy as sa

from phylosweep_store.database import Store


def frame(store: Store, query: str, parameters: Mapping[str, Any] | None = None) -> pd.DataFrame:
    with store.reading() as connection:
        result = connection.execute(sa.text(query), parameters or {})
        return pd.DataFrame(result.all(), columns=list(result.keys()))
