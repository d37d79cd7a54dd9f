"""Which model each criterion of a `compare` analysis prefers, overall and within each family."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from phylosweep_core.models.composite import Family
from phylosweep_store.records import FitRecord, SelectionRecord

_ORDINARY = ("aic", "aicc", "bic", "partition_bic")
REMEDIES = ("cv", "cv_corrected", "eic")
"""These fit each model many times more, so they run only when they are asked for."""
CRITERIA = (*_ORDINARY, "marginal_aic", *REMEDIES, "rekl")

_NOT_COMPARABLE = (
    "AIC and BIC cannot fairly compare partition models with mixtures, so they name no overall "
    "winner. See marginal_aic, or set across_families = true."
)


@dataclass(frozen=True)
class Preferences:
    criteria: tuple[str, ...] = ()
    families: tuple[Family, ...] = ()
    """Of each model, in order."""
    across_families: bool = False

    @property
    def notes(self) -> tuple[str, ...]:
        return (_NOT_COMPARABLE,) if any(self._is_withheld(c, "all") for c in self.criteria) else ()

    @property
    def keys(self) -> dict[str, str]:
        """By label. A choice that is withheld has a key of its own, so that it can be asked for."""
        return {
            f"{criterion}:{scope}": f"{criterion}:{scope}"
            + "?" * self._is_withheld(criterion, scope)
            for criterion, scope in self._contests()
        }

    def selections(self, fits: Sequence[FitRecord]) -> tuple[SelectionRecord, ...]:
        pairs = zip(self._contests(), self.keys.values(), strict=True)
        return tuple(self._selection(fits, *contest, key) for contest, key in pairs)

    def _contests(self) -> Iterator[tuple[str, str]]:
        """A family is a scope of its own if it has several of the models, but not all."""
        counts = {family: self.families.count(family) for family in self.families}
        scopes = ["all", *(family for family, n in counts.items() if 1 < n < len(self.families))]
        return ((criterion, scope) for criterion in self.criteria for scope in scopes)

    def _is_withheld(self, criterion: str, scope: str) -> bool:
        is_mixed = scope == "all" and {"partition", "mixture"} <= set(self.families)
        return is_mixed and criterion in _ORDINARY and not self.across_families

    def _selection(
        self, fits: Sequence[FitRecord], criterion: str, scope: str, key: str
    ) -> SelectionRecord:
        if self._is_withheld(criterion, scope):
            return SelectionRecord(criterion_key=key, note=_NOT_COMPARABLE)
        rivals = [
            fit for fit, own in zip(fits, self.families, strict=True) if scope in ("all", own)
        ]
        scored = [
            (score, fit.n_parameters, fit.model)
            for fit in rivals
            if (score := _score(fit, criterion)) is not None
        ]
        if not scored:
            return SelectionRecord(criterion_key=key, note=f"No model has a value of {criterion}.")
        score, _, model = min(scored)
        converged = all(fit.converged for fit in rivals)
        return SelectionRecord(
            criterion_key=key, selected_model=model, score=score, converged=converged
        )


def _score(fit: FitRecord, criterion: str) -> float | None:
    if criterion in fit.scores:
        return fit.scores[criterion].value
    score: float | None = getattr(fit.details, criterion)
    return score
