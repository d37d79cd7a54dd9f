"""How an analysis divides the sites into blocks."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from phylosweep.analyses.analysis import Context
from phylosweep.formats.files import in_folder
from phylosweep.formats.partitions import PartitionScheme, read_partitions
from phylosweep.keys import random_stream
from phylosweep.sources.dataset import Dataset
from phylosweep_core.arrays import Indices
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.simulation.mispartition import mispartition


class Blocks(NamedTuple):
    names: tuple[str, ...]
    site_blocks: Indices


@dataclass(frozen=True)
class Partitioning:
    scheme: PartitionScheme | None
    """None stands for the blocks that were simulated."""
    mispartitioned: float
    n_blocks: int
    seed: int

    @classmethod
    def of(cls, partitions: str | None, mispartitioned: float, context: Context) -> Self:
        if not 0 <= mispartitioned <= 1:
            raise PhylosweepError(
                f"mispartitioned is a fraction from 0 to 1, not {mispartitioned}."
            )
        if partitions not in (None, "true"):
            scheme = read_partitions(in_folder(context.folder, str(partitions)))
            return cls(scheme, mispartitioned, len(scheme.blocks), context.seed)
        if context.n_blocks < 2:
            raise PhylosweepError(
                "A partition model needs blocks. Give a partition file, or simulate in blocks."
            )
        return cls(None, mispartitioned, context.n_blocks, context.seed)

    @property
    def settings(self) -> dict[str, Any]:
        blocks = "true" if self.scheme is None else self.scheme.settings()
        return {"partitions": blocks, "mispartitioned": float(self.mispartitioned)}

    def blocks(self, dataset: Dataset) -> Blocks:
        alignment = dataset.alignment
        if self.scheme is None:
            names, sizes = tuple(dataset.true_blocks), dataset.true_blocks.values()
            site_blocks = np.repeat(np.arange(len(names)), [int(each.n_sites) for each in sizes])
        else:
            scheme = self.scheme.on(alignment)
            names = tuple(block.name for block in scheme.blocks)
            site_blocks = scheme.site_blocks(alignment, dataset.label)
        if self.mispartitioned:
            rng = random_stream("mispartition", dataset.record.checksum, self.seed)
            site_blocks = mispartition(site_blocks, self.mispartitioned, rng)
        has_data = alignment.codes != alignment.alphabet.missing
        for number, name in enumerate(names):
            if has_data[:, site_blocks == number].any(axis=1).sum() < 2:
                raise PhylosweepError(
                    f'In {dataset.label}, block "{name}" has data for fewer than two taxa. Merge '
                    "it with another block."
                )
        return Blocks(names, site_blocks)
