"""The criteria of a `select` analysis, and the records of their choices."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from phylosweep_core.criteria.hlrt import Hierarchy, hlrt, hlrt_obstacle
from phylosweep_core.criteria.ranking import Ranking
from phylosweep_core.criteria.verdict import verdict
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.fitting.fit import Fit
from phylosweep_core.models.model import Model
from phylosweep_store.records import SelectionRecord, StepRecord

_UNDEFINED = {
    "aicc": "AICc needs more sites than a model has parameters plus one, branch lengths included."
}


@dataclass(frozen=True)
class Criterion:
    """A score such as "aic", or an arrangement of likelihood-ratio tests."""

    method: str | Hierarchy
    required: bool = False
    """Whether it was asked for by name, which makes it an error if it does not apply."""

    @property
    def key(self) -> str:
        if isinstance(self.method, str):
            return self.method
        default = asdict(Hierarchy())
        changed = {k: value for k, value in asdict(self.method).items() if value != default[k]}
        return "hlrt" + (json.dumps(changed) if changed else "")

    def obstacle(self, models: Sequence[Model]) -> str | None:
        """Why the criterion cannot choose among these models, if it cannot."""
        obstacle = None if isinstance(self.method, str) else hlrt_obstacle(models)
        if obstacle and self.required:
            raise PhylosweepError(f"{obstacle} Change the models, or do not ask for the hLRT.")
        return obstacle

    def select(
        self, fits: Sequence[Fit], rankings: Mapping[str, Ranking], true_model: Model | None
    ) -> SelectionRecord:
        if obstacle := self.obstacle([fit.model for fit in fits]):
            return SelectionRecord(criterion_key=self.key, note=obstacle)
        score = weight = n_in_set = None
        steps: tuple[StepRecord, ...] = ()
        if isinstance(self.method, Hierarchy):
            index, tests = hlrt(fits, self.method)
            steps = tuple(StepRecord(**vars(test)) for test in tests)
            tested = {name for step in steps for name in (step.null_model, step.alternative_model)}
            compared = [fit for fit in fits if self.method.dynamic or fit.model.name in tested]
        else:
            ranking, compared = rankings[self.method], list(fits)
            if ranking.best is None:
                note = _UNDEFINED.get(self.method, "No model has a finite likelihood.")
                return SelectionRecord(criterion_key=self.key, note=note)
            index, n_in_set = ranking.best, int(ranking.in_confidence_set.sum())
            score, weight = ranking.scores[index], ranking.weights[index]
        model = fits[index].model
        return SelectionRecord(
            criterion_key=self.key,
            selected_model=model.name,
            verdict=None if true_model is None else verdict(model, true_model),
            rate_category=model.rate_category,
            n_model_parameters=model.n_parameters,
            score=score,
            weight=weight,
            n_in_95_set=n_in_set,
            converged=all(fit.converged for fit in compared),
            steps=steps,
        )
