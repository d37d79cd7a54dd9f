"""What every data source provides."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np

from phylosweep_core.accuracy.clades import Reference
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.patterns import SitePatterns, site_patterns
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.fitting.composite_fit import Component
from phylosweep_core.models.model import Model
from phylosweep_core.trees.topology import on_taxa
from phylosweep_core.trees.tree import Tree
from phylosweep_store.records import DatasetRecord, FitSetRecord, checksum

Wanted = Callable[[str, int], bool]
"""Says of a dataset's name and replicate whether to make its recipe, which may be costly."""


def everything(name: str, replicate: int) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class Dataset:
    label: str
    """How messages refer to it."""
    alignment: Alignment
    """With its rows in order of name."""
    provenance: Mapping[str, Any]
    """The fields of its record that only the source knows."""
    true_tree: Tree | None = None
    true_blocks: Mapping[str, Component] = field(default_factory=dict)
    """What generated each run of sites, where that was a process of single sites."""
    reference_clades: Reference | None = None
    """Those of the complete matrix that it was drawn from, among its own taxa."""

    @cached_property
    def reference(self) -> Reference | None:
        """What its splits are scored against, with the tips numbered as in the alignment."""
        if self.reference_clades or not self.true_tree:
            return self.reference_clades
        return Reference.of_tree(on_taxa(self.true_tree, self.alignment.taxa))

    @cached_property
    def patterns(self) -> SitePatterns:
        return site_patterns(self.alignment)

    def without_absent(self) -> "Dataset":
        """Without the sequences that hold only gaps, which fit anywhere in a tree."""
        alignment, absent = self.alignment, self.patterns.absent_taxa()
        if not absent:
            return self
        taxa = tuple(name for row, name in enumerate(alignment.taxa) if row not in absent)
        codes = np.delete(alignment.codes, absent, axis=0)
        return replace(self, alignment=replace(alignment, taxa=taxa, codes=codes))

    @cached_property
    def record(self) -> DatasetRecord:
        alignment = self.alignment
        return DatasetRecord(
            checksum=checksum("\n".join([*alignment.taxa, *alignment.sequences()]).encode()),
            alphabet=alignment.alphabet.name,
            n_taxa=alignment.n_taxa,
            n_sites=alignment.n_sites,
            n_patterns=self.patterns.n_patterns,
            **self.provenance,
        )


class Recipe(Protocol):
    """All that a worker needs to make one dataset, with no access to the user's disk."""

    @property
    def name(self) -> str: ...

    @property
    def replicate(self) -> int: ...

    @property
    def key(self) -> str: ...

    @property
    def true_model(self) -> Model | None: ...

    def packed(self) -> "Recipe":
        """The recipe with any file's content in it. Until then it is cheap to make."""

    def load(self) -> Dataset: ...


@dataclass(frozen=True)
class Unavailable:
    """The recipe of a dataset that cannot be made, so that its tasks fail with the reason."""

    name: str
    replicate: int
    key: str
    reason: str
    true_model: None = None

    def packed(self) -> "Unavailable":
        return self

    def load(self) -> Dataset:
        raise PhylosweepError(self.reason)


class Source(Protocol):
    @property
    def key(self) -> str:
        """Identifies the settings, apart from the number of replicates and the list of files."""

    @property
    def files(self) -> Mapping[str, str]:
        """The checksum of each input file by dataset name, if each dataset is a file."""

    @property
    def alphabet(self) -> str | None:
        """None if it may differ among the datasets."""

    @property
    def n_blocks(self) -> int:
        """How many blocks were simulated; 1 for files."""

    @property
    def is_simulated(self) -> bool: ...

    @property
    def bulk(self) -> float:
        """Roughly how large a typical dataset is, as a first guide to its cost."""

    def n_datasets(self, replicates: int) -> int: ...

    def recipes(self, replicates: int, wanted: Wanted = everything) -> Iterator[Recipe]: ...


@runtime_checkable
class DependentSource(Source, Protocol):
    """Its datasets can be counted at once, but made only from the results on another dataset."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should be told of the results that it was given."""

    def given(
        self, results: Mapping[str, FitSetRecord], failures: Mapping[str, str]
    ) -> "DependentSource":
        """The source, ready to use. Both are by the name of the analysis."""
