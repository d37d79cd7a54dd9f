"""Datasets that are the user's alignments."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from phylosweep.formats.alignments import parse_alignment
from phylosweep.formats.files import in_folder, read_bytes
from phylosweep.keys import content_key
from phylosweep.sources.dataset import Dataset, Recipe, Unavailable, Wanted, everything
from phylosweep.sources.listing import alignment_files
from phylosweep.sources.locus import Locus, by_name
from phylosweep_core.errors import PhylosweepError, quoted_list
from phylosweep_store.records import InputRecord, checksum


@dataclass(frozen=True)
class FileSettings:
    """`[data]` with `source = "files"`."""

    files: str | tuple[str, ...]
    alphabet: Literal["dna", "protein"] | None = None
    partitions: str | None = None
    """A file whose blocks of sites are the loci of the one alignment."""

    def resolve(self, folder: Path) -> "FileSource":
        paths = alignment_files([self.files] if isinstance(self.files, str) else self.files, folder)
        if self.partitions is None:
            return FileSource(
                by_name([Locus(each, self.alphabet) for each in paths]), self.alphabet
            )
        if len(paths) > 1:
            raise PhylosweepError(
                f"A partition file divides one matrix, but there are {len(paths):,} alignments: "
                f"{quoted_list(each.name for each in paths)}. Name one."
            )
        from phylosweep.sources.supermatrix import loci_of

        partitions = in_folder(folder, self.partitions)
        return FileSource(by_name(loci_of(paths[0], partitions, self.alphabet)), self.alphabet)


@dataclass(frozen=True)
class FileRecipe:
    name: str
    locus: Locus
    checksum: str
    content: bytes | None = field(default=None, repr=False)
    replicate: int = 1
    true_model: None = None

    @property
    def key(self) -> str:
        return content_key("file", self.checksum, self.locus.alphabet)

    def packed(self) -> "FileRecipe":
        return replace(self, content=self.locus.content())

    def load(self) -> Dataset:
        locus = self.locus
        content = (locus.cut or read_bytes(locus.path)) if self.content is None else self.content
        if checksum(content) != self.checksum:
            raise PhylosweepError(f"{locus.path} changed during the run. Run the command again.")
        alignment = parse_alignment(content, locus.label, locus.alphabet)
        provenance = {
            "key": self.key,
            "source": {"source": "files", "alphabet": locus.alphabet},
            "replicate": self.replicate,
            "input": InputRecord.of(content),
        }
        return Dataset(locus.label, alignment.sorted_by_taxon(), provenance)


@dataclass(frozen=True)
class FileSource:
    loci: Mapping[str, Locus]
    """By dataset name."""
    alphabet: str | None
    n_blocks: int = 1
    is_simulated: bool = False

    @property
    def key(self) -> str:
        return content_key("files", self.alphabet)

    @cached_property
    def files(self) -> dict[str, str]:
        return {name: locus.checksum for name, locus in self.loci.items()}

    @cached_property
    def bulk(self) -> float:
        return 1 + sum(locus.size for locus in self.loci.values()) / len(self.loci)

    def n_datasets(self, replicates: int) -> int:
        return len(self.loci)

    def recipes(self, replicates: int, wanted: Wanted = everything) -> Iterator[Recipe]:
        """A locus is its own only replicate. They are in order of size class, the largest first."""
        for name, locus in sorted(self.loci.items(), key=lambda each: -_size_class(each[1])):
            if wanted(name, 1):
                recipe = FileRecipe(name, locus, locus.checksum)
                yield Unavailable(name, 1, recipe.key, locus.fault) if locus.fault else recipe


def _size_class(locus: Locus) -> int:
    return (locus.size // 10_000).bit_length()
