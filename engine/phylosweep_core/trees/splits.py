"""Splits, and the distances between trees that rest on them."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from phylosweep_core.trees.topology import canonical, on_taxa
from phylosweep_core.trees.tree import Tree


def splits(tree: Tree) -> list[int]:
    """For each branch, the tips on the side without tip 0, with bit `i` standing for tip `i`.

    The two branches at a root with two children have the same split.
    """
    below = [1 << tip for tip in range(tree.n_taxa)] + [0] * (tree.root + 1 - tree.n_taxa)
    for node, parent in enumerate(tree.parents.tolist()):
        below[parent] |= below[node]
    all_tips = below.pop()
    return [tips ^ all_tips if tips & 1 else tips for tips in below]


def split_of(side: int, everyone: int) -> int:
    """The split that sets these tips apart, in the form that `splits` gives."""
    return side ^ everyone if side & 1 else side


def compatible(a: int, b: int) -> bool:
    """Whether one tree can have both. The two sides must leave out some one tip."""
    return a & b in (0, a, b)


def rf_distance(a: Tree, b: Tree) -> int:
    """The Robinson-Foulds distance: how many splits are in just one of the unrooted trees.

    It is at most 2 (taxa - 3). Taxa are matched by name. A branch of length 0 is still a split.
    """
    first, second = _split_lengths(a, b)
    return len(first.keys() ^ second.keys())


def branch_score(a: Tree, b: Tree) -> float:
    """The Kuhner-Felsenstein distance between the unrooted trees, in substitutions per site.

    This is the square root of the summed squared differences in length over all splits, terminal
    ones included. A split has length 0 in a tree that lacks it. Taxa are matched by name. The
    result is NaN if a length is.
    """
    first, second = _split_lengths(a, b)
    return math.hypot(*(first[split] - second[split] for split in sorted({*first, *second})))


def _split_lengths(a: Tree, b: Tree) -> list[defaultdict[int, float]]:
    """The length of each split in each tree, with the tips numbered as in the first."""
    tables = []
    for tree in (a, on_taxa(b, a.taxa, "the second tree", "the first tree")):
        lengths: defaultdict[int, float] = defaultdict(float)
        for split, length in zip(splits(tree), tree.branch_lengths.tolist(), strict=True):
            if split:  # A stem above the root divides nothing.
                lengths[split] += length
        tables.append(lengths)
    return tables


def tree_of_splits(taxa: tuple[str, ...], masks: Iterable[int]) -> Tree:
    """The canonical tree, without lengths, of compatible splits that include every tip's."""
    n_taxa = len(taxa)
    inner = sorted((mask for mask in masks if mask.bit_count() > 1), key=int.bit_count)
    parents = np.full(n_taxa + len(inner) - 1, n_taxa + len(inner) - 1)
    # The largest cluster so far whose lowest tip is this one, and its node.
    tops = {1 << tip: (1 << tip, tip) for tip in range(n_taxa)}
    for node, mask in enumerate(inner, n_taxa):
        rest = mask
        while rest:
            cluster, child = tops[rest & -rest]
            parents[child] = node
            rest ^= cluster
        tops[mask & -mask] = mask, node
    return canonical(Tree(taxa, parents, np.full(len(parents), np.nan)))


def induced_splits(tree: Tree, kept: int) -> list[int]:
    """Each branch's split among only the `kept` tips, or 0 where it does not divide them."""
    lowest = kept & -kept
    return [~split & kept if split & lowest else split & kept for split in splits(tree)]
