"""The way out of local optima: climb from fresh parsimony trees, and fuse each into the best."""

from collections.abc import Iterator

import numpy as np

from phylosweep_core.fitting.estimator import Estimate, Estimator
from phylosweep_core.parsimony.starts import addition_trees
from phylosweep_core.search.climbing import FINAL, QUICK, WIDE, Climber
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
    return _search(estimator, start, addition_trees(estimator.patterns, rng), patience)


def _search(
    estimator: Estimator, start: Estimate, fresh_trees: Iterator[Tree], patience: int
) -> Estimate:
    if start.tree.n_taxa < 4:
        return start
    quick, wide = Climber(estimator, QUICK), Climber(estimator, WIDE)
    best, n_fruitless, n_returned = wide.climb(quick.climb(start)), 0, 0
    while n_fruitless < patience and n_returned < max(patience / 4, 0.6 * n_fruitless):
        n_fruitless += 1
        fresh = splits(next(fresh_trees))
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
    """A search that takes starting values from a fit to `similar` data, but not its topology."""
    fresh_trees = addition_trees(estimator.patterns, rng)
    fresh = splits(next(fresh_trees))
    # Splits that `similar` lacks start further from their summit, and unpolished would lose ties.
    start = estimator.polished(rough_fit(estimator, similar, fresh))
    return _search(estimator, start, fresh_trees, patience)


def rough_fit(estimator: Estimator, known: Estimate, fresh: list[int]) -> Estimate:
    """On the `fresh` splits, of which those that `known` lacks start short."""
    lengths = known.lengths_by_split()
    short = np.median(known.lengths[:, known.tree.n_taxa :], axis=1) / 2
    return estimator.moved(known, {split: lengths.get(split, short) for split in fresh}, 0.3)
