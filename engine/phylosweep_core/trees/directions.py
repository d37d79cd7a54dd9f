"""The two directions along every branch of a tree."""

import numpy as np

from phylosweep_core.arrays import Indices
from phylosweep_core.trees.tree import Tree


class Directions:
    """Direction 2i runs up branch i, and 2i + 1 down it. The tree is binary and unrooted."""

    def __init__(self, tree: Tree) -> None:
        ends = np.stack([np.arange(tree.n_branches), tree.parents], axis=1)
        self.tails: Indices = ends.ravel()
        self.heads: Indices = ends[:, ::-1].ravel()
        into = self.heads.argsort(kind="stable")[tree.n_taxa :].reshape(-1, 3)
        self.feeders: Indices = np.full((len(self.tails), 2), -1)
        """(directions, 2): the two others that arrive at a direction's tail; -1 at a tip."""
        for leaving in range(3):
            self.feeders[into[:, leaving] ^ 1] = np.delete(into, leaving, axis=1)
        self.behind = [0] * len(self.tails)
        """The tips behind each direction, as a bit mask."""
        depths, feeders = [0] * len(self.tails), self.feeders.tolist()
        for direction in [*range(0, len(depths), 2), *range(len(depths) - 1, 0, -2)]:
            first, second = feeders[direction]
            if first < 0:
                self.behind[direction] = 1 << direction // 2
            else:
                self.behind[direction] = self.behind[first] | self.behind[second]
                depths[direction] = 1 + max(depths[first], depths[second])
        order = np.argsort(depths, kind="stable")
        self.levels: list[Indices] = np.split(order, np.bincount(depths).cumsum()[:-1])
        """Directions whose feeders are all in earlier levels; the first level leaves the tips."""
