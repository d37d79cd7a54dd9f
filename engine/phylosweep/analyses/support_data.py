"""What of a dataset can bear support, and the reason if none of it can."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

from phylosweep.sources.dataset import Dataset
from phylosweep_core.errors import PhylosweepError, quoted_list
from phylosweep_core.parsimony.informative import n_informative_sites

MAX_TAXA = 2000


@dataclass(frozen=True, eq=False)
class Usable:
    dataset: Dataset
    """Without the sequences that hold only gaps, which would wander and dilute every split."""
    absent: tuple[str, ...]
    identical: tuple[int, ...]
    """A bit mask for each set of two or more identical sequences."""

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        alignment, label = dataset.alignment, dataset.label
        if alignment.n_taxa > MAX_TAXA:
            raise PhylosweepError(
                f"{label} has {alignment.n_taxa:,} sequences, and support takes up to "
                f"{MAX_TAXA:,}. Choose fewer."
            )
        absent = dataset.patterns.absent_taxa()
        names = tuple(alignment.taxa[row] for row in absent)
        dataset = dataset.without_absent()
        tips: defaultdict[bytes, int] = defaultdict(int)
        for tip, row in enumerate(dataset.alignment.codes):
            tips[row.tobytes()] |= 1 << tip
        if len(tips) < 4:
            raise PhylosweepError(
                f"There are fewer than four distinct sequences in {label}"
                f"{', besides those of gaps alone' * bool(absent)}, so no split can have support. "
                "Add taxa or sites."
            )
        if not n_informative_sites(dataset.patterns):
            raise PhylosweepError(
                f"There is no informative site in {label} (one with two states that each occur "
                "twice), so no split can have support. Add taxa or sites."
            )
        return cls(dataset, names, tuple(mask for mask in tips.values() if mask.bit_count() > 1))

    def parts_identical(self, split: int) -> bool:
        return any(split & mask not in (0, mask) for mask in self.identical)

    @property
    def notes(self) -> tuple[str, ...]:
        taxa, notes = self.dataset.alignment.taxa, []
        if self.absent:
            notes.append(f"Left out, for holding only gaps: {quoted_list(self.absent)}.")
        for mask in self.identical:
            names = quoted_list(name for tip, name in enumerate(taxa) if mask >> tip & 1)
            notes.append(f"Identical, so the data cannot tell them apart: {names}.")
        return tuple(notes)
