"""How the support of two trees differs, when both were judged on the same resamples."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from phylosweep_core.arrays import Mask
from phylosweep_core.support.consensus import supported_newick
from phylosweep_core.support.frequencies import SplitSupport
from phylosweep_core.trees.splits import compatible, splits, tree_of_splits
from phylosweep_core.trees.tree import Tree

_LEAST_CHANGE, _STANDARD_ERRORS = 0.05, 2
"""A split that crosses the threshold by no more than either has only happened to lie near it."""


@dataclass(frozen=True, eq=False)
class SupportedTree:
    tree: Tree
    votes: Mapping[int, Mask]
    """(replicates,) by split: whether each resample supports it. None does, if it is absent."""

    @cached_property
    def inner_splits(self) -> frozenset[int]:
        return frozenset(splits(self.tree)[self.tree.n_taxa :])

    @cached_property
    def support(self) -> dict[int, float]:
        return {split: float(each.mean()) for split, each in self.votes.items()}

    @cached_property
    def newick(self) -> str:
        return supported_newick(self.tree, SplitSupport(self.tree.taxa, 0, self.support, {}))

    def supported(self, threshold: float) -> set[int]:
        return {split for split in self.inner_splits if self.support.get(split, 0) >= threshold}


@dataclass(frozen=True)
class Change:
    split: int
    support_a: float
    support_b: float
    mcse: float
    """Of their difference, from the paired resamples."""

    @classmethod
    def of(cls, split: int, a: SupportedTree, b: SupportedTree) -> Self:
        changes = np.subtract(b.votes.get(split, 0), a.votes.get(split, 0), dtype=float)
        mcse = float(changes.std()) / math.sqrt(changes.size)
        return cls(split, a.support.get(split, 0.0), b.support.get(split, 0.0), mcse)

    @property
    def size(self) -> float:
        return abs(self.support_b - self.support_a)

    @property
    def is_slight(self) -> bool:
        return self.size <= max(_LEAST_CHANGE, _STANDARD_ERRORS * self.mcse)


@dataclass(frozen=True)
class Contrast:
    n_shared: int
    """Splits that both support. That includes any whose change across the threshold is slight."""
    only: Mapping[Literal["a", "b"], tuple[Change, ...]]
    """The splits that each tree alone supports, the largest change first."""
    conflicting: frozenset[int]
    """Those of them that contradict a split that the other tree supports."""
    largest: Change | None
    """Among the inner splits of either tree, if there are any."""


def contrast(a: SupportedTree, b: SupportedTree, threshold: float) -> Contrast:
    """The trees have their tips in the same order."""
    changes = [Change.of(split, a, b) for split in sorted(a.inner_splits | b.inner_splits)]
    changes.sort(key=lambda each: -each.size)
    in_a, in_b = a.supported(threshold), b.supported(threshold)
    in_both = a.inner_splits & b.inner_splits
    slight = {each.split for each in changes if each.is_slight} & in_both
    only_a, only_b = in_a - in_b - slight, in_b - in_a - slight
    clashes = [(x, y) for x in only_a for y in only_b if not compatible(x, y)]
    return Contrast(
        len((in_a | in_b) - only_a - only_b),
        {
            "a": tuple(each for each in changes if each.split in only_a),
            "b": tuple(each for each in changes if each.split in only_b),
        },
        frozenset(split for pair in clashes for split in pair),
        changes[0] if changes else None,
    )


def collapsed(tree: Tree, inner: frozenset[int]) -> Tree:
    """The tree with only these of its inner splits. The branches that remain keep their lengths."""
    if len(inner) == tree.n_branches - tree.n_taxa:
        return tree
    lengths = dict(zip(splits(tree), tree.branch_lengths.tolist(), strict=True))
    kept = tree_of_splits(tree.taxa, [*splits(tree)[: tree.n_taxa], *sorted(inner)])
    return kept.with_lengths(np.array([lengths[split] for split in splits(kept)]))
