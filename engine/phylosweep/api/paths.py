"""Arguments that take one path or several."""

import os
from collections.abc import Iterable

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def as_paths(paths: Paths) -> tuple[str, ...]:
    return tuple(os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths))
