"""Fetching rows for any number of keys."""

from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa

_KEYS_PER_QUERY = 500


def rows_by_key(
    connection: sa.Connection, query: sa.Executable, keys: Iterable[Any]
) -> Iterator[Any]:
    """Run a query with the parameter `keys` in batches, as databases limit a statement's values."""
    keys = list(keys)
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        yield from connection.execute(query, {"keys": keys[start : start + _KEYS_PER_QUERY]}).all()
