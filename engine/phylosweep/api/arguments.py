"""Arguments as Python callers give them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, get_args, get_origin

from phylosweep.formats.writing import format_alignment
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.errors import PhylosweepError, suggestion
from phylosweep_store.records import checksum

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Alignments = Paths | Alignment | Iterable[Alignment]


def as_paths(paths: Paths) -> tuple[str, ...]:
    return tuple(os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths))


def as_path(path: str | os.PathLike[str] | None) -> str | None:
    return None if path is None else os.fspath(path)


def as_models(models: str | Iterable[str] | None) -> str | tuple[str, ...] | None:
    """Text is a set's name or a list, which the settings tell apart."""
    return models if models is None or isinstance(models, str) else tuple(models)


def as_criteria(criteria: str | Iterable[str] | None) -> tuple[str, ...] | None:
    return (criteria,) if isinstance(criteria, str) else tuple(criteria or ()) or None


@contextmanager
def as_files(alignments: Alignments) -> Iterator[tuple[str, ...]]:
    """Alignments in memory become files for a while, named by their content."""
    is_one = isinstance(alignments, str | os.PathLike | Alignment)
    items: Iterable[Any] = [alignments] if is_one else alignments  # type: ignore[assignment]
    with TemporaryDirectory() as folder:
        yield tuple(
            _written(a, folder) if isinstance(a, Alignment) else os.fspath(a) for a in items
        )


def require_choices(*settings: Any) -> None:
    """Each field of these dataclasses that takes one of a few words must hold one."""
    for each in settings:
        for field in fields(each):
            kinds, value = (field.type, *get_args(field.type)), getattr(each, field.name)
            words = [
                word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)
            ]
            if words and value is not None and value not in words:
                raise PhylosweepError(
                    f'{field.name} cannot be "{value}". {suggestion(str(value), words)}'
                )


def _written(alignment: Alignment, folder: str) -> str:
    content = format_alignment(alignment, "fasta").encode()
    path = Path(folder) / f"alignment-{checksum(content)[:8]}"
    path.write_bytes(content)
    return str(path)
