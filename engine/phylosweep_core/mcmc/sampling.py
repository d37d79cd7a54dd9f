"""Independent runs, from burn-in until their diagnostics pass or the budget is spent.

Burn-in is a series of *lessons*, each of which makes the proposals anew from what the runs have
sampled. Only the samples after the last lesson are kept.
"""

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.mcmc.diagnostics import Check, Diagnostics, Stopping
from phylosweep_core.mcmc.posterior import Posterior, summarised
from phylosweep_core.mcmc.priors import BranchPrior
from phylosweep_core.mcmc.progress import Arrays, Progress, as_arrays, from_arrays
from phylosweep_core.mcmc.runs import N_RUNS, Runs
from phylosweep_core.mcmc.target import Target
from phylosweep_core.models.model import Model

MAX_TAXA = 800
"""A sweep recurses once for each level of the tree."""

_LEAST_LESSONS = 3
_LAST_LESSON = 0.35
"""No lesson begins once this share of the budget is spent."""

_LEAST_SAMPLES = 8
"""Of each run: the fewest that can be diagnosed."""


class Sampling:
    def __init__(
        self,
        patterns: SitePatterns,
        model: Model,
        prior: BranchPrior,
        stopping: Stopping,
        rng: np.random.Generator,
    ) -> None:
        if len(patterns.taxa) > MAX_TAXA:
            raise PhylosweepError(
                f"There are {len(patterns.taxa):,} sequences, and the MCMC takes at most "
                f"{MAX_TAXA}. Choose fewer, or another method."
            )
        self._target, self._stopping = Target(patterns, model, prior), stopping
        self._entropy = rng.integers(2**63, size=2).tolist()
        self._runs: Runs | None = None
        self._check: Check | None = None
        """Of the samples as they are now, if they have been checked."""
        self.diagnostics: Diagnostics | None = None
        """Of the samples since the last lesson, when they were last checked."""

    @property
    def finished(self) -> bool:
        return self._runs is not None and self._runs.progress.finished

    @property
    def spent(self) -> float:
        """The share of the budget."""
        return min(1.0, self._runs.progress.seconds / self._stopping.seconds) if self._runs else 0.0

    def advance(self) -> None:
        """One round, of a few seconds at most unless the alignment is very large."""
        if self._runs is None:
            self._runs = Runs.begun(self._target, self._stopping, self._stream(0))
            return
        runs, progress = self._runs, self._runs.progress
        rng = self._stream(progress.n_rounds)
        progress.n_rounds += 1
        runs.sample(rng)
        self._check = None
        is_due = progress.pace.seconds >= 1.1 * progress.checked_seconds or self.spent == 1
        if not is_due or progress.kept.size < N_RUNS * _LEAST_SAMPLES:
            return
        progress.checked_seconds = progress.pace.seconds
        self._check = runs.checked()
        self.diagnostics = found = self._check.diagnostics
        if self.spent < _LAST_LESSON and _needs_lesson(progress, found):
            runs.relearn(self._check, rng)
            self._check = self.diagnostics = None
        else:
            progress.finished = found.converged or self.spent == 1

    def posterior(self) -> Posterior:
        assert self._runs
        progress = self._runs.progress
        numbers = np.arange(1, progress.kept.size // N_RUNS + 1)
        steps = progress.burn_in_steps + progress.stride * numbers
        masks, check = [*progress.catalogue], self._check or self._runs.checked()
        return summarised(self._target, masks, progress.kept, steps, check)

    def state(self) -> Arrays:
        """All that `restore` needs, as plain arrays."""
        return dict(as_arrays(self._runs.progress)) if self._runs else {}

    def restore(self, state: Arrays) -> None:
        """Go on from the `state` of a sampling with the same arguments, to the same result."""
        self._runs = Runs(self._target, self._stopping, from_arrays(state)) if state else None
        self._check = None

    def _stream(self, round_number: int) -> np.random.Generator:
        return np.random.default_rng([*self._entropy, round_number])


def _needs_lesson(progress: Progress, found: Diagnostics) -> bool:
    """Whether so much sampling lies ahead that better proposals would repay what is dropped."""
    needed = progress.pace.seconds * max(found.split_lag, found.parameter_lag)
    is_ripe = progress.pace.seconds > 0.7 * progress.burn_in_seconds
    return progress.n_lessons < _LEAST_LESSONS or (is_ripe and needed > 3 * progress.seconds)
