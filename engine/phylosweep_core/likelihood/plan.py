"""The order of work for one topology, with repeated subtree patterns computed once.

Below a node, many site patterns look the same: a pair of DNA tips shows at most 16 combinations
however long the alignment is. Each node therefore keeps one *row* for every distinct pattern of its
own subtree. The rows of all nodes lie in one array, tips first and then level by level, so that a
whole level finds its children with a single gather. Nodes of a level that have about as many rows
are padded to one size and *stacked*, so that a single product carries them all up their branches.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Indices
from phylosweep_core.trees.tree import Tree

NO_BRANCH = -1
"""Stands for the branch above the root, and above the nodes added to split a polytomy in pairs."""

_CALL = 640
"""A call into NumPy costs about as much as this many rows x states x states."""

_MAX_UNSCALED_TIPS = 12
"""Twice this many tips cannot take a partial anywhere near the smallest double."""


class Stack(NamedTuple):
    """Equally many rows for each of several nodes, or blocks of a node."""

    rows: slice
    """Counted from the start of their level."""
    matrices: slice | None
    """Their places in `Plan.matrices`, unless they have no branch."""


@dataclass(frozen=True, eq=False)
class Level:
    """Nodes whose children all belong to earlier levels."""

    rows: slice
    children: Indices
    """(2, rows): the row of each child. Padding has row 0, and is no one's child."""
    stacks: list[Stack]
    rescaled: bool
    """Whether this level rescales its rows when scaling is on."""


class Join(NamedTuple):
    node: int
    branch: int
    """Above the node."""
    left: int
    right: int


class Plan:
    """Tip rows are ordered (block, tip, code). The root's rows are the patterns themselves."""

    def __init__(self, tree: Tree, patterns: SitePatterns, tile: slice) -> None:
        codes, blocks = patterns.codes[:, tile], patterns.blocks[tile]
        n_taxa, n_blocks = tree.n_taxa, patterns.n_blocks
        is_used = np.bincount(codes.ravel()) > 0
        self.used_codes = np.flatnonzero(is_used)
        n_codes = len(self.used_codes)
        self.n_tip_rows = self.n_rows = n_blocks * n_taxa * n_codes
        cuts = pairwise(blocks.searchsorted(np.arange(n_blocks + 1)).tolist())
        self.blocks = [(at, slice(*ends)) for at, ends in enumerate(cuts) if ends[0] < ends[1]]
        """Each block that the tile reaches, with its patterns."""
        self.matrices = [b * tree.n_branches + t for b in range(n_blocks) for t in range(n_taxa)]
        """The transitions in order of use, tips first, as block x branches + branch."""
        self.levels: list[Level] = []
        self._n_branches = tree.n_branches
        self._max_padding = _CALL // patterns.alphabet.n_states**2

        *inner, [self.root] = _pairs_by_level(tree)
        self.joins = {join.node: join for joins in inner for join in joins}
        # Each node's row for each pattern.
        rows = np.empty((n_taxa + len(self.joins) + 1, len(blocks)), np.intp)
        rows[:n_taxa] = (is_used.cumsum() - 1)[codes]
        rows[:n_taxa] += (blocks * n_taxa + np.arange(n_taxa)[:, None]) * n_codes
        unscaled = np.ones(len(rows), np.intp)
        for joins in inner:
            nodes, branches, lefts, rights = columns = np.array(joins).T
            unscaled[nodes] = unscaled[lefts] + unscaled[rights]
            if rescaled := bool(unscaled[nodes].max() >= _MAX_UNSCALED_TIPS):
                unscaled[nodes] = 1
            rows[nodes] = self._add_level(rows[columns[2:]], branches, blocks, rescaled)
        own = slice(self.n_rows, self.n_rows + len(blocks))
        self.levels.append(Level(own, rows[[self.root.left, self.root.right]], [], False))
        self.n_rows = own.stop

    def _add_level(
        self, below: Indices, branches: Indices, blocks: Indices, rescaled: bool
    ) -> Indices:
        """From the children's rows, (2, nodes, patterns), give the nodes' own."""
        pairs, inverse = np.unique(below[0] << 32 | below[1], return_inverse=True)
        # A child's rows are together, so the pairs of one node in one block are too: a *run*.
        owners = np.empty(len(pairs), np.intp)
        owners[inverse] = blocks * len(branches) + np.arange(len(branches))[:, None]
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        sizes = np.diff(firsts, append=len(pairs))
        run_blocks, run_nodes = np.divmod(owners[firsts], len(branches))
        stacks, starts = self._stacked(sizes.tolist(), run_blocks, branches[run_nodes])
        places = np.arange(len(pairs)) + np.repeat(starts - firsts, sizes)
        children = np.zeros((2, stacks[-1].rows.stop), np.intp)
        children[:, places] = pairs >> 32, pairs & 0xFFFFFFFF
        own = slice(self.n_rows, self.n_rows + children.shape[1])
        self.levels.append(Level(own, children, stacks, rescaled))
        self.n_rows = own.stop
        return np.asarray((places + own.start)[inverse])

    def _stacked(
        self, sizes: list[int], blocks: Indices, branches: Indices
    ) -> tuple[list[Stack], Indices]:
        """The stacks for runs of these sizes, and the row at which each run starts."""
        matrices = (blocks * self._n_branches + branches).tolist()
        is_bare = (branches == NO_BRANCH).tolist()
        stacks: list[Stack] = []
        starts, end = np.empty(len(sizes), np.intp), 0
        waiting = sorted(range(len(sizes)), key=lambda run: (not is_bare[run], sizes[run]))
        while waiting:
            runs = [waiting.pop()]
            size, bare = sizes[runs[0]], is_bare[runs[0]]
            while waiting and is_bare[waiting[-1]] == bare:
                if size - sizes[waiting[-1]] > self._max_padding:
                    break
                runs.append(waiting.pop())
            starts[runs] = range(end, end + size * len(runs), size)
            own = None if bare else slice(len(self.matrices), len(self.matrices) + len(runs))
            self.matrices += [] if bare else [matrices[run] for run in runs]
            stacks.append(Stack(slice(end, end := end + size * len(runs)), own))
        return stacks, starts


def _pairs_by_level(tree: Tree) -> list[list[Join]]:
    """Grouped by height above the tips. The right child is the taller."""
    heights = [0] * (tree.root + 1)
    levels: list[list[Join]] = []

    def join(node: int, branch: int, left: int, right: int) -> None:
        heights[node] = max(heights[left], heights[right]) + 1
        if heights[node] > len(levels):
            levels.append([])
        levels[heights[node] - 1].append(Join(node, branch, left, right))

    for node in range(tree.n_taxa, tree.root + 1):
        waiting = sorted(tree.children[node], key=heights.__getitem__)
        while len(waiting) > 2:
            heights.append(0)
            join(len(heights) - 1, NO_BRANCH, *waiting[:2])
            waiting = [*waiting[2:], len(heights) - 1]
        join(node, NO_BRANCH if node == tree.root else node, *waiting)
    return levels
