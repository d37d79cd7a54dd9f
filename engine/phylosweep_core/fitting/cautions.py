"""Signs that the theory behind AIC and BIC does not hold for a fit (Liu et al. 2023)."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.composite_fit import Component
from phylosweep_core.fitting.coordinates import MAX_BRANCH_LENGTH, MIN_BRANCH_LENGTH, MIN_SHAPE
from phylosweep_core.models.model import Model
from phylosweep_core.models.parameters import Parameters

FEW_SUBSTITUTIONS = 5


def n_short_edges(branch_lengths: Floats, n_sites: float) -> int:
    """The edges on which fewer than 5 substitutions are expected in that many sites."""
    return int(np.count_nonzero(branch_lengths < FEW_SUBSTITUTIONS / n_sites))


def on_bounds(model: Model, parameters: Parameters, branch_lengths: Floats) -> list[str]:
    """The kinds of estimate that lie on the edge of their range."""
    rates, free_shape = parameters.exchangeabilities, model.gamma and model.shape is None
    found = {
        "zero_length": branch_lengths.min() < 1.01 * MIN_BRANCH_LENGTH,
        "max_length": branch_lengths.max() > 0.999 * MAX_BRANCH_LENGTH[model.alphabet.name],
        "rate": model.matrix.n_rates and model.rates is None and rates.min() < 1e-5 * rates.max(),
        "frequency": model.frequency_mode == "ml" and parameters.frequencies.min() < 1e-5,
        "shape": free_shape and not 1.001 * MIN_SHAPE < parameters.shape < np.inf,
        "p_inv": model.invariable and model.p_inv is None and parameters.p_inv == 0,
    }
    return [name for name, is_found in found.items() if is_found]


def has_collapsed(classes: Sequence[Component]) -> bool:
    """Whether a class explains less than one site, or two differ by less than the data can show."""
    return any(each.n_sites < 1 for each in classes) or any(
        min(a.n_sites, b.n_sites) * np.sum((_root_counts(a) - _root_counts(b)) ** 2) < 0.25
        for a, b in combinations(classes, 2)
    )


def _root_counts(component: Component) -> Floats:
    """Roots of what a site is expected to show: changes by branch and by kind, and each state."""
    lengths, values = component.tree.branch_lengths, component.parameters
    kinds = lengths.sum() * values.exchangeabilities / values.exchangeabilities.sum()
    return np.asarray(np.sqrt(np.concatenate([lengths, kinds, values.frequencies])))
