"""The ML trees of several models, which differ only where the models prefer different trees."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations

from phylosweep_core.fitting.estimator import Estimate
from phylosweep_core.search.climbing import FINAL, Climber
from phylosweep_core.search.inference import Inferred
from phylosweep_core.search.restarts import rough_fit

TIE = 0.02
"""A model is indifferent between trees that are within this many log units."""


def on_topology(inferred: Inferred, other: Inferred) -> Estimate:
    """The first's model, fitted in full on the second's topology."""
    estimator, own = inferred.estimator, inferred.estimate
    if _topology(inferred) == _topology(other):
        return own
    return estimator.polished(rough_fit(estimator, own, other.estimate.splits))


def reconciled(searched: Sequence[Inferred]) -> list[Inferred]:
    """Each model's tree, once it can gain nothing from any other model's.

    Wherever a model is then indifferent, it takes the other's arrangement. That includes how a
    polytomy is resolved, on which the support of the branches around it would otherwise depend.
    """
    found, tried = list(searched), set()
    while untried := [
        (own, other)
        for own, other in permutations(range(len(found)), 2)
        if (own, _topology(found[own]), _topology(found[other])) not in tried
    ]:
        own, other = untried[0]
        tried.add((own, _topology(found[own]), _topology(found[other])))
        found[own] = _improved(found[own], found[other])
    for earlier, later in combinations(range(len(found)), 2):
        found[later] = _conceded(found[later], found[earlier])
        found[earlier] = _conceded(found[earlier], found[later])
    return found


def _improved(inferred: Inferred, other: Inferred) -> Inferred:
    """By a climb from the other's tree, or from a mix of the better regions of both."""
    own, theirs = inferred.estimate, on_topology(inferred, other)
    if theirs is own:
        return inferred
    climber = Climber(inferred.estimator, FINAL)
    starts = [each for each in (climber.fuse(own, theirs), theirs) if each is not own]
    best = max(map(climber.climb, starts), key=lambda each: each.log_likelihood)
    is_better = best.log_likelihood > own.log_likelihood + FINAL.gain
    return replace(inferred, estimate=best) if is_better else inferred


def _conceded(inferred: Inferred, other: Inferred) -> Inferred:
    """With all of the other's tree, or else each region of it, that costs less than a tie."""
    own, theirs = inferred.estimate, on_topology(inferred, other)
    if theirs.log_likelihood < own.log_likelihood - TIE:
        theirs = Climber(inferred.estimator, FINAL._replace(gain=-TIE)).fuse(own, theirs)
    return replace(inferred, estimate=theirs)


def _topology(inferred: Inferred) -> frozenset[int]:
    return frozenset(inferred.estimate.splits)
