"""Made-up fits for testing the criteria."""

import numpy as np

from phylosweep_core.fitting.fit import Fit
from phylosweep_core.models.parameters import Parameters
from phylosweep_core.trees.tree import Tree


def made_up_fit(model, log_likelihood, lengths=(0.1, 0.2, 0.3), shape=1.0):
    """A fit on a star tree."""
    n_taxa = len(lengths)
    tree = Tree(tuple(map(str, range(n_taxa))), np.full(n_taxa, n_taxa), np.array(lengths))
    parameters = Parameters(np.ones(6), np.full(4, 0.25), shape=shape if model.gamma else np.inf)
    return Fit(model, parameters, tree, log_likelihood, model.n_parameters + n_taxa, True)
