"""A start near a known tree, by random nearest-neighbour interchanges."""

import numpy as np

from phylosweep_core.trees.splits import split_of
from phylosweep_core.trees.tree import Tree


def shaken_splits(tree: Tree, rng: np.random.Generator) -> list[int]:
    """The splits of a binary tree after as many random interchanges as it has inner branches."""
    parents, children = tree.parents.tolist(), [each.copy() for each in tree.children]
    for node in rng.integers(tree.n_taxa, tree.root, tree.n_taxa - 3).tolist():
        above, below = children[parents[node]], children[node]
        sibling, child = above.index(node) - 1, int(rng.integers(2))
        above[sibling], below[child] = below[child], above[sibling]
        parents[above[sibling]], parents[below[child]] = parents[node], node
    order = [tree.root]
    for node in order:
        order += children[node]
    clades = [1 << tip for tip in range(tree.n_taxa)] + [0] * (tree.root + 1 - tree.n_taxa)
    for node in order[:0:-1]:
        clades[parents[node]] |= clades[node]
    everyone = clades.pop()
    return [split_of(clade, everyone) for clade in clades]
