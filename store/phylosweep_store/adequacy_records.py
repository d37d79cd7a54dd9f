"""What an `adequacy` analysis returns, inside its `FitSetRecord`."""

from collections.abc import Sequence
from dataclasses import dataclass

from phylosweep_store.plain import Plain

LEVEL = 0.05
"""A model is rejected at a P value of this or less."""

STATISTICS = ("overall", "multinomial", "patterns", "composition")
"""In the order of a dataset's records."""


@dataclass(frozen=True, kw_only=True)
class AdequacyRecord(Plain):
    """One statistic of a dataset, beside its values on data simulated from the fitted model."""

    model: str
    criterion: str | None = None
    """The criterion of an earlier analysis whose choice the model is."""
    statistic: str
    observed: float
    expected: float
    sd: float
    p_value: float
    mcse: float
    uncentred_p_value: float
    rejected: bool
    n_samples: int
    converged: bool
    """Whether the fit to the data did, and that to every sample."""

    @property
    def fault(self) -> str:
        """What it says of the data, if it rejects."""
        if self.statistic == "patterns":
            return f"too {'few' if self.observed < self.expected else 'many'} distinct patterns"
        if self.statistic == "composition":
            return "composition differs among the taxa"
        if self.observed < self.expected:
            return "the sites are more predictable than those that the model makes"
        return "the site patterns fit poorly"


def verdict(tests: Sequence[AdequacyRecord]) -> str:
    """One dataset's tests in a sentence or two."""
    overall, *others = tests
    p = f"P = {overall.p_value:.2g}"
    if overall.rejected:
        least = max(LEVEL, min(each.p_value for each in others))
        faults = "; ".join(each.fault for each in others if each.p_value <= least)
        said = f"{overall.model} is rejected ({p}): {faults}."
    else:
        said = f"{overall.model} is not rejected ({p})."
    if abs(overall.p_value - LEVEL) < 2 * overall.mcse:
        said += " That is within Monte Carlo error of the level: draw more samples."
    return said + " Some fits did not converge." * (not overall.converged)
