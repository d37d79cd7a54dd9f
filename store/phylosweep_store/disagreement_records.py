"""What a `disagreement` analysis returns, inside its `FitSetRecord`."""

from dataclasses import dataclass

from phylosweep_store.plain import Plain


@dataclass(frozen=True, kw_only=True)
class DisagreementRecord(Plain):
    """How the results under two criteria's choices differ, on one dataset."""

    criterion_a: str
    criterion_b: str
    model_a: str | None
    model_b: str | None
    tree_a: str | None = None
    tree_b: str | None = None
    tree_length_a: float | None = None
    tree_length_b: float | None = None
    rf_distance: int | None = None
    branch_score: float | None = None
    n_supported: int | None = None
    n_supported_only_a: int | None = None
    n_supported_only_b: int | None = None
    n_conflicts: int | None = None
    support_change: float | None = None
    support_change_mcse: float | None = None
    converged: bool = True
