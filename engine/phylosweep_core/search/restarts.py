"""The way out of local optima: climb from fresh starts, and fuse each into the best tree."""

from collections.abc import Callable
from itertools import cycle

import numpy as np

from phylosweep_core.fitting.estimator import Estimate, Estimator
from phylosweep_core.parsimony.starts import swapped_trees
from phylosweep_core.search.climbing import FINAL, QUICK, WIDE, Climber
from phylosweep_core.search.shaking import shaken_splits
from phylosweep_core.trees.splits import splits
from phylosweep_core.trees.tree import Tree

PATIENCE = 20
"""The search ends after this many starts in a row that gain nothing."""

_SAME = 0.1
"""Trees within this many log units count as equally good."""

_RIVAL = (1.0, 10.0)
"""A tree that ends this far below the best may lie on a higher hill, and gets a wider climb."""


def search_trees(
    estimator: Estimator, start: Estimate, rng: np.random.Generator, patience: int = PATIENCE
) -> Estimate:
    """The best tree found from a binary `start`, fitted in full.

    Where most starts lead back to the best tree there is one peak, and a quarter as many will do.
    """
    trees = swapped_trees(estimator.patterns, rng)
    return _search(estimator, start, lambda _: splits(next(trees)), patience)


def _search(
    estimator: Estimator, start: Estimate, next_start: Callable[[Tree], list[int]], patience: int
) -> Estimate:
    """`next_start` gives the splits of a fresh tree, from the best so far."""
    if start.tree.n_taxa < 4:
        return start
    quick, wide = Climber(estimator, QUICK), Climber(estimator, WIDE)
    best, n_fruitless, n_returned = wide.climb(quick.climb(start)), 0, 0
    while n_fruitless < patience and n_returned < max(patience / 4, 0.6 * n_fruitless):
        n_fruitless += 1
        fresh = next_start(best.tree)
        if quick.has_climbed(fresh):
            n_returned += 1
            continue
        before, known = best.log_likelihood, best.lengths_by_split()
        other = quick.climb(rough_fit(estimator, best, fresh), settled=best.splits)
        n_returned += abs(other.log_likelihood - before) < _SAME
        if _RIVAL[0] < before - other.log_likelihood < _RIVAL[1]:
            other = wide.climb(other, settled=best.splits)
        if other.log_likelihood > before + _SAME:
            best, other = other, best
        best = wide.climb(quick.fuse(best, other), settled=known)
        if best.log_likelihood > before + _SAME:
            n_fruitless = n_returned = 0
    return Climber(estimator, FINAL).climb(estimator.polished(best))


def search_afresh(
    estimator: Estimator, similar: Estimate, rng: np.random.Generator, patience: int
) -> Estimate:
    """A search that takes starting values from a fit to `similar` data, but not its topology.

    With little patience, a search often ends beside a higher peak, so every other start is a shaken
    copy of its best tree. With much, parsimony trees pay better, since they reach distant islands.
    """
    trees, turns = swapped_trees(estimator.patterns, rng), cycle([False, True])

    def next_start(best: Tree) -> list[int]:
        return shaken_splits(best, rng) if next(turns) else splits(next(trees))

    # Splits that `similar` lacks start further from their summit, and unpolished would lose ties.
    start = estimator.polished(rough_fit(estimator, similar, splits(next(trees))))
    return _search(estimator, start, next_start, patience)


def rough_fit(estimator: Estimator, known: Estimate, fresh: list[int]) -> Estimate:
    """On the `fresh` splits, of which those that `known` lacks start short."""
    lengths = known.lengths_by_split()
    short = np.median(known.lengths[:, known.tree.n_taxa :], axis=1) / 2
    return estimator.moved(known, {split: lengths.get(split, short) for split in fresh}, 0.3)
