"""Where chains start: local optima of the likelihood, each climbed to from its own random tree."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.composite_starts import from_own_fits
from phylosweep_core.fitting.estimator import Estimate, Estimator
from phylosweep_core.mcmc.target import State, Target
from phylosweep_core.models.composite import Composite
from phylosweep_core.parsimony.starts import addition_trees
from phylosweep_core.search.climbing import QUICK, WIDE, Climber
from phylosweep_core.search.restarts import rough_fit
from phylosweep_core.trees.splits import splits

RIVAL = 12.0
"""Peaks and modes within this many log units of the highest are scouted."""


class Starts(NamedTuple):
    states: list[State]
    taught: list[State]
    """What the first proposals are made from."""
    covariance: Floats
    seconds: float
    """The price of finding them."""
    has_long_trees: bool = False


def peaks(target: Target, n_climbs: int, rng: np.random.Generator) -> list[State]:
    """The distinct peaks, the highest first.

    A climb often ends on a rival island with some flaw elsewhere in the tree, which would hide it.
    So each peak is also listed as mended from the best.
    """
    tree = next(trees := addition_trees(target.patterns, rng))
    estimator = Estimator(target.patterns, Composite((target.model.model,)), tree)
    climber = Climber(estimator, WIDE)
    found = [best := climber.climb(from_own_fits(estimator, tree))]
    for fresh in map(splits, islice(trees, n_climbs - 1)):
        if not climber.has_climbed(fresh):
            found.append(climber.climb(rough_fit(estimator, best, fresh), settled=best.splits))
            best = max(best, found[-1], key=lambda each: each.log_likelihood)
    found, mender = _distinct(found), Climber(estimator, QUICK)
    found += [mender.fuse(each, best) for each in found[1:]]
    return [_state(target, estimator, each) for each in _distinct(found)]


def _distinct(found: list[Estimate]) -> list[Estimate]:
    """The highest first, and without those that one NNI leads to from a higher one."""
    kept: list[Estimate] = []
    for each in sorted(found, key=lambda each: -each.log_likelihood):
        own = set(each.splits)
        if all(len(own.difference(higher.splits)) > 1 for higher in kept):
            kept.append(each)
    return kept


def _state(target: Target, estimator: Estimator, peak: Estimate) -> State:
    [matrix] = estimator.components(peak)[0].parts
    positions, model = target.branches.near(peak.lengths[0]), target.model.near(matrix.parameters)
    return State(peak.tree.parents, peak.splits, positions, model, peak.log_likelihood)
