"""Partials in both directions along every branch, laid out to score many rearrangements at once.

Scores only rank moves, which the likelihood kernel then confirms, so single precision is enough.
Arrays are (items, categories, states, patterns), and the invariable sites are one more category.
"""

import numpy as np
from numpy.typing import NDArray

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats
from phylosweep_core.likelihood.components import Components
from phylosweep_core.trees.directions import Directions

Singles = NDArray[np.float32]

_BATCH_CELLS = 600_000
"""A batch of about this many partials hides the cost of a call, and still stays in cache."""

_FLOOR = np.float32(1e-12)
"""Added to scaled partials, so that a product of three is never denormal, which is slow."""


class Messages:
    """`partials[d]` is at the tail of direction d; `messages[d]` is that carried to its head."""

    def __init__(
        self,
        patterns: SitePatterns,
        directions: Directions,
        components: Components,
        rates: Floats,
        lengths: Floats,
    ) -> None:
        """`lengths`: (sets, branches), with one set or one for each component, which has a rate."""
        self.patterns, self.lengths, self.components = patterns, lengths.T, components
        self._rates, self._blocks = rates, patterns.block_slices
        self.weights = patterns.weights.astype(np.float32)
        root, invariable = components.root()
        self._has_invariable = bool(invariable.any())
        root = np.concatenate([root, invariable[:, None]], axis=1) if self._has_invariable else root
        self.root = root.astype(np.float32)
        """(blocks, categories, states)"""
        generators = components.generators(rates)
        self.generators = self._with_invariable(generators, 0)
        shape = (len(directions.tails), *root.shape[1:], patterns.n_patterns)
        self.partials, self.messages = np.empty(shape, np.float32), np.empty(shape, np.float32)
        self.batch_size = max(1, _BATCH_CELLS // self.partials[0].size)
        self.halves = self.transitions(self.lengths / 2)
        self.wholes = self.halves @ self.halves
        allowed = patterns.alphabet.allowed_states.T.astype(np.float32)
        for level in directions.levels:
            for start in range(0, len(level), self.batch_size):
                batch = level[start : start + self.batch_size]
                if level is directions.levels[0]:
                    tips = allowed[:, patterns.codes[batch // 2]].swapaxes(0, 1)[:, None] + _FLOOR
                    partials = np.repeat(tips, root.shape[1], axis=1)
                else:
                    first, second = directions.feeders[batch].T
                    partials = self.messages[first]
                    partials *= self.messages[second]
                    rescale(partials, self.total(partials))
                self.partials[batch] = partials
                self.messages[batch] = self.carry(self.wholes[:, batch // 2], partials)

    def transitions(self, lengths: Floats) -> Singles:
        """(blocks, items, categories, states, states), from `lengths`: (items, sets)."""
        parts, n_sets = self.components.parts, lengths.shape[1]
        matrices = self.components.arranged(
            lambda at: parts[at].transitions_over(self._rates[at] * lengths[:, at % n_sets])
        )
        return self._with_invariable(matrices, 1)

    def carry(self, matrices: Singles, partials: Singles) -> Singles:
        carried = np.empty_like(partials)
        for own, block in zip(matrices, self._blocks, strict=True):
            np.matmul(own, partials[..., block], carried[..., block])
        return carried

    def total(self, products: Singles) -> Singles:
        """(items, patterns): the site likelihoods, where `products` have everything that meets."""
        return self.class_totals(products, 1)[:, 0]

    def class_totals(self, products: Singles, n_classes: int) -> Singles:
        """(items, classes, patterns). With several classes, invariable sites are left out."""
        n_items, n_categories, _, n_patterns = products.shape
        used = n_categories - (self._has_invariable and n_classes > 1)
        flat = products[:, :used].reshape(n_items, n_classes, -1, n_patterns)
        totals = np.empty((n_items, n_classes, 1, n_patterns), np.float32)
        for root, block in zip(self.root, self._blocks, strict=True):
            np.matmul(root[:used].reshape(n_classes, 1, -1), flat[..., block], totals[..., block])
        return totals[:, :, 0]

    def log_ratio(self, numerators: Singles, denominators: Singles) -> Floats:
        """(items,): summed over the sites."""
        return np.asarray(np.log(numerators / denominators + _FLOOR) @ self.patterns.weights)

    def _with_invariable(self, matrices: Floats, diagonal: float) -> Singles:
        if not self._has_invariable:
            return matrices.astype(np.float32)
        n_blocks, n_items, n_categories, n_states, _ = matrices.shape
        extended = np.empty((n_blocks, n_items, n_categories + 1, n_states, n_states), np.float32)
        extended[:, :, :-1], extended[:, :, -1] = matrices, diagonal * np.eye(n_states)
        return extended


def rescale(partials: Singles, totals: Singles) -> None:
    """Every score is a ratio in which each partial's scale cancels, so the scales are not kept."""
    partials *= np.reciprocal(totals)[:, None, None]
    partials += _FLOOR
