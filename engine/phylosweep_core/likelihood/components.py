"""Several single-matrix processes side by side, as the blocks and categories of the kernel."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.likelihood.kernel import Process
from phylosweep_core.likelihood.single_matrix import SingleMatrix


class Place(NamedTuple):
    block: int
    categories: slice


class Components:
    """The blocks of a partition or, given `weights`, the classes of a mixture.

    A block with fewer categories than another is padded with categories of no weight.
    """

    def __init__(self, parts: Sequence[SingleMatrix], weights: Floats | None = None) -> None:
        self.parts = parts
        self.n_classes = 1 if weights is None else len(parts)
        self.weights = np.ones(len(parts)) if weights is None else weights
        sizes = [part.parameters.n_categories for part in parts]
        self.places = [
            Place(at, slice(size))
            if weights is None
            else Place(0, slice(at * size, (at + 1) * size))
            for at, size in enumerate(sizes)
        ]
        self._shape = len(parts) // self.n_classes, max(sizes) * self.n_classes

    def process(self) -> Process:
        if len(self.parts) == 1:
            return self.parts[0].process
        transitions = self.arranged(lambda at: self.parts[at].process.transitions[0])
        return Process(transitions, *self.root())

    def root(self) -> tuple[Floats, Floats]:
        """The `root` and `invariable` of the process."""
        root = np.zeros((*self._shape, self.parts[0].process.root.shape[-1]))
        invariable = np.zeros((len(root), root.shape[-1]))
        for part, place, weight in zip(self.parts, self.places, self.weights, strict=True):
            root[place] = weight * part.process.root[0]
            invariable[place.block] += weight * part.process.invariable[0]
        return root, invariable

    def generators(self, rates: Floats) -> Floats:
        """(blocks, 1, categories, states, states): each part's rate matrices, times its rate."""
        return self.arranged(lambda at: rates[at] * self.parts[at].generators[None])

    def arranged(self, matrices_of: Callable[[int], Floats]) -> Floats:
        """(blocks, n, categories, states, states), from each part's array of the last four axes."""
        arranged = np.empty(0)
        for at, (block, categories) in enumerate(self.places):
            matrices = matrices_of(at)
            if not at:
                arranged = np.zeros(
                    (self._shape[0], len(matrices), self._shape[1], *matrices.shape[2:])
                )
            arranged[block, :, categories] = matrices
        return arranged

    def split(self, gradient: Process) -> Iterator[tuple[Process, float]]:
        """For each part, the gradient by its own process, and the derivative by its weight."""
        for part, (block, categories), weight in zip(
            self.parts, self.places, self.weights, strict=True
        ):
            by_root = gradient.root[block, None, categories]
            by_invariable = gradient.invariable[block, None]
            own = part.process
            by_weight = np.vdot(by_root, own.root) + np.vdot(by_invariable, own.invariable)
            by_transition = gradient.transitions[block, None, :, categories]
            yield Process(by_transition, weight * by_root, weight * by_invariable), float(by_weight)
