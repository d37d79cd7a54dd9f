"""A simulation from a fit and its data's gaps, held in full so that it needs no other store."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge

from phylosweep.formats.matrices import parse_matrix
from phylosweep.keys import content_key
from phylosweep.references import given_tree, matrix_keys
from phylosweep.sources.simulation import SimulatedBlock, Simulation
from phylosweep.sources.simulation_settings import MAX_CELLS
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.arrays import Mask
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.models.matrix import Matrix
from phylosweep_core.models.strings import parse_model
from phylosweep_core.simulation.gaps import stretched, with_gaps
from phylosweep_core.trees.tree import Tree


@dataclass(frozen=True)
class FittedPart:
    """A block, a class or a whole plain model, as JSON values."""

    name: str
    model: str
    """With every value fixed."""
    tree: str
    n_sites: int
    gaps: str
    """Its (taxa, sites) mask, as `packed` gives it."""


def packed(gaps: Mask) -> str:
    return base64.b64encode(zlib.compress(np.packbits(gaps).tobytes())).decode()


def _unpacked(part: FittedPart, n_taxa: int) -> Mask:
    bits = np.frombuffer(zlib.decompress(base64.b64decode(part.gaps)), np.uint8)
    return np.unpackbits(bits, count=n_taxa * part.n_sites).reshape(n_taxa, -1).astype(bool)


def apportioned(n_sites: int, weights: Sequence[float]) -> list[int]:
    ends = np.rint(np.cumsum(weights) * (n_sites / sum(weights))).astype(int)
    return [*map(int, np.diff(ends, prepend=0))]


def parsed_matrices(texts: Sequence[tuple[str, str]]) -> dict[str, Matrix]:
    return {name: parse_matrix(text, name, name) for name, text in texts}


@dataclass(frozen=True, eq=False)
class FittedSimulation(Simulation):
    masked: tuple[FittedPart, ...] = ()
    """The parts, unless there are to be no gaps."""

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The gaps count by their bits, since zlib's output may differ between versions."""
        masks = [_unpacked(part, self._n_taxa) for part in self.masked]
        bits = [np.packbits(mask).tobytes().hex() for mask in masks]
        gaps = {"gaps": content_key(bits)} if any(mask.any() for mask in masks) else {}
        return {**super().settings, "source": "fitted", **gaps}

    def run(self, seed: int, replicate: int) -> tuple[Alignment, list[Tree]]:
        alignment, trees = super().run(seed, replicate)
        pairs = zip(self.masked, self.blocks.values(), strict=False)
        masks = [stretched(_unpacked(part, self._n_taxa), block.sites) for part, block in pairs]
        return (with_gaps(alignment, np.hstack(masks)) if masks else alignment), trees

    @property
    def _n_taxa(self) -> int:
        assert isinstance(self.tree, Tree)
        return self.tree.n_taxa


@dataclass(frozen=True)
class FittedData:
    """What `source = "fitted"` comes to once its store has been read."""

    parts: tuple[FittedPart, ...]
    matrix_texts: tuple[tuple[str, str], ...]
    """The name and file of each of the user's matrices."""
    sites: Annotated[int, Ge(1)] | None = None
    gaps: bool = True
    stream: str | None = None

    def resolve(self, folder: Path) -> FittedSimulation:
        matrices, own = parsed_matrices(self.matrix_texts), [part.n_sites for part in self.parts]
        trees = [given_tree(part.tree, folder, (), needs_lengths=True) for part in self.parts]
        n_sites, most = self.sites or sum(own), MAX_CELLS // trees[0].n_taxa
        if n_sites > most or not all(sizes := apportioned(n_sites, own)):
            least = -(-sum(own) // min(own))
            raise PhylosweepError(
                f"Cannot simulate {n_sites:,} sites from this fit. Ask for {least:,} to {most:,}."
            )
        blocks = {
            part.name: SimulatedBlock(parse_model(part.model, matrices=matrices), size, tree)
            for part, size, tree in zip(self.parts, sizes, trees, strict=True)
        }
        return FittedSimulation(
            blocks=blocks,
            tree=trees[0],
            omega=None,
            shared_tree=False,
            stream=self.stream,
            matrix_keys=matrix_keys((block.model for block in blocks.values()), matrices),
            masked=self.parts if self.gaps else (),
        )
