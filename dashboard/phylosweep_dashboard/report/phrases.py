"""Lists and settings in words."""

import json
from collections.abc import Iterable

MOST_LISTED = 6


def listed(words: Iterable[object], last: str = "and") -> str:
    *others, final = distinct = list(dict.fromkeys(map(str, words))) or [""]
    if len(distinct) > MOST_LISTED + 1:
        others, final = distinct[:MOST_LISTED], f"{len(distinct) - MOST_LISTED:,} others"
    return f"{', '.join(others)} {last} {final}" if others else final


def options(written: str) -> str:
    said = " with ".join(
        f"{name} = {', '.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in json.loads(written).items()
    )
    return said or "the defaults"
