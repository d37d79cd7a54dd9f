"""How the expected statistics change with the fitted values.

The multinomial statistic and the number of patterns mostly measure how variable the data are, and
so do the fitted branch lengths. The data therefore sit near the middle of their own bootstrap, and
a true model is almost never rejected. Taking from each statistic its expectation under its own
fit cures that (Robins, van der Vaart and Ventura 2000).
"""

from functools import cache

import numpy as np
from scipy.special import gammaln

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats
from phylosweep_core.likelihood.kernel import Likelihood, Process
from phylosweep_core.trees.tree import Tree


class Centring:
    """Both expectations are sums over sites of a function of the pattern's probability.

    So one pool of sites from the fitted process gives them for any process near it, by importance
    sampling, and no second level of bootstrap is needed.
    """

    def __init__(self, pool: SitePatterns, sizes: Floats, tree: Tree, process: Process) -> None:
        """`pool` came from `process`, and its weights add up to the number of sites in the data.

        `sizes`, one for each of its sites, are those of the data's classes of gaps.
        """
        self._likelihood, self._sizes = Likelihood(pool, tree), np.empty(pool.n_patterns)
        self._sizes[pool.site_patterns] = sizes
        self._log_likelihoods = self._likelihood.pattern_log_likelihoods(process)
        self._terms = _site_terms(self._log_likelihoods, self._sizes)
        # The ratios have a mean of 1 whatever the gaps, so a trend with gaps would only add noise.
        n_gaps = (pool.codes == pool.alphabet.missing).sum(axis=0)
        basis, roots = np.vander(n_gaps, 2).astype(float), np.sqrt(pool.weights)[:, None]
        self._trend = (basis @ np.linalg.lstsq(basis * roots, self._terms.T * roots)[0]).T

    def shifts(self, process: Process) -> Floats:
        """The rise in the expected multinomial statistic, and in the expected patterns."""
        log_likelihoods = self._likelihood.pattern_log_likelihoods(process)
        ratios = np.exp(log_likelihoods - self._log_likelihoods)
        terms = _site_terms(log_likelihoods, self._sizes)
        rises = ratios * (terms - self._trend) - (self._terms - self._trend)
        return np.asarray(rises @ self._likelihood.weights)


def _site_terms(log_probabilities: Floats, sizes: Floats) -> Floats:
    """(2, patterns): what a site with each pattern is expected to add to the two statistics.

    If N sites of its class of `sizes` show its pattern, it adds ln(N / size / p) and 1 / N. The
    N - 1 others are binomial, for which Poisson is near enough in the first.
    """
    p = np.exp(np.clip(log_probabilities, -600, -1e-12))
    log_counts = np.log1p((sizes - 1) * p)
    log_counts += np.interp(log_counts, *_log_count_table())
    chance_seen = -np.expm1(sizes * np.log1p(-p))
    return np.stack([log_counts - np.log(sizes) - log_probabilities, chance_seen / (sizes * p)])


@cache
def _log_count_table() -> tuple[Floats, Floats]:
    """For a Poisson K: ln(1 + E K), and what E ln(1 + K) differs from it by, which fades to 0."""
    places, counts = np.linspace(1e-9, 7, 141), np.arange(1500)
    means = np.expm1(places)[:, None]
    chances = np.exp(counts * np.log(means) - means - gammaln(counts + 1))
    return places, chances @ np.log1p(counts) - places
