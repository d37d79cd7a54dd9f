"""The numbers that define a substitution process."""

from dataclasses import dataclass

from phylosweep_core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Parameters:
    """A reversible process with rate variation among sites, ready to simulate or evaluate."""

    exchangeabilities: Floats
    """(pairs of states,): the upper triangle row by row, on any scale; DNA fits have GT = 1."""
    frequencies: Floats
    """(states,)"""
    p_inv: float = 0.0
    """The proportion of invariable sites."""
    shape: float = float("inf")
    """The shape of the gamma distribution of rates; infinite when rates are equal."""
    n_categories: int = 1
    """Discrete gamma categories; 1 without +G."""
