"""A tree as an array of parents."""

from dataclasses import dataclass, replace
from functools import cached_property

from phylosweep_core.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are numbered tips first, in the order of `taxa`, and every child before its parent.

    The last node is the root. Branch `i` joins node `i` to its parent. A node may have any number
    of children; an unrooted tree hangs from a node that has three or more.
    """

    taxa: tuple[str, ...]
    parents: Indices
    """(branches,)"""
    branch_lengths: Floats
    """(branches,): expected substitutions per site; NaN where a tree file gave no length."""

    @property
    def n_taxa(self) -> int:
        return len(self.taxa)

    @property
    def n_branches(self) -> int:
        return len(self.parents)

    @property
    def n_lengths(self) -> int:
        """Those of an unrooted tree. The two branches of a pair of taxa are halves of one."""
        return self.n_branches if self.n_taxa > 2 else 1

    @property
    def root(self) -> int:
        return len(self.parents)

    @cached_property
    def children(self) -> list[list[int]]:
        """The children of every node."""
        children: list[list[int]] = [[] for _ in range(self.root + 1)]
        for node, parent in enumerate(self.parents.tolist()):
            children[parent].append(node)
        return children

    def with_lengths(self, branch_lengths: Floats) -> "Tree":
        return replace(self, branch_lengths=branch_lengths)
