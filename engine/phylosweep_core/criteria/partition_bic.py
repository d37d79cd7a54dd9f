"""The BIC of a partition model, as in equation 14 of Liu et al. (2023)."""

import numpy as np

from phylosweep_core.fitting.composite_fit import CompositeFit


def partition_bic(fit: CompositeFit) -> float:
    """A parameter of one block costs the logarithm of that block's sites, not of all the sites.

    Of proportional blocks, each but the largest has a rate of its own. For a model without blocks
    this is the ordinary BIC.
    """
    sizes = np.array([each.n_sites for each in fit.components])
    own = np.zeros(len(sizes))
    if fit.model.family == "partition":
        own += fit.model.own_parameters()
        if fit.model.edges == "unlinked":
            own += [each.n_branches for each in fit.components]
        if fit.model.edges == "proportional":
            own += np.arange(len(sizes)) != sizes.argmax()
    shared = fit.n_parameters - own.sum()
    return float(-2 * fit.log_likelihood + own @ np.log(sizes) + shared * np.log(sizes.sum()))
