"""The relative expected Kullback-Leibler divergence that AIC estimates (Liu et al. 2023).

For one fit it is -2 x the expected log-likelihood of a fresh alignment like the fitted one: each
of the fit's blocks gets as many sites of each true block as it had. That is the paper's equations
12 and 13 before their mean over replicates.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.patterns import SitePatterns, site_patterns
from phylosweep_core.arrays import Floats, Indices
from phylosweep_core.fitting.composite_fit import Component, CompositeFit
from phylosweep_core.likelihood.all_patterns import pattern_probabilities
from phylosweep_core.simulation.evolve import evolve

MAX_EXACT_PATTERNS = 4**10
SAMPLED_SITES = 20_000
"""For each true block, where there are too many patterns to list."""


class Divergence(NamedTuple):
    rekl: float
    mcse: float
    """0 if it is exact."""
    true_deviance: float
    """-2 x the data's log-likelihood if each block follows its own mix of the true processes."""
    expected_true_deviance: float
    """The two differ by the luck of this alignment, most of which its AIC shares."""


class Truth:
    """The blocks that generated an alignment, and the patterns over which fits are judged."""

    def __init__(
        self,
        blocks: Sequence[Component],
        data: SitePatterns,
        rng: np.random.Generator,
        max_exact_patterns: int = MAX_EXACT_PATTERNS,
    ) -> None:
        """The alignment of the `data` holds the blocks one after another."""
        self._site_blocks = np.repeat(
            np.arange(len(blocks)), [int(each.n_sites) for each in blocks]
        )
        self._at_sites = np.array([b.log_likelihoods(data)[data.site_patterns] for b in blocks])
        self._sample: SitePatterns | None = None
        if data.alphabet.n_states ** len(data.taxa) > max_exact_patterns:
            codes = np.hstack([evolve(b.tree, b.process(), SAMPLED_SITES, rng) for b in blocks])
            self._sample = site_patterns(Alignment(data.taxa, codes, data.alphabet))
        self._logs = np.array([self._log_probabilities(each) for each in blocks])
        if self._sample is None:
            self._chances = np.exp(self._logs)
        else:
            drawn = self._sample.site_patterns.reshape(len(blocks), -1)
            counts = [np.bincount(each, minlength=self._sample.n_patterns) for each in drawn]
            self._chances = np.array(counts) / SAMPLED_SITES

    def site_counts(self, site_blocks: Indices | None) -> Floats:
        """(fitted blocks, true blocks): the sites that they share. None is a single block."""
        fitted = np.zeros_like(self._site_blocks) if site_blocks is None else site_blocks
        counts = np.zeros((fitted.max() + 1, len(self._logs)))
        np.add.at(counts, (fitted, self._site_blocks), 1)
        return counts

    def divergence(self, fit: CompositeFit, site_blocks: Indices | None) -> Divergence:
        counts = self.site_counts(site_blocks)
        logs = np.array([self._log_probabilities(each) for each in fit.components])
        if fit.model.family == "mixture":
            logs = _mixed(logs, fit.weights[None])
        losses = -2 * counts.T @ logs
        means = np.vecdot(self._chances, losses)
        variance = 0.0
        if self._sample is not None:
            variance = np.vdot(self._chances, (losses - means[:, None]) ** 2) / (SAMPLED_SITES - 1)
        shares = counts / counts.sum(axis=1, keepdims=True)
        own_block = shares[0, :, None] if site_blocks is None else shares[site_blocks].T
        with np.errstate(divide="ignore"):
            true_logs = np.logaddexp.reduce(self._at_sites + np.log(own_block))
        return Divergence(
            float(means.sum()),
            float(np.sqrt(variance)),
            -2 * float(true_logs.sum()),
            -2 * float(np.vdot(self._chances, counts.T @ _mixed(self._logs, shares))),
        )

    def _log_probabilities(self, component: Component) -> Floats:
        if self._sample is not None:
            return component.log_likelihoods(self._sample)
        return np.asarray(
            np.log(pattern_probabilities(component.tree, component.process()) + 1e-300)
        )


def _mixed(logs: Floats, weights: Floats) -> Floats:
    """(mixes, patterns), from log-probabilities (parts, patterns) and `weights` (mixes, parts)."""
    highest = logs.max(axis=0)
    return np.asarray(np.log(weights @ np.exp(logs - highest) + 1e-300) + highest)
