"""One alignment of the user's: a file, or a block of a matrix."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from phylosweep.formats.files import read_bytes
from phylosweep.keys import content_key
from phylosweep_core.errors import PhylosweepError
from phylosweep_store.records import checksum


@dataclass(frozen=True)
class Locus:
    path: Path
    alphabet: str | None
    block: str | None = None
    cut: bytes | None = field(default=None, repr=False)
    """A block's own sites as FASTA, which stand in for a file on the workers and in the store."""
    fault: str | None = None
    """Why a block could not be cut."""

    @property
    def label(self) -> str:
        """How messages refer to it."""
        return str(self.path) if self.block is None else f'{self.path}, block "{self.block}"'

    @cached_property
    def checksum(self) -> str:
        return checksum(self.content() or b"")

    @cached_property
    def size(self) -> int:
        """In bytes."""
        try:
            return self.path.stat().st_size if self.block is None else len(self.cut or b"")
        except OSError:
            return 0

    @cached_property
    def names(self) -> tuple[str, ...]:
        """What it could be called: its own name, and then with ever more folders before it."""
        path = Path(os.path.abspath(self.path))  # noqa: PTH100 (links are not to be followed)
        parts = [*map(as_text, path.parts), *filter(None, [self.block])]
        return tuple("/".join(parts[-depth:]) for depth in range(1, len(parts) + 1))

    @property
    def place(self) -> str:
        """Identifies where it is, without giving away the path to those who get the store."""
        return content_key(self.names[-1])[:16]

    def content(self) -> bytes | None:
        """None if it cannot be read, which must fail its own task and not the whole sweep."""
        try:
            return read_bytes(self.path) if self.block is None else self.cut
        except PhylosweepError:
            return None


def by_name(loci: Sequence[Locus]) -> dict[str, Locus]:
    """Each by the shortest of its names that tells it from the others."""
    depths = [0] * len(loci)
    while True:
        names = [locus.names[depth] for locus, depth in zip(loci, depths, strict=True)]
        counts = Counter(names)
        if len(counts) == len(names):
            return dict(zip(names, loci, strict=True))
        depths = [depth + (counts[name] > 1) for name, depth in zip(names, depths, strict=True)]


def as_text(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
