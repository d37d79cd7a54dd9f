"""Slow, obvious twins of the likelihood, which share no code with it."""

from itertools import product

import numpy as np
from scipy import integrate, linalg, special, stats

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.patterns import site_patterns


def rate_matrix(exchangeabilities, frequencies):
    n = len(frequencies)
    q = np.zeros((n, n))
    q[np.triu_indices(n, 1)] = exchangeabilities
    q = (q + q.T) * frequencies
    q -= np.diag(q.sum(axis=1))
    return q / -(frequencies @ np.diag(q))


def category_rates(shape, n_categories):
    if np.isinf(shape):
        return np.ones(n_categories)
    gamma = stats.gamma(shape, scale=1 / shape)
    cuts = np.linspace(0, 1, n_categories + 1)
    return np.array(
        [n_categories * integrate.quad(gamma.ppf, *cuts[c : c + 2])[0] for c in range(n_categories)]
    )


def pruned(tree, allowed, matrices, frequencies):
    """The log-likelihood of each site, from `allowed`: (taxa, sites, states), worked in logs."""
    with np.errstate(divide="ignore"):
        logs = [*np.log(allowed), *np.zeros((tree.root + 1 - tree.n_taxa, *allowed.shape[1:]))]
        for node, parent in enumerate(tree.parents):
            terms = np.log(np.abs(matrices[node])) + logs[node][:, None, :]
            logs[parent] = logs[parent] + special.logsumexp(terms, axis=2)
        return special.logsumexp(logs[-1], b=frequencies, axis=1)


def site_log_likelihoods(alignment, tree, parameters):
    allowed = alignment.alphabet.allowed_states[alignment.codes]
    frequencies, p_inv = parameters.frequencies, parameters.p_inv
    q = rate_matrix(parameters.exchangeabilities, frequencies)
    rates = category_rates(parameters.shape, parameters.n_categories) / (1 - p_inv)
    terms = [
        pruned(
            tree, allowed, linalg.expm(q * rate * tree.branch_lengths[:, None, None]), frequencies
        )
        + np.log((1 - p_inv) / len(rates))
        for rate in rates
    ]
    with np.errstate(divide="ignore"):
        terms.append(np.log(p_inv * (allowed.prod(axis=0) @ frequencies)))
    return special.logsumexp(terms, axis=0)


def every_pattern(tree, alphabet):
    columns = np.array([*product(range(alphabet.n_states), repeat=tree.n_taxa)], dtype=np.uint8)
    return Alignment(tree.taxa, columns.T, alphabet)


def expected_patterns(tree, parameters, alphabet, n_sites):
    """Every pattern, weighted by how often it is expected: data with no noise."""
    alignment = every_pattern(tree, alphabet)
    patterns = site_patterns(alignment)
    probabilities = np.exp(site_log_likelihoods(alignment, tree, parameters))
    patterns.weights[patterns.site_patterns] = n_sites * probabilities
    return patterns
