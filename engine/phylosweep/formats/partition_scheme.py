"""The blocks of a partition file, and how they divide an alignment."""

import logging
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Literal

import numpy as np

from phylosweep.formats.document import Document
from phylosweep.formats.site_ranges import SiteRange, compact_ranges, listed
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.arrays import Indices, Mask
from phylosweep_core.errors import PhylosweepError

_NO_BLOCK = -1


@dataclass(frozen=True)
class Block:
    name: str
    model: str | None
    """The model string, or None where the file gives none or only a data type."""
    line: int
    """Where the block's sites are given."""
    ranges: tuple[SiteRange, ...]
    """The block is their union."""


@dataclass(frozen=True)
class PartitionScheme:
    """Blocks of sites, numbered as in the alignment's file."""

    source: str
    blocks: tuple[Block, ...]
    format: Literal["raxml", "nexus"] = "raxml"
    partition: str | None = None
    """The name of the NEXUS partition that chose the blocks."""

    def settings(self) -> dict[str, Any]:
        """JSON values that identify the content, whatever the file's name, format and layout."""
        return {
            "blocks": [
                {"name": block.name, "ranges": list(map(str, block.ranges)), "model": block.model}
                for block in self.blocks
            ]
        }

    def on(self, alignment: Alignment) -> "PartitionScheme":
        """The scheme without the blocks that lie wholly in sites left out of mixed data."""
        return self.within(alignment.kept_sites)

    def within(self, kept: Mask | None) -> "PartitionScheme":
        """The same as `on`, for an alignment with these `kept_sites`."""
        if kept is None:
            return self
        dropped = [block for block in self.blocks if _is_dropped(block, kept)]
        for block in dropped:
            logging.getLogger("phylosweep").warning(
                '%s, line %d: block "%s" is left out, as none of its sites (%s) is read.',
                self.source,
                block.line,
                block.name,
                listed(list(block.ranges)),
            )
        blocks = tuple(block for block in self.blocks if block not in dropped)
        return replace(self, blocks=blocks) if dropped else self

    def site_blocks(self, alignment: Alignment, alignment_source: str) -> Indices:
        """(sites,): the position in `blocks` of each site's block, of which it must have just one.

        A block that `on` would leave out keeps its number, and has no sites.
        """
        kept = alignment.kept_sites
        if kept is None:
            kept = np.ones(alignment.n_sites, dtype=np.bool_)
        for block in self.blocks:
            self._check_reach(block, len(kept), alignment_source)
        owners = np.full(len(kept), _NO_BLOCK, dtype=np.intp)
        for number, block in enumerate(self.blocks):
            sites = _mask(block, len(kept)) & kept
            if (owners[sites] != _NO_BLOCK).any():
                raise self._overlap(block, sites, owners)
            owners[sites] = number
        if (missed := kept & (owners == _NO_BLOCK)).any():
            raise self._unassigned(missed, alignment, alignment_source)
        return owners[kept]

    def _check_reach(self, block: Block, n_sites: int, alignment_source: str) -> None:
        if outside := [part for each in block.ranges if (part := each.beyond(n_sites))]:
            raise self._error(
                block.line,
                f'block "{block.name}" runs past the {n_sites} sites of {alignment_source}, at '
                f"{listed(outside)}. Shorten it, or check that the two files belong together.",
            )

    def _overlap(self, block: Block, sites: Mask, owners: Indices) -> PhylosweepError:
        number = owners[sites & (owners != _NO_BLOCK)][0]
        other = self.blocks[number]
        remedy = "Give each site to one block"
        if self.format == "nexus" and self.partition is None:
            remedy += ', or choose among the charsets with "charpartition chosen = a: a, b: b;"'
        return self._error(
            block.line,
            f'block "{block.name}" overlaps "{other.name}" (line {other.line}) at '
            f"{_described(sites & (owners == number))}. {remedy}.",
        )

    def _unassigned(
        self, missed: Mask, alignment: Alignment, alignment_source: str
    ) -> PhylosweepError:
        taken = {block.name.casefold() for block in self.blocks}
        name = next(each for n in count() if (each := f"rest{n or ''}") not in taken)
        if self.format == "raxml":
            data_type = "DNA" if alignment.alphabet.name == "dna" else "PROT"
            addition = f"{data_type}, {name} = {listed(_ranges(missed))}"
        else:
            addition = f"charset {name} = {listed(_ranges(missed), ' ')};"
        also = f' and list it in the partition "{self.partition}"' if self.partition else ""
        numbering = (
            "" if alignment.kept_sites is None else " Sites count as in that file, mixed data too."
        )
        return self._error(
            None,
            f"no block holds {_described(missed)} of {alignment_source}.{numbering} "
            f"Extend a block, or add this line{also}:\n  {addition}",
        )

    def _error(self, line: int | None, message: str) -> PhylosweepError:
        return Document(self.source, "").error(line, message)


def _mask(block: Block, n_sites: int) -> Mask:
    mask = np.zeros(n_sites, dtype=np.bool_)
    for each in block.ranges:
        mask[each.columns(n_sites)] = True
    return mask


def _is_dropped(block: Block, kept: Mask) -> bool:
    # A block that runs past the end stays, so that `site_blocks` reports it.
    if any(each.beyond(len(kept)) for each in block.ranges):
        return False
    return not (_mask(block, len(kept)) & kept).any()


def _ranges(sites: Mask) -> list[SiteRange]:
    return compact_ranges((np.flatnonzero(sites) + 1).tolist())


def _described(sites: Mask) -> str:
    return f"{'site' if sites.sum() == 1 else 'sites'} {listed(_ranges(sites))}"
