"""The independent runs, which advance together and take their lessons together."""

import math

import numpy as np

from phylosweep_core.mcmc.burn_in import climbs_in, excursions, high_peaks, next_lesson, scout
from phylosweep_core.mcmc.chain import Chain, Lesson, Pace
from phylosweep_core.mcmc.diagnostics import Check, Stopping, diagnose, split_estimates
from phylosweep_core.mcmc.long_trees import in_heavier_mode
from phylosweep_core.mcmc.posterior import columns
from phylosweep_core.mcmc.progress import Progress
from phylosweep_core.mcmc.samples import Catalogue, Samples, combined, tabulated
from phylosweep_core.mcmc.sweeps import Moves
from phylosweep_core.mcmc.target import Target

N_RUNS = 4

_GUIDED = Moves(nni=0.2, slide=0.3, jump=1.0, leaps=True)
_THOROUGH = Moves(nni=1.0, spr=0.3, slide=1.0, jump=1.0, leaps=True, least_doubt=0.5)
"""The first sweep of a cycle also tries what the guide has never seen."""

_MAX_CYCLE_SWEEPS = 12
_CLIMBS = 36
"""Enough to find, 99 times in 100, an island that one climb in eight leads to."""

_ROUND_SECONDS = 3.0


class Runs:
    def __init__(self, target: Target, stopping: Stopping, progress: Progress) -> None:
        self._target, self._stopping, self.progress = target, stopping, progress
        self._chain = Chain(target, [*progress.catalogue], progress.lesson, progress.record)

    @classmethod
    def begun(cls, target: Target, stopping: Stopping, rng: np.random.Generator) -> "Runs":
        """Each from a peak of its own, if there are enough."""
        catalogue = Catalogue()
        n_climbs = min(max(climbs_in(0.12 * stopping.seconds, target), N_RUNS), _CLIMBS)
        starts = in_heavier_mode(target, high_peaks(target, n_climbs, N_RUNS, rng), rng)
        scouting = scout(target, catalogue, starts, rng)
        progress = Progress(
            catalogue,
            Lesson.of_peaks(scouting.samples.flat(), len(catalogue), starts.covariance),
            scouted=scouting.samples.flat(),
            current=scouting.samples.at(np.s_[:N_RUNS, -1]),
            kept=scouting.samples.at(np.s_[:N_RUNS, :0]),
            pace=Pace(scouting.step),
            burn_in_seconds=scouting.seconds,
            has_long_trees=starts.has_long_trees,
        )
        runs = cls(target, stopping, progress)
        runs._settle(rng)
        return runs

    def sample(self, rng: np.random.Generator) -> None:
        """Add about an eighth to the samples."""
        progress, pace, stopping = self.progress, self.progress.pace, self._stopping
        n_steps, n_cycles = pace.n_sweeps // N_RUNS, pace.n_flights // N_RUNS
        price = pace.seconds / n_cycles if n_cycles else 12 * N_RUNS * self._target.gradient_seconds
        affordable = min(_ROUND_SECONDS, stopping.seconds - progress.seconds) / price
        wanted = max(6 * progress.n_lessons, n_cycles / 8)
        fresh = self._run(max(math.ceil(min(wanted, affordable)), 1), rng)
        fresh = fresh.at(np.s_[:, -(n_steps + 1) % progress.stride :: progress.stride])
        progress.kept = combined([progress.kept, fresh], np.concatenate, axis=1)
        # Even thinned, the samples number several times the effective size that is asked for.
        if progress.kept.size > max(2 / stopping.split_error**2, 16 * stopping.ess, 4000):
            progress.kept, progress.stride = progress.kept.at(np.s_[:, 1::2]), 2 * progress.stride

    def checked(self) -> Check:
        progress = self.progress
        n_steps = progress.burn_in_steps + progress.pace.n_sweeps // N_RUNS
        splits = split_estimates(progress.kept, len(progress.catalogue))
        found = diagnose(progress.kept, splits, columns(self._target), n_steps, self._stopping)
        return Check(found, splits)

    def relearn(self, check: Check, rng: np.random.Generator) -> None:
        progress, pace, found = self.progress, self.progress.pace, check.diagnostics
        self._explore(rng)
        # Sweeps get as much time as trajectories, or less if the splits are the nearer to passing.
        share = min(1, found.split_lag / found.parameter_lag)
        equal = pace.flight_seconds / pace.n_flights * pace.n_sweeps / pace.sweep_seconds
        progress.cycle_sweeps = min(max(round(share * equal), 1), _MAX_CYCLE_SWEEPS)
        # Exploring has added splits that the runs never had.
        errors = np.pad(
            check.splits.errors, (0, len(progress.catalogue) - len(check.splits.errors))
        )
        progress.lesson = next_lesson(
            progress.lesson, progress.scouted, progress.kept, pace, errors, progress.record
        )
        self._chain = Chain(self._target, [*progress.catalogue], progress.lesson, progress.record)
        self._settle(rng)

    def _explore(self, rng: np.random.Generator) -> None:
        """Look for more peaks, with an effort in proportion to that since the last lesson."""
        progress, target, catalogue = self.progress, self._target, self.progress.catalogue
        pace, starts = Pace(progress.pace.step), progress.current.states([*catalogue])
        n_cycles = 2 + progress.pace.n_flights // (5 * N_RUNS)
        visited = excursions(self._chain, starts, n_cycles, pace, rng)
        found = [progress.scouted, tabulated(target, catalogue, visited)]
        progress.burn_in_seconds += pace.seconds
        n_climbs = min(climbs_in(0.1 * progress.pace.seconds, target), 2 * _CLIMBS)
        if n_climbs >= N_RUNS and not progress.has_long_trees:
            scouting = scout(target, catalogue, high_peaks(target, n_climbs, 1, rng), rng)
            found.append(scouting.samples.flat())
            progress.burn_in_seconds += scouting.seconds
        progress.scouted = combined(found, np.concatenate)

    def _settle(self, rng: np.random.Generator) -> None:
        """Tune the step to a new lesson, and count everything so far as burn-in."""
        progress = self.progress
        n_cycles = 2 + progress.pace.n_flights // (8 * N_RUNS)
        progress.kept = self._run(n_cycles, rng, 0.6 / n_cycles**0.5).at(np.s_[:, :0])
        progress.n_lessons += 1
        progress.burn_in_steps += progress.pace.n_sweeps // N_RUNS
        progress.burn_in_seconds += progress.pace.seconds + self._chain.seconds
        progress.pace, progress.stride, progress.checked_seconds = Pace(progress.pace.step), 1, 0.0

    def _run(self, n_cycles: int, rng: np.random.Generator, adaptation: float = 0.0) -> Samples:
        progress, catalogue = self.progress, self.progress.catalogue
        sweeps = [_THOROUGH] + [_GUIDED] * (progress.cycle_sweeps - 1)
        chains = [
            self._chain.run(state, n_cycles, sweeps, progress.pace, rng, adaptation)
            for state in progress.current.states([*catalogue])
        ]
        samples = combined([tabulated(self._target, catalogue, each) for each in chains], np.stack)
        progress.current = samples.at(np.s_[:, -1])
        return samples
