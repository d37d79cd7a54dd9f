"""The result of fitting one model."""

from dataclasses import dataclass

from phylosweep_core.models.model import Model
from phylosweep_core.models.parameters import Parameters
from phylosweep_core.trees.tree import Tree


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    parameters: Parameters
    tree: Tree
    """The topology with the estimated branch lengths."""
    log_likelihood: float
    n_parameters: int
    """K: the model's free parameters and the estimated branch lengths."""
    converged: bool
