"""The second mode that a wide prior on branch lengths can make.

With rates that vary among sites, a very long tree with a small shape fits nearly as well as the
likelihood's own, and has far more room under such a prior. No chain walks from one to the other.
"""

from typing import NamedTuple

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.mcmc.chain import Chain, Lesson, Pace
from phylosweep_core.mcmc.peaks import RIVAL, Starts
from phylosweep_core.mcmc.record import Record
from phylosweep_core.mcmc.samples import Catalogue, tabulated
from phylosweep_core.mcmc.sweeps import Moves
from phylosweep_core.mcmc.target import State, Target

_CYCLES = 40
_WIDE = 4.0
"""A prior is wide if it expects a tree this many times as long as the likelihood's."""


class _Mode(NamedTuple):
    states: list[State]
    covariance: Floats
    log_mass: float
    """By a normal approximation on one topology, so only to within some log units."""
    seconds: float


def in_heavier_mode(target: Target, peaks: Starts, rng: np.random.Generator) -> Starts:
    """The likelihood's `peaks`, or long trees in their place, or some of each if it is close."""
    found, covariance = peaks.states, peaks.covariance
    if not _may_have_long_trees(target, found[0], rng):
        return peaks
    own = _mode_around(target, found[:1], covariance, rng)
    long = _mode_around(target, _from_prior(target, found[0], rng), covariance, rng)
    seconds, ends = peaks.seconds + own.seconds + long.seconds, long.states[::-1][: len(found)]
    if long.log_mass > own.log_mass + RIVAL:
        return Starts(ends, long.states, long.covariance, seconds, has_long_trees=True)
    if long.log_mass > own.log_mass - RIVAL:
        # With runs in both modes, the diagnostics will say that they disagree.
        both = [state for pair in zip(found, ends, strict=True) for state in pair]
        return Starts(both, [*found, *long.states], covariance, seconds, has_long_trees=True)
    return peaks._replace(seconds=seconds)


def _may_have_long_trees(target: Target, peak: State, rng: np.random.Generator) -> bool:
    """The gamma-Dirichlet prior gives a longer tree no more room."""
    expected = target.prior.draw(target.n_branches, rng).sum()
    is_wide = expected > _WIDE * target.branches.lengths(peak.positions)[0].sum()
    return is_wide and target.prior.kind != "gammadir" and "shape" in target.model.names


def _from_prior(target: Target, peak: State, rng: np.random.Generator) -> list[State]:
    """The peak with lengths drawn from the prior, and with the shape that suits those best."""
    draws = [target.branches.near(target.prior.draw(target.n_branches, rng)) for _ in range(30)]
    state, likelihood = target.with_kernel(peak._replace(positions=draws[0]))
    at = target.model.names.index("shape") - len(target.model.names)
    models = np.tile(peak.model, (12, 1))
    models[:, at] = np.linspace(-4, 0, 12)
    model = max(
        models,
        key=lambda each: target.height(likelihood, state._replace(model=each).vector).log_density,
    )
    return [peak._replace(positions=each, model=model) for each in draws]


def _mode_around(
    target: Target, starts: list[State], covariance: Floats, rng: np.random.Generator
) -> _Mode:
    """Move only the lengths and parameters, twice, each time learning from the states before."""
    catalogue, pace, states = Catalogue(), Pace(), starts
    for _ in range(2):
        lesson = Lesson.of_peaks(tabulated(target, catalogue, states), len(catalogue), covariance)
        chain = Chain(target, [*catalogue], lesson, Record())
        states = chain.run(states[-1], _CYCLES, [Moves()], pace, rng, 0.4)[_CYCLES // 4 :]
        covariance = 0.8 * tabulated(target, catalogue, states).covariance() + 0.2 * covariance
    return _Mode(states, covariance, _log_mass(target, states), pace.seconds)


def _log_mass(target: Target, states: list[State]) -> float:
    """The mean log density plus the entropy, both less a constant."""
    ordered = [target.with_kernel(state) for state in states]
    heights = [target.height(kernel, state.vector).log_density for state, kernel in ordered]
    spreads = np.std([state.vector for state, _ in ordered], axis=0)
    return float(np.mean(heights) + np.log(spreads + 1e-9).sum())
