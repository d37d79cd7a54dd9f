"""Filters on factors, as a Python caller writes them."""

from collections.abc import Iterable, Mapping
from typing import TypeGuard

from phylosweep.study.design import level_label


def as_levels(only: Mapping[str, object] | None) -> dict[str, list[str]]:
    """Levels are text in the store, but a Python caller may write numbers."""
    return {
        factor: [level_label(each) for each in (value if _is_several(value) else [value])]
        for factor, value in (only or {}).items()
    }


def _is_several(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, Iterable) and not isinstance(value, str)
