"""Which model each criterion of a `compare` analysis prefers, overall and within each family."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from phylosweep.analyses.analysis import Workbench
from phylosweep.analyses.own_criteria import as_scores_or_name
from phylosweep.methods.code import OwnError
from phylosweep.methods.functions import BuiltIn, Function, Own, function_key, returned_by
from phylosweep.methods.inputs import DATA_INPUTS, data_inputs
from phylosweep_core.models.composite import Family
from phylosweep_store.records import FitRecord, Score, SelectionRecord

INPUTS = ("fits", *DATA_INPUTS)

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
    criteria: Mapping[str, Own | None] = field(default_factory=dict)
    """By label: a user's function, or None for a score that the fits hold."""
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
            f"{criterion}:{scope}": f"{function_key(self._function(criterion))}:{scope}"
            + "?" * self._is_withheld(criterion, scope)
            for criterion, scope in self._contests()
        }

    def selections(
        self, fits: Sequence[FitRecord], bench: Workbench
    ) -> tuple[SelectionRecord, ...]:
        pairs = zip(self._contests(), self.keys.values(), strict=True)
        return tuple(self._selection(fits, bench, *contest, key) for contest, key in pairs)

    def _function(self, criterion: str) -> Function:
        return self.criteria[criterion] or BuiltIn(criterion, partial(_stored_scores, criterion))

    def _contests(self) -> Iterator[tuple[str, str]]:
        """A family is a scope of its own if it has several of the models, but not all."""
        counts = {family: self.families.count(family) for family in self.families}
        scopes = ["all", *(family for family, n in counts.items() if 1 < n < len(self.families))]
        return ((criterion, scope) for criterion in self.criteria for scope in scopes)

    def _is_withheld(self, criterion: str, scope: str) -> bool:
        is_mixed = scope == "all" and {"partition", "mixture"} <= set(self.families)
        return is_mixed and criterion in _ORDINARY and not self.across_families

    def _selection(
        self, fits: Sequence[FitRecord], bench: Workbench, criterion: str, scope: str, key: str
    ) -> SelectionRecord:
        if self._is_withheld(criterion, scope):
            return SelectionRecord(criterion_key=key, note=_NOT_COMPARABLE)
        rivals = [
            fit for fit, own in zip(fits, self.families, strict=True) if scope in ("all", own)
        ]
        function, own = self._function(criterion), self.criteria[criterion]
        inputs = data_inputs(lambda: bench.dataset, "criterion", function.name, own and own.seed)
        try:
            result = function({**inputs, "fits": lambda: rivals})
            with returned_by(function):
                result = as_scores_or_name(result, [fit.model for fit in rivals])
        except OwnError as error:
            return SelectionRecord(criterion_key=key, note=str(error), failed=True)
        converged = all(fit.converged for fit in rivals)
        if isinstance(result, str):
            return SelectionRecord(criterion_key=key, selected_model=result, converged=converged)
        scores = {fit.model: Score(value) for fit, value in zip(rivals, result, strict=True)}
        scored = [
            (score, fit.n_parameters, fit.model)
            for fit in rivals
            if (score := scores[fit.model].value) is not None
        ]
        if not scored:
            return SelectionRecord(criterion_key=key, note=f"No model has a value of {criterion}.")
        score, _, model = min(scored)
        return SelectionRecord(
            criterion_key=key,
            selected_model=model,
            score=score,
            converged=converged,
            scores=scores if own else {},
        )


def _stored_scores(criterion: str, fits: Sequence[FitRecord]) -> list[float | None]:
    return [
        fit.scores[criterion].value if criterion in fit.scores else getattr(fit.details, criterion)
        for fit in fits
    ]
