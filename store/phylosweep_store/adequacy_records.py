"""What an `adequacy` analysis returns, inside its `FitSetRecord`."""

from dataclasses import dataclass

from phylosweep_store.plain import Plain


@dataclass(frozen=True, kw_only=True)
class AdequacyRecord(Plain):
    """One statistic of a dataset, beside its values on data simulated from the fitted model."""

    model: str
    criterion: str | None = None
    """The criterion of an earlier analysis whose choice the model is."""
    statistic: str
    observed: float
    expected: float
    sd: float | None
    p_value: float
    mcse: float
    rejected: bool
    n_samples: int
    converged: bool
