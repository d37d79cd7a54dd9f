"""Trees by random stepwise addition."""

from collections.abc import Sequence

import numpy as np

from phylosweep_core.arrays import Indices
from phylosweep_core.parsimony import fitch
from phylosweep_core.parsimony.fitch import Sets
from phylosweep_core.parsimony.forest import Slots, n_slots


def add_taxa(tips: Sets, streams: Sequence[np.random.Generator]) -> Indices:
    """Add the taxa in random order, each on a random one of the branches where it costs least.

    `tips` is (states, trees, taxa, words), and the result is the links: (trees, slots).
    """
    n_trees, n_taxa = tips.shape[1:3]
    slots = Slots(tips, np.zeros((n_trees, n_slots(n_taxa)), dtype=np.intp))
    links, starts, trees = slots.links, slots.starts, np.arange(n_trees)
    orders = np.array([rng.permutation(n_taxa) for rng in streams]) + starts
    draws = np.array([rng.random(n_taxa) for rng in streams])
    branches = np.empty((n_trees, 2 * n_taxa - 3), dtype=np.intp)
    branches[:, 0] = orders[:, 0]
    links[orders[:, :2]] = orders[:, 1::-1]
    for step in range(2, n_taxa):
        tip, n_branches = orders[:, step], 2 * step - 3
        costs = _costs(slots, branches[:, :n_branches], tip)
        ranks = (costs == costs.min(axis=1, keepdims=True)).cumsum(axis=1)
        chosen = branches[trees, (ranks > draws[:, step, None] * ranks[:, -1:]).argmax(axis=1)]
        joint = starts + n_taxa + 3 * (step - 2) + np.arange(3)
        ends = np.column_stack([chosen, links[chosen], tip])
        links[joint], links[ends] = ends, joint
        branches[:, n_branches : n_branches + 2] = joint[:, 1:]
        # Only the views that hold the new tip change, and they spread outwards from it.
        stale = joint.ravel()
        while len(stale):
            slots.refresh(stale)
            reached = links[stale]
            stale = slots.mates.take(reached[slots.inner[reached]], axis=1).ravel()
    return np.asarray(links.reshape(n_trees, -1) - starts)


def _costs(slots: Slots, branches: Indices, tips: Indices) -> Indices:
    """(trees, branches): the changes that each tree's new tip would add on each branch."""
    here, added = branches.ravel(), tips.repeat(branches.shape[1])
    costs = np.empty_like(here)
    for tile in fitch.tiles(slots.views, len(here)):
        middles = slots.joined(here[tile], slots.links[here[tile]])
        middles &= slots.views.take(added[tile], axis=1)
        costs[tile] = fitch.n_empty(middles)
    return costs.reshape(branches.shape)
