"""Datasets that are alignment files."""

import glob
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from phylosweep.formats.alignments import parse_alignment
from phylosweep.formats.files import read_bytes
from phylosweep.keys import content_key
from phylosweep.sources.dataset import Dataset, Wanted, everything
from phylosweep_core.errors import PhylosweepError
from phylosweep_store.records import InputRecord, checksum


@dataclass(frozen=True)
class FileSettings:
    """`[data]` with `source = "files"`."""

    files: str | tuple[str, ...]
    alphabet: Literal["dna", "protein"] | None = None
    partitions: str | None = None
    """A file whose blocks of sites are the loci of the one alignment."""

    def resolve(self, folder: Path) -> "FileSource":
        patterns = [self.files] if isinstance(self.files, str) else self.files
        paths = _distinct(path for pattern in patterns for path in _matches(pattern, folder))
        if not paths:
            raise PhylosweepError("No files are listed. Name at least one alignment.")
        return FileSource(dict(zip(_names(paths), paths, strict=True)), self.alphabet)


@dataclass(frozen=True)
class FileRecipe:
    name: str
    path: Path
    checksum: str
    alphabet: str | None
    content: bytes | None = field(default=None, repr=False)
    replicate: int = 1
    true_model: None = None

    @property
    def key(self) -> str:
        return content_key("file", self.checksum, self.alphabet)

    def packed(self) -> "FileRecipe":
        return replace(self, content=_readable_content(self.path))

    def load(self) -> Dataset:
        content = read_bytes(self.path) if self.content is None else self.content
        if checksum(content) != self.checksum:
            raise PhylosweepError(f"{self.path} changed during the run. Run the command again.")
        alignment = parse_alignment(content, str(self.path), self.alphabet)
        provenance = {
            "key": self.key,
            "source": {"source": "files", "alphabet": self.alphabet},
            "replicate": self.replicate,
            "input": InputRecord.of(content),
        }
        return Dataset(str(self.path), alignment.sorted_by_taxon(), provenance)


@dataclass(frozen=True)
class FileSource:
    paths: Mapping[str, Path]
    """By dataset name."""
    alphabet: str | None
    n_blocks: int = 1
    is_simulated: bool = False

    @property
    def key(self) -> str:
        return content_key("files", self.alphabet)

    @cached_property
    def files(self) -> dict[str, str]:
        return {name: checksum(_readable_content(path) or b"") for name, path in self.paths.items()}

    @cached_property
    def bulk(self) -> float:
        return 1 + sum(map(_size, self.paths.values())) / len(self.paths)

    def named_from(self, folder: Path) -> "FileSource":
        """With each file that lies within `folder` named by its path from there."""
        inside = {name: os.path.relpath(path, folder) for name, path in self.paths.items()}
        names = [name if path.startswith("..") else _as_text(path) for name, path in inside.items()]
        if len(set(names)) < len(names):
            return self
        return replace(self, paths=dict(zip(names, self.paths.values(), strict=True)))

    def n_datasets(self, replicates: int) -> int:
        return len(self.paths)

    def recipes(self, replicates: int, wanted: Wanted = everything) -> Iterator[FileRecipe]:
        """A file is its own only replicate. They are in order of size class, the largest first."""
        for name, path in sorted(self.paths.items(), key=lambda each: -_size_class(each[1])):
            if wanted(name, 1):
                yield FileRecipe(name, path, self.files[name], self.alphabet)


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _size_class(path: Path) -> int:
    return (_size(path) // 10_000).bit_length()


def _readable_content(path: Path) -> bytes | None:
    """A file that cannot be read must fail its own task, and not the whole sweep."""
    try:
        return read_bytes(path)
    except PhylosweepError:
        return None


def _matches(pattern: str, folder: Path) -> list[Path]:
    """A file, every file in a folder, or those that fit a glob; hidden files only by name."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 (pathlib raises on "~odd.fasta")
    path = folder / pattern
    if os.path.isdir(path):  # noqa: PTH112 (pathlib raises on a name that is too long)
        pattern = glob.escape(pattern) + "/*"
    elif os.path.isfile(path):  # noqa: PTH113
        return [path]
    elif os.path.exists(path):  # noqa: PTH110
        raise PhylosweepError(f"{path} is a pipe or a device. Save the alignment to a file first.")
    found = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    if files := [folder / each for each in found if (folder / each).is_file()]:
        return files
    raise PhylosweepError(f"{path}: no such file, or no file in that folder. Check the path.")


def _as_text(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _distinct(paths: Iterable[Path]) -> list[Path]:
    return list({os.path.abspath(path): path for path in paths}.values())  # noqa: PTH100


def _names(paths: list[Path]) -> list[str]:
    """Each file's name, led by as many folders as it takes to tell it from the others."""
    parts = [Path(os.path.abspath(path)).parts for path in paths]  # noqa: PTH100
    depths = [1] * len(paths)
    while True:
        names = ["/".join(each[-depth:]) for each, depth in zip(parts, depths, strict=True)]
        counts = Counter(names)
        if len(counts) == len(names):
            return [*map(_as_text, names)]
        depths = [depth + (counts[name] > 1) for name, depth in zip(names, depths, strict=True)]
