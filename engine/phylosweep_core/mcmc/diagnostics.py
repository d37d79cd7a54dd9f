"""Whether independent runs agree, and how precise their estimates are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from phylosweep_core.arrays import Floats
from phylosweep_core.mcmc.samples import Samples

MAX_RHAT = 1.02
_ASDSF_FLOOR = 0.1
"""As in MrBayes, the ASDSF is over splits that reach this frequency in some run."""

_BATCHES = 256
_MAX_WATCHED = 2000


@dataclass(frozen=True)
class Stopping:
    budget: float = 10.0
    """CPU minutes, as a fixed formula counts them, so that no result depends on the machine."""
    split_error: float = 0.01
    """The limit on each split's Monte Carlo standard error, and on the ASDSF."""
    ess: float = 200

    @property
    def seconds(self) -> float:
        return 60 * self.budget


@dataclass(frozen=True)
class Diagnostics:
    asdsf: float
    """The average standard deviation of split frequencies among the runs."""
    min_ess: float
    slowest: str
    """The column of the trace that has `min_ess`."""
    max_rhat: float
    max_split_error: float
    n_steps: int
    """Sweeps of the tree in each run, burn-in included."""
    n_runs: int
    stopping: Stopping

    @property
    def shortfalls(self) -> list[str]:
        limit, ess = self.stopping.split_error, self.stopping.ess
        tests = {
            f"the ASDSF is {self.asdsf:.4f}, above {limit:g}": self.asdsf <= limit,
            f"a split's Monte Carlo error is {self.max_split_error:.4f}, above {limit:g}": (
                self.max_split_error <= limit
            ),
            f"the ESS of {self.slowest} is {int(self.min_ess)}, below {ess:g}": self.min_ess >= ess,
            f"R-hat is {self.max_rhat:.3f}, above {MAX_RHAT}": self.max_rhat <= MAX_RHAT,
        }
        return [text for text, passed in tests.items() if not passed]

    @property
    def converged(self) -> bool:
        return not self.shortfalls

    @property
    def verdict(self) -> str:
        if self.converged:
            return f"Converged: {self.n_runs} independent runs agree, and every diagnostic passes."
        return f"Not converged within the budget: {'; '.join(self.shortfalls)}."

    @property
    def split_lag(self) -> float:
        """How many times as many samples the splits need."""
        return (max(self.asdsf, self.max_split_error) / self.stopping.split_error) ** 2

    @property
    def parameter_lag(self) -> float:
        return max(self.stopping.ess / self.min_ess, (self.max_rhat - 1) / (MAX_RHAT - 1))


class SplitEstimates(NamedTuple):
    """Both are (splits in the catalogue,)."""

    frequencies: Floats
    errors: Floats
    asdsf: float


class Check(NamedTuple):
    """The diagnostics of some samples, with the estimates that they judge."""

    diagnostics: Diagnostics
    splits: SplitEstimates


def diagnose(
    samples: Samples,
    splits: SplitEstimates,
    columns: Sequence[str],
    n_steps: int,
    stopping: Stopping,
) -> Diagnostics:
    """`samples` lead with (runs, samples). Traces are judged by their normal scores."""
    ess, rhat = mixing(_ranked(samples.traces))
    return Diagnostics(
        splits.asdsf,
        float(ess.min()),
        columns[int(ess.argmin())],
        float(rhat.max()),
        float(splits.errors.max()),
        n_steps,
        len(samples.traces),
        stopping,
    )


def split_estimates(samples: Samples, n_splits: int) -> SplitEstimates:
    n_runs, n_samples, n_branches = samples.splits.shape
    by_run = np.array([np.bincount(run.ravel(), minlength=n_splits) for run in samples.splits])
    by_run = by_run / n_samples
    frequencies = by_run.mean(axis=0)
    # For the many rare splits, the spread among the runs will do.
    spreads = by_run.std(axis=0, ddof=1)
    errors = spreads / math.sqrt(n_runs)
    watched = np.flatnonzero((frequencies >= 0.005) & (frequencies < 1))
    watched = watched[np.argsort(abs(frequencies[watched] - 0.5), kind="stable")[:_MAX_WATCHED]]
    size = max(1, n_samples // _BATCHES)
    n_batches, width = n_samples // size, len(watched) + 1
    columns = np.full(n_splits, width - 1)
    columns[watched] = np.arange(len(watched))
    cells = columns[samples.splits[:, -n_batches * size :]].reshape(n_runs * n_batches, -1)
    cells += width * np.arange(len(cells))[:, None]
    means = np.bincount(cells.ravel(), minlength=len(cells) * width) / size
    means = means.reshape(n_runs, n_batches, width)[..., :-1]
    errors[watched] = means.std(axis=(0, 1)) / np.sqrt(mixing(means)[0])
    is_inner = np.bincount(samples.splits[0, 0, : (n_branches + 3) // 2], minlength=n_splits) == 0
    common = is_inner & (by_run.max(axis=0) >= _ASDSF_FLOOR)
    return SplitEstimates(
        frequencies, errors, float(spreads[common].mean()) if common.any() else 0.0
    )


def mixing(series: Floats) -> tuple[Floats, Floats]:
    """The effective sample size and R-hat of each column of (runs, samples, columns).

    Both are those of Vehtari et al. (2021), on the halves of the runs, with Geyer's initial
    monotone sequence. Runs that disagree therefore have a small effective size.
    """
    n = series.shape[1] // 2
    halves = np.concatenate([series[:, -2 * n : -n], series[:, -n:]])
    means = halves.mean(axis=1, keepdims=True)
    n_points = 1 << (2 * n).bit_length()
    power = (abs(np.fft.rfft(halves - means, n_points, axis=1)) ** 2).mean(axis=0)
    covariances = np.fft.irfft(power, n_points, axis=0)[:n] / n
    within = covariances[0] * n / (n - 1) + 1e-30
    pooled = covariances[0] + means[:, 0].var(axis=0, ddof=1) + 1e-30
    correlations = 1 - (within - covariances) / pooled
    correlations[0] = 1
    pairs = np.minimum.accumulate(correlations[: n - 1 : 2] + correlations[1::2])
    times = np.maximum(2 * np.maximum(pairs, 0).sum(axis=0) - 1, 0.5)
    return len(halves) * n / times, np.sqrt(pooled / within)


def _ranked(traces: Floats) -> Floats:
    """Each value as the normal quantile of its rank, so that heavy tails do no harm."""
    flat = traces.reshape(-1, traces.shape[-1]).T
    ranks = [
        (ordered.searchsorted(column) + ordered.searchsorted(column, "right")) / 2
        for ordered, column in zip(np.sort(flat), flat, strict=True)
    ]
    return np.asarray(ndtri(np.transpose(ranks) / flat.shape[1])).reshape(traces.shape)
