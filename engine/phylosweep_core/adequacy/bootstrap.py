"""Simulate from a fit, with the data's gaps, and measure each sample as the data were measured."""

import math
from dataclasses import dataclass, replace

import numpy as np

from phylosweep_core.adequacy.centring import Centring
from phylosweep_core.adequacy.p_values import PValue, extremes, p_value
from phylosweep_core.adequacy.statistics import class_sizes, composition, multinomial, unambiguous
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.composite_fit import composite_fit
from phylosweep_core.fitting.composite_starts import from_own_fits
from phylosweep_core.fitting.estimator import Estimate, Estimator
from phylosweep_core.models.composite import Composite
from phylosweep_core.models.model import Model
from phylosweep_core.simulation.evolve import evolve
from phylosweep_core.simulation.gaps import gap_mask, with_gaps
from phylosweep_core.trees.tree import Tree

_STATISTICS = "multinomial", "patterns", "composition"
_TWO_SIDED, _CLASSICALLY_TWO_SIDED = (True, True, False), (False, True, False)
"""Goldman counts only a high multinomial statistic. But with many taxa nearly every pattern is
unique, the statistic is a constant less the log-likelihood, and misfit can move it either way."""

_POOL_SITES_PER_PARAMETER = 400
"""The pool's noise is then 1 / 400 of the variance of a statistic before centring."""
_MOST_POOL_COPIES = 20
"""Of the alignment. So many cost about as much to evaluate as one sample costs to fit."""
_MOST_POOL_CELLS = 4_000_000


@dataclass(frozen=True)
class Outcome:
    """One statistic of the data among those of the samples, once these are centred."""

    observed: float
    expected: float
    sd: float
    p: PValue
    uncentred_p: float
    """That of the classical test."""


@dataclass(frozen=True, eq=False)
class Adequacy:
    outcomes: dict[str, Outcome]
    """By statistic. The last is "overall": the least P value in any of the others' tails."""
    converged: bool
    """Whether every fit did. A sample whose fit did not is counted with the rest."""


def parametric_bootstrap(
    alignment: Alignment, tree: Tree, model: Model, n_samples: int, rng: np.random.Generator
) -> Adequacy:
    """The model's free values and the branch lengths are fitted each time, on this topology."""
    data, composite = unambiguous(alignment), Composite((model,))
    gaps, sizes = gap_mask(data), class_sizes(data)
    estimator = Estimator(site_patterns(data), composite, tree)
    estimate = from_own_fits(estimator, tree)
    fit, [start] = composite_fit(estimator, estimate), estimate.points
    process = fit.components[0].process()

    def simulated(copies: int) -> Alignment:
        codes = evolve(tree, process, copies * data.n_sites, rng)
        return with_gaps(replace(data, codes=codes), np.tile(gaps, copies))

    copies = _pool_copies(data, fit.n_parameters)
    pool = site_patterns(simulated(copies))
    pool = replace(pool, weights=pool.weights / copies)
    centring = Centring(pool, np.tile(sizes, copies), tree, process)
    # Every sample starts at the values that made it, with the curvature that is expected there.
    curvature = Estimator(pool, composite, tree).surfaces(tree)[0].curvature(start)
    values, shifts = np.zeros((2, n_samples + 1, len(_STATISTICS)))
    values[0], converged = _statistics(estimator, estimate, sizes), fit.converged
    for row in range(1, n_samples + 1):
        estimator = Estimator(site_patterns(simulated(1)), composite, tree)
        estimate = estimator.optimise(tree, [start.coordinates], [curvature])
        values[row] = _statistics(estimator, estimate, sizes)
        shifts[row, :2] = centring.shifts(estimator.components(estimate)[0].process())
        converged &= estimate.points[0].converged
    return Adequacy(_outcomes(values, shifts), converged)


def _pool_copies(data: Alignment, n_parameters: int) -> int:
    wanted = math.ceil(_POOL_SITES_PER_PARAMETER * n_parameters / data.n_sites)
    return max(1, min(wanted, _MOST_POOL_COPIES, _MOST_POOL_CELLS // data.codes.size))


def _statistics(estimator: Estimator, estimate: Estimate, sizes: Floats) -> list[float]:
    patterns = estimator.patterns
    gain = multinomial(patterns, sizes, estimate.log_likelihood)
    return [gain, patterns.n_patterns, composition(patterns)]


def _outcomes(values: Floats, shifts: Floats) -> dict[str, Outcome]:
    """Both are (the data and then each sample, statistics)."""
    centred = values - shifts
    outcomes = {
        name: _outcome(
            centred[:, at],
            p_value(centred[:, at], _TWO_SIDED[at]),
            p_value(values[:, at], _CLASSICALLY_TWO_SIDED[at]),
        )
        for at, name in enumerate(_STATISTICS)
    }
    least, ranks = extremes(centred, _TWO_SIDED)
    _, uncentred = extremes(values, _CLASSICALLY_TWO_SIDED)
    return outcomes | {"overall": _outcome(least, p_value(ranks), p_value(uncentred))}


def _outcome(values: Floats, p: PValue, uncentred: PValue) -> Outcome:
    return Outcome(values[0], values[1:].mean(), values[1:].std(ddof=1), p, uncentred.value)
