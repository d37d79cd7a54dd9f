"""Starting trees by random stepwise addition under Fitch parsimony.

A node's state sets at all sites are one Python integer. Each site has a bit for every state and one
more above them, into which an addition carries exactly when the set is not empty.
"""

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Codes
from phylosweep_core.trees.splits import tree_of_splits
from phylosweep_core.trees.tree import Tree

_MAX_SITES = 20_000
"""More informative sites than this are thinned, since the tree is only a start."""


class Parsimony:
    def __init__(self, patterns: SitePatterns) -> None:
        self._taxa, self._n_states = patterns.taxa, patterns.alphabet.n_states
        counts = np.array(
            [(patterns.codes == state).sum(axis=0) for state in range(self._n_states)]
        )
        informative = np.flatnonzero((counts > 1).sum(axis=0) > 1)
        sites = np.repeat(informative, np.ceil(patterns.weights[informative]).astype(int))
        sites = sites[:: len(sites) // _MAX_SITES + 1]
        fields = np.pad(patterns.alphabet.allowed_states.astype(bool), ((0, 0), (0, 1)))

        def packed(codes: Codes) -> int:
            return int.from_bytes(np.packbits(fields[codes], bitorder="little").tobytes(), "little")

        self._tips = [packed(row[sites]) for row in patterns.codes]
        self._every_state = packed(np.full(len(sites), patterns.alphabet.missing, dtype=np.uint8))
        self._carries = (self._every_state << 1) & ~self._every_state

    def addition_tree(self, rng: np.random.Generator) -> Tree:
        """Add the taxa in random order, each on a branch where it costs the fewest changes."""
        n_taxa = len(self._taxa)
        root, top, *others = rng.permutation(n_taxa).tolist()
        parents = {top: root}
        children: dict[int, list[int]] = {}
        below = dict(enumerate(self._tips))
        for joint, tip in enumerate(others, n_taxa):
            costs = self._costs(top, below[root], below[tip], below, children)
            least = min(costs.values())
            cheapest = [node for node, cost in costs.items() if cost == least]
            sibling = cheapest[rng.integers(len(cheapest))]
            above = parents[joint] = parents[sibling]
            parents[tip] = parents[sibling] = joint
            children[joint] = [sibling, tip]
            if above == root:
                top = joint
            else:
                children[above][children[above].index(sibling)] = joint
            while joint != root:
                below[joint] = self._join(*(below[child] for child in children[joint]))
                joint = parents[joint]
        clusters = dict.fromkeys(parents, 0)
        for tip in parents.keys() - children.keys():
            node = tip
            while node != root:
                clusters[node] |= 1 << tip
                node = parents[node]
        everyone = (1 << n_taxa) - 1
        return tree_of_splits(self._taxa, [c ^ everyone if c & 1 else c for c in clusters.values()])

    def _costs(
        self,
        top: int,
        outside: int,
        tip: int,
        below: dict[int, int],
        children: dict[int, list[int]],
    ) -> dict[int, int]:
        """The changes that `tip` would add on the branch above each node."""
        costs, waiting = {}, [(top, outside)]
        while waiting:
            node, outside = waiting.pop()
            costs[node] = self._empty(self._join(outside, below[node]) & tip).bit_count()
            if node in children:
                left, right = children[node]
                waiting.append((left, self._join(outside, below[right])))
                waiting.append((right, self._join(outside, below[left])))
        return costs

    def _join(self, left: int, right: int) -> int:
        both = left & right
        empty = self._empty(both)
        return both | (left | right) & (empty - (empty >> self._n_states))

    def _empty(self, sets: int) -> int:
        """The carry bit of every site whose set is empty."""
        return (sets + self._every_state) & self._carries ^ self._carries
