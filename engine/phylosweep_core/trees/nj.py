"""Neighbor joining (Saitou and Nei 1987)."""

from collections.abc import Sequence

from phylosweep_core.arrays import Floats
from phylosweep_core.trees.agglomeration import agglomerate
from phylosweep_core.trees.tree import Tree


def neighbor_joining(distances: Floats, taxa: Sequence[str]) -> Tree:
    """An unrooted binary tree from `distances`: (taxa, taxa). Negative lengths are set to 0."""
    return agglomerate(distances, taxa, lambda variances, i, j: 0.5)
