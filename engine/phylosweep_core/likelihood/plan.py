"""The order of work for one topology, with repeated subtree patterns computed once.

Below a node, many site patterns look the same: a pair of DNA tips shows at most 16 combinations
however long the alignment is. Each node therefore keeps one *row* for every distinct pattern of its
own subtree. The rows of all nodes lie in one array, tips first and then level by level, so that a
whole level finds its children with a single gather.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phylosweep_core.arrays import Codes, Indices
from phylosweep_core.trees.tree import Tree

NO_BRANCH = -1
"""Stands for the branch above the root, and above the nodes added to split a polytomy in pairs."""

_MAX_UNSCALED_TIPS = 12
"""Twice this many tips cannot take a partial anywhere near the smallest double."""


class Segment(NamedTuple):
    """The rows of one node in one block, counted from the start of their level."""

    block: int
    branch: int
    rows: slice


@dataclass(frozen=True, eq=False)
class Level:
    """Nodes whose children all belong to earlier levels."""

    rows: slice
    children: Indices
    """(2, rows): the row of each child."""
    segments: list[Segment]
    rescaled: bool
    """Whether this level rescales its rows when scaling is on."""


@dataclass(frozen=True, eq=False)
class Node:
    branch: int
    first_row: int
    children: tuple[int, ...] = ()
    """Positions in `Plan.nodes`."""
    child_rows: tuple[Indices, ...] = ()
    """For each child, (rows,): its row under each row of this node."""


class Plan:
    """Tip rows are ordered (block, tip, code). The root's rows are the patterns themselves."""

    def __init__(self, tree: Tree, codes: Codes, blocks: Indices, n_blocks: int) -> None:
        """`codes`: (taxa, patterns). `blocks`: (patterns,), ascending."""
        n_taxa = tree.n_taxa
        self.used_codes = np.flatnonzero(np.bincount(codes.ravel()))
        n_codes = len(self.used_codes)
        code_rows = np.zeros(self.used_codes[-1] + 1, dtype=np.intp)
        code_rows[self.used_codes] = np.arange(n_codes)
        self.n_tip_rows = self.n_rows = n_blocks * n_taxa * n_codes
        self.levels: list[Level] = []
        self.nodes = {tip: Node(tip, 0) for tip in range(n_taxa)}

        block_starts = blocks * (n_taxa * n_codes)
        pattern_rows: dict[int, Indices] = {}
        unscaled = dict.fromkeys(range(n_taxa), 1)

        def rows_of(node: int) -> Indices:
            if node < n_taxa:
                return np.asarray(block_starts + node * n_codes + code_rows[codes[node]])
            return pattern_rows.pop(node)

        levels = _pairs_by_level(tree)
        for joins in levels:
            start, segments, children = self.n_rows, [], []
            for node, branch, left, right in joins:
                below = np.stack([rows_of(left), rows_of(right)])
                first, own_rows = _distinct(below, keep_all=joins is levels[-1])
                pattern_rows[node] = own_rows + self.n_rows
                children.append(below[:, first])
                self.nodes[node] = Node(branch, self.n_rows, (left, right), tuple(children[-1]))
                ends = self.n_rows - start + blocks[first].searchsorted(np.arange(n_blocks + 1))
                segments += [
                    Segment(block, branch, slice(low, high))
                    for block, (low, high) in enumerate(pairwise(ends.tolist()))
                    if high > low
                ]
                self.n_rows += len(first)
                unscaled[node] = unscaled[left] + unscaled[right]
            rescaled = max(unscaled[join[0]] for join in joins) >= _MAX_UNSCALED_TIPS
            if rescaled:
                unscaled.update((join[0], 1) for join in joins)
            self.levels.append(
                Level(slice(start, self.n_rows), np.hstack(children), segments, rescaled)
            )
        self.root = levels[-1][0][0]


def _distinct(below: Indices, keep_all: bool) -> tuple[Indices, Indices]:
    """One pattern for each distinct pair of child rows, and the pair that each pattern shows."""
    if keep_all:
        return np.arange(below.shape[1]), np.arange(below.shape[1])
    pairs, inverse = np.unique(below[0] << 32 | below[1], return_inverse=True)
    first = np.empty(len(pairs), dtype=np.intp)
    first[inverse] = np.arange(len(inverse))
    return first, inverse


def _pairs_by_level(tree: Tree) -> list[list[tuple[int, int, int, int]]]:
    """(node, branch above it, left child, right child), grouped by height above the tips."""
    heights = [0] * (tree.root + 1)
    levels: list[list[tuple[int, int, int, int]]] = []

    def join(node: int, branch: int, left: int, right: int) -> None:
        heights[node] = max(heights[left], heights[right]) + 1
        if heights[node] > len(levels):
            levels.append([])
        levels[heights[node] - 1].append((node, branch, left, right))

    for node in range(tree.n_taxa, tree.root + 1):
        waiting = sorted(tree.children[node], key=heights.__getitem__)
        while len(waiting) > 2:
            heights.append(0)
            join(len(heights) - 1, NO_BRANCH, *waiting[:2])
            waiting = [*waiting[2:], len(heights) - 1]
        join(node, NO_BRANCH if node == tree.root else node, *waiting)
    return levels
