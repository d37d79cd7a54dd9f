"""Marginal AIC, which puts a partition model on the scale of a mixture."""

from dataclasses import replace

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.composite_fit import Component, CompositeFit


def marginal_aic(fit: CompositeFit, patterns: SitePatterns) -> float:
    """AIC when each site may belong to any block, with the block's share of sites as its chance.

    Nothing is fitted again, and those shares are not counted as parameters. For a model without
    blocks this is the ordinary AIC. `patterns` are those of the whole alignment.
    """
    log_likelihood = fit.log_likelihood
    if fit.model.family == "partition":
        logs = [_under_block(block, patterns) for block in fit.components]
        mixed = np.logaddexp.reduce(logs + np.log(fit.weights)[:, None])
        log_likelihood = float(patterns.weights @ mixed)
    return -2 * log_likelihood + 2 * fit.n_parameters


def _under_block(block: Component, patterns: SitePatterns) -> Floats:
    """A taxon that the block lacks gets only the block's stationary frequency."""
    absent, alphabet = list(block.absent), patterns.alphabet
    codes = patterns.codes.copy()
    codes[absent] = alphabet.missing
    stationary = np.log(alphabet.allowed_states @ block.parameters.frequencies)
    present = block.log_likelihoods(replace(patterns, codes=codes))
    return np.asarray(present + stationary[patterns.codes[absent]].sum(axis=0))
