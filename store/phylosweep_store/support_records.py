"""What a `support` analysis returns, inside its `FitSetRecord`."""

from dataclasses import dataclass
from typing import Literal

from phylosweep_store.plain import Plain

Method = Literal["mcmc", "jackknife", "bootstrap", "ml-bootstrap"]

LEAST_SUPPORT = 0.01
"""Splits with less are not recorded."""


@dataclass(frozen=True)
class CladeRecord(Plain):
    split: int
    """A bit mask over the run's `taxa`, of the side without the first."""
    support: float
    mcse: float
    correct: bool | None = None
    """None where the reference is silent, or there is none."""


@dataclass(frozen=True, kw_only=True)
class SupportRecord(Plain):
    """One method's support for the splits of one dataset."""

    method: str
    model: str | None = None
    taxa: tuple[str, ...]
    n_samples: int
    """Replicates, or trees kept from the posterior."""
    clades: tuple[CladeRecord, ...]
    """Every split at `LEAST_SUPPORT` or more."""
    consensus: str
    """The majority-rule tree, as Newick with support values."""
    reference: Literal["true tree", "reference tree"] | None = None
    n_reference_splits: int | None = None
    converged: bool = True
    verdict: str | None = None
    asdsf: float | None = None
    min_ess: float | None = None
    max_rhat: float | None = None
    max_split_error: float | None = None
    n_steps: int | None = None
    best_tree: str | None = None
    """Newick: the ML tree, or the strict consensus of the shortest trees."""
    parsimony_length: int | None = None
    consistency_index: float | None = None
    retention_index: float | None = None
    n_shortest_trees: int | None = None
