"""Learn the proposals: first from short chains on every peak, then from the runs themselves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.mcmc.chain import Chain, Lesson, Pace
from phylosweep_core.mcmc.hamiltonian import shared_covariance
from phylosweep_core.mcmc.peaks import RIVAL, Starts, peaks
from phylosweep_core.mcmc.record import Record
from phylosweep_core.mcmc.samples import Catalogue, Samples, combined, tabulated
from phylosweep_core.mcmc.sweeps import Moves
from phylosweep_core.mcmc.target import State, Target

_GRADIENTS_PER_CLIMB = 120
"""About what a climb to a peak costs."""

_MAX_SCOUTS = 12
_SCOUTING = [Moves(nni=1.0, least_doubt=1.0)] * 2
_SCOUT_CYCLES = 6
_SCOUT_SHARE = 0.15
"""The most of a lesson that comes from scouts, which keep islands within reach of the runs."""

_COLD = Moves(nni=1.0, jump=0.5, least_doubt=0.5)
_HOT = Moves(nni=1.5, spr=0.4, slide=1.0, least_doubt=1.0, heat=0.45)

_MAX_SAMPLES, _MAX_BRANCHES = 4000, 300_000
"""Of the runs' samples, a lesson takes at most so many, with at most so many branches in all."""


class Scouting(NamedTuple):
    samples: Samples
    """(scouts, samples), from the highest peak to the lowest."""
    step: float
    seconds: float


def climbs_in(seconds: float, target: Target) -> int:
    return int(seconds / (_GRADIENTS_PER_CLIMB * target.gradient_seconds))


def high_peaks(target: Target, n_climbs: int, n_least: int, rng: np.random.Generator) -> Starts:
    """Those worth scouting, with lower ones or repeats to make up `n_least`."""
    found = peaks(target, n_climbs, rng)
    n_rivals = sum(each.log_likelihood > found[0].log_likelihood - RIVAL for each in found)
    found = (found * n_least)[: max(n_least, min(n_rivals, _MAX_SCOUTS, n_climbs))]
    seconds = n_climbs * _GRADIENTS_PER_CLIMB * target.gradient_seconds
    return Starts(found, found, shared_covariance(target, found[0]), seconds)


def scout(
    target: Target, catalogue: Catalogue, starts: Starts, rng: np.random.Generator
) -> Scouting:
    """A short chain from each start."""
    taught = tabulated(target, catalogue, starts.taught)
    lesson = Lesson.of_peaks(taught, len(catalogue), starts.covariance)
    chain, pace = Chain(target, [*catalogue], lesson, Record()), Pace()
    chains = [chain.run(each, _SCOUT_CYCLES, _SCOUTING, pace, rng, 0.4) for each in starts.states]
    scouted = combined([tabulated(target, catalogue, each[2:]) for each in chains], np.stack)
    return Scouting(scouted, pace.step, starts.seconds + pace.seconds)


def excursions(
    chain: Chain, starts: Sequence[State], n_cycles: int, pace: Pace, rng: np.random.Generator
) -> list[State]:
    """Heat and cool a copy of each run, again and again, to find the lesser peaks near it.

    A run that strayed onto one that no lesson had described would stay there for a long time.
    """
    sweeps = [_COLD, _HOT, _HOT, _COLD]
    # The first sweep of a cycle follows the trajectory that fits the lengths to the new tree.
    taken = slice(len(sweeps), None, len(sweeps))
    return [
        each for start in starts for each in chain.run(start, n_cycles, sweeps, pace, rng)[taken]
    ]


def next_lesson(
    last: Lesson, scouted: Samples, runs: Samples, pace: Pace, errors: Floats, record: Record
) -> Lesson:
    """`runs` were sampled under the `last` lesson at this `pace`, and have these `errors`."""
    limit = min(_MAX_SAMPLES, _MAX_BRANCHES // runs.splits.shape[-1])
    runs = runs.flat().at(np.s_[:: runs.size // limit + 1])
    worth = min(runs.size, 2 * pace.n_flights)
    scout_weight = min(0.5, _SCOUT_SHARE * min(worth, 10 * worth**0.5) / scouted.size)
    urgency = (errors / max(errors.max(), 1e-9)) ** 2
    trust = pace.n_flights / (pace.n_flights + 3 * len(last.covariance))
    # What the runs met before is not forgotten, but fades.
    thinning = 1 + 2 * last.samples.size // limit
    earlier, fading = last.samples.at(np.s_[::thinning]), last.weights[::thinning]
    fading = fading * min(thinning, 0.3 * worth / fading.sum())
    return Lesson(
        combined([earlier, scouted, runs], np.concatenate),
        np.append(fading, np.repeat([scout_weight, worth / runs.size], [scouted.size, runs.size])),
        np.maximum(urgency, np.pad(last.urgency, (0, len(errors) - len(last.urgency))) / 2),
        trust * runs.covariance() + (1 - trust) * last.covariance,
        record.table(),
    )
