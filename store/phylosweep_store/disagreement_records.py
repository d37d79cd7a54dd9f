"""What a `disagreement` analysis returns, inside its `FitSetRecord`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from phylosweep_store.plain import Plain

Outcome = Literal[
    "undefined", "same_model", "same_tree", "weak_splits_differ", "support_differs", "conflict"
]

OUTCOMES: dict[Outcome, str] = {
    "undefined": "No two choices to compare",
    "same_model": "Same model",
    "same_tree": "Same topology and supported splits",
    "weak_splits_differ": "Only weak splits differ",
    "support_differs": "Supported splits differ",
    "conflict": "Supported splits conflict",
}
"""In words, from the least to the most serious."""

SUPPORT_NAMES = {"alrt": "SH-aLRT", "ml-bootstrap": "ML bootstrap"}


def seriousness(pair: Mapping[Any, Any]) -> tuple[int, int, float]:
    """Orders the rows of a dataset's pairs of criteria. The last one is the dataset's verdict."""
    rank = list(OUTCOMES).index(pair["outcome"])
    return rank, pair["rf_distance"] or 0, abs(pair["support_change"] or 0)


def elsewhere(split: Mapping[str, Any]) -> str:
    """What one of the `differing_splits` is in the tree that does not support it."""
    return "contradicted" if split["conflicts"] else "weak" if split["in_both_trees"] else "absent"


@dataclass(frozen=True, kw_only=True)
class DisagreementRecord(Plain):
    """How the results under two criteria's choices differ, on one dataset. See `columns`.

    Where the models are the same there are no trees, and every difference is 0.
    """

    criterion_a: str
    criterion_b: str
    model_a: str | None
    model_b: str | None
    outcome: Outcome
    rf_distance: int | None = None
    branch_score: float | None = None
    tree_length_a: float | None = None
    tree_length_b: float | None = None
    loss_a: float | None = None
    loss_b: float | None = None
    support_method: str
    threshold: float
    n_samples: int
    n_supported: int | None = None
    n_supported_only_a: int | None = None
    n_supported_only_b: int | None = None
    n_conflicts: int | None = None
    support_change: float | None = None
    support_change_mcse: float | None = None
    support_change_taxa: str | None = None
    differing_splits: str | None = None
    tree_a: str | None = None
    tree_b: str | None = None
    converged: bool
