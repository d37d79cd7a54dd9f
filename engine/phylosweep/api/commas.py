"""Lists of names, as they are typed."""

from collections.abc import Iterable


def comma_separated(texts: Iterable[str] | None) -> list[str]:
    return [name.strip() for each in texts or () for name in each.split(",")]
