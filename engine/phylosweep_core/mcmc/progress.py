"""Where a sampling stands between rounds, and the same as plain arrays for a checkpoint."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, get_type_hints

import numpy as np
from numpy.typing import NDArray

from phylosweep_core.mcmc.chain import Lesson, Pace
from phylosweep_core.mcmc.record import Record
from phylosweep_core.mcmc.samples import Catalogue, Samples

Arrays = Mapping[str, NDArray[Any]]


@dataclass(eq=False)
class Progress:
    catalogue: Catalogue
    lesson: Lesson
    scouted: Samples
    """(samples,): from short chains on every peak, and from heated ones."""
    current: Samples
    """(runs,)"""
    kept: Samples
    """(runs, samples), since the last lesson."""
    pace: Pace
    """Since the last lesson."""
    burn_in_seconds: float
    has_long_trees: bool
    """Whether runs began among them, where the likelihood's peaks would teach the wrong lengths."""
    burn_in_steps: int = 0
    record: Record = field(default_factory=Record)
    n_rounds: int = 1
    n_lessons: int = 0
    cycle_sweeps: int = 2
    stride: int = 1
    """Of the sweeps since the last lesson, each one with a multiple of this number is kept."""
    checked_seconds: float = 0.0
    """Those of the `pace` when the diagnostics were last worked out."""
    finished: bool = False

    @property
    def seconds(self) -> float:
        return self.burn_in_seconds + self.pace.seconds


_GROUPS = Progress, Lesson, Samples, Pace


def as_arrays(value: Any, name: str = "progress") -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(value, _GROUPS):
        for part in get_type_hints(type(value)):
            yield from as_arrays(getattr(value, part), f"{name}.{part}")
    elif isinstance(value, Catalogue):
        yield name, np.array([f"{split:x}" for split in value], dtype=bytes)
    else:
        yield name, value.table() if isinstance(value, Record) else np.asarray(value)


def from_arrays(arrays: Arrays, kind: Any = Progress, name: str = "progress") -> Any:
    if kind in _GROUPS:
        parts = get_type_hints(kind).items()
        return kind(*(from_arrays(arrays, each, f"{name}.{part}") for part, each in parts))
    array = arrays[name]
    if kind is Catalogue:
        return Catalogue({int(text, 16): number for number, text in enumerate(array)})
    if kind is Record:
        return Record.of(array)
    return array if array.ndim else array.item()
