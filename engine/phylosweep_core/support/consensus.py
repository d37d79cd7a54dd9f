"""Consensus trees, and trees with support values on their branches."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from phylosweep_core.support.frequencies import SplitSupport
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.splits import split_of, splits, tree_of_splits
from phylosweep_core.trees.tree import Tree

MAJORITY = 0.5 + 1e-12
"""Rounding must not lift two rivals that each have exactly a half."""


def majority_rule(support: SplitSupport) -> Tree:
    """The tree of the splits in over half of the samples, with mean lengths if there are any."""
    tree = _tree(support.taxa, (s for s, value in support.support.items() if value > MAJORITY))
    return tree.with_lengths(np.array([support.lengths.get(s, math.nan) for s in splits(tree)]))


def strict_consensus(trees: Sequence[Tree]) -> Tree:
    """The tree of the splits that all have. Their tips must be in the same order."""
    return _tree(trees[0].taxa, set.intersection(*(set(splits(tree)) for tree in trees)))


def supported_newick(tree: Tree, support: SplitSupport) -> str:
    """The tree as it is rooted, with each inner branch's support as the label of the node below.

    Tips that `support` lacks are passed over, and a branch that sets only one of the others apart
    has no label.
    """
    bits = {name: 1 << tip for tip, name in enumerate(support.taxa)}
    below = [bits.get(name, 0) for name in tree.taxa] + [0] * (tree.root + 1 - tree.n_taxa)
    for node, parent in enumerate(tree.parents.tolist()):
        below[parent] |= below[node]
    labels = {
        node: f"{round(support.support.get(split_of(tips, below[-1]), 0.0), 4):g}"
        for node, tips in enumerate(below)
        if 2 <= tips.bit_count() <= len(bits) - 2
    }
    return newick(tree, labels=labels)


def _tree(taxa: tuple[str, ...], masks: Iterable[int]) -> Tree:
    all_but_first = (1 << len(taxa)) - 2
    return tree_of_splits(taxa, {*masks, all_but_first})
