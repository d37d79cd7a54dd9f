"""Site patterns: an alignment's distinct columns, each with a weight."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.alphabet import Alphabet
from phylosweep_core.arrays import Codes, Floats, Indices

MIN_FREQUENCY = 1e-4
"""The floor of a counted frequency, as in IQ-TREE 2."""


@dataclass(frozen=True, eq=False)
class SitePatterns:
    """To resample the sites, replace the weights."""

    taxa: tuple[str, ...]
    alphabet: Alphabet
    codes: Codes
    """(taxa, patterns)"""
    weights: Floats
    """(patterns,): how many sites show each pattern; need not be whole."""
    blocks: Indices
    """(patterns,): the partition block of each pattern, in ascending order."""
    site_patterns: Indices
    """(sites,): the pattern at each site of the alignment."""

    @property
    def n_patterns(self) -> int:
        return len(self.weights)

    @property
    def n_blocks(self) -> int:
        return int(self.blocks[-1]) + 1

    @cached_property
    def block_slices(self) -> list[slice]:
        cuts = self.blocks.searchsorted(np.arange(self.n_blocks + 1)).tolist()
        return [slice(low, high) for low, high in pairwise(cuts)]

    def absent_taxa(self) -> tuple[int, ...]:
        """The rows that hold only gaps."""
        return tuple(np.flatnonzero((self.codes == self.alphabet.missing).all(axis=1)).tolist())

    def block(self, block: int) -> "SitePatterns":
        """The patterns of one block, as those of an alignment of its sites alone."""
        own = self.block_slices[block]
        sites = self.site_patterns[self.blocks[self.site_patterns] == block]
        return replace(
            self,
            codes=self.codes[:, own],
            weights=self.weights[own],
            blocks=np.zeros(own.stop - own.start, dtype=np.intp),
            site_patterns=sites - own.start,
        )

    @cached_property
    def constant_states(self) -> Floats:
        """(patterns, states): 1 for each state that every taxon allows, otherwise 0."""
        bits = 1 << np.arange(self.alphabet.n_states, dtype=np.int32)
        code_bits = (self.alphabet.allowed_states @ bits).astype(np.int32)
        shared = np.bitwise_and.reduce(code_bits[self.codes], axis=0)
        return np.asarray(shared[:, None] & bits > 0, dtype=float)

    @cached_property
    def counted_frequencies(self) -> Floats:
        """State frequencies as IQ-TREE, PhyML and RAxML count them.

        Eight rounds share each ambiguous character, gaps included, among its states in proportion
        to the current estimate.
        """
        allowed = self.alphabet.allowed_states
        counts = sum(np.bincount(row, self.weights, len(allowed)) for row in self.codes)
        frequencies = np.full(self.alphabet.n_states, 1 / self.alphabet.n_states)
        for _ in range(8):
            shares = allowed * frequencies
            frequencies = counts / np.maximum(shares.sum(axis=1), 1e-300) @ shares
            frequencies /= frequencies.sum()
        frequencies = np.maximum(frequencies, MIN_FREQUENCY)
        frequencies[frequencies.argmax()] += 1 - frequencies.sum()
        return np.asarray(frequencies)


def site_patterns(alignment: Alignment, site_blocks: Indices | None = None) -> SitePatterns:
    """Collapse equal columns. Columns of different partition blocks are kept apart."""
    if site_blocks is None:
        site_blocks = np.zeros(alignment.n_sites, dtype=np.intp)
    # Each column becomes one string of bytes, led by its block so that blocks sort together.
    leading = site_blocks.astype(">u4").view(np.uint8).reshape(-1, 4)
    columns = np.ascontiguousarray(np.hstack([leading, alignment.codes.T]))
    _, first, inverse, counts = np.unique(
        columns.view(f"V{columns.shape[1]}").ravel(),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    return SitePatterns(
        alignment.taxa,
        alignment.alphabet,
        alignment.codes.take(first, axis=1),
        counts.astype(float),
        site_blocks[first],
        inverse,
    )
