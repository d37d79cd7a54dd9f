"""The candidates in order of each criterion, with their weights and confidence sets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from phylosweep_core.arrays import Floats, Indices, Mask
from phylosweep_core.criteria.dt import decision_risks
from phylosweep_core.criteria.information import aic, aicc, bic, information_weights
from phylosweep_core.fitting.fit import Fit

CONFIDENCE = 0.95

_TIE_TOLERANCE = 1e-11
"""Scores that differ by no more than this fraction differ only by rounding."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """One criterion's view of the fits. Every array is (fits,), in the order of the fits.

    Where a score is undefined, it is NaN and so are its delta and weight.
    """

    scores: Floats
    deltas: Floats
    """How far each score is above the best one."""
    weights: Floats
    """In proportion to exp(-delta / 2), or for DT to 1 / score; they sum to 1."""
    in_confidence_set: Mask
    """The best fits, down to the one that brings their total weight to 95%."""
    best: int | None
    """The index of the selected fit, or None if no score is defined."""


def rank(fits: Sequence[Fit], n_sites: int) -> dict[str, Ranking]:
    """The rankings by "aic", "aicc", "bic" and "dt" of fits that share a topology.

    Ties go to the model with fewer parameters, then to the first by name, so the order of the
    fits never matters. DT has no theory of weights. Those given are jModelTest's, which are not
    probabilities, and its confidence set is no more than a list of the lowest risks.
    """
    return {
        "aic": rank_scores(fits, aic(fits)),
        "aicc": rank_scores(fits, aicc(fits, n_sites)),
        "bic": rank_scores(fits, bic(fits, n_sites)),
        "dt": rank_scores(fits, decision_risks(fits, n_sites), are_risks=True),
    }


def rank_scores(fits: Sequence[Fit], scores: Floats, are_risks: bool = False) -> Ranking:
    """`scores`: (fits,) are on the scale of AIC, unless they are risks as DT's are."""
    keys = [(fit.n_parameters, fit.model.name) for fit in fits]
    precedence = np.argsort(sorted(range(len(fits)), key=keys.__getitem__))
    return _ranking(scores, _reciprocal_weights if are_risks else information_weights, precedence)


def _ranking(scores: Floats, weigh: Callable[[Floats], Floats], precedence: Indices) -> Ranking:
    """Among tied fits, the one with the lowest `precedence`: (fits,) comes first."""
    weights = np.full(len(scores), np.nan)
    in_confidence_set = np.zeros(len(scores), dtype=bool)
    order = scores.argsort()[: np.count_nonzero(scores == scores)]  # NaN sorts last.
    if not order.size:
        return Ranking(scores, scores.copy(), weights, in_confidence_set, None)
    ascending = scores[order]
    weights[order] = weigh(ascending)

    starts_tier = np.ones(len(order), dtype=bool)
    starts_tier[1:] = ascending[1:] - ascending[:-1] > _TIE_TOLERANCE * abs(ascending[1:])
    if not starts_tier.all():
        order = order[np.lexsort((precedence[order], starts_tier.cumsum()))]
    n_short = weights[order].cumsum().searchsorted(CONFIDENCE - _TIE_TOLERANCE)
    in_confidence_set[order[: n_short + 1]] = True
    best = int(order[0])
    return Ranking(scores, np.maximum(scores - scores[best], 0), weights, in_confidence_set, best)


def _reciprocal_weights(risks: Floats) -> Floats:
    """1 / risk, scaled to sum to 1. Risks of 0 share all the weight."""
    lowest = risks.min()
    weights: Floats = lowest / risks if lowest else (risks == 0).astype(float)
    weights /= weights.sum()
    return weights
