"""The criteria of a `select` analysis, and the records of their choices."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from typing import NamedTuple

from phylosweep.analyses.own_criteria import as_scores_or_name
from phylosweep.keys import content_key
from phylosweep.methods.functions import BuiltIn, Function, Inputs, Own, function_key, returned_by
from phylosweep_core.criteria.dt import decision_risks
from phylosweep_core.criteria.hlrt import Hierarchy, hlrt, hlrt_obstacle
from phylosweep_core.criteria.information import aic, aicc, bic
from phylosweep_core.criteria.ranking import Ranking, rank_scores
from phylosweep_core.criteria.verdict import verdict
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.fitting.fit import Fit
from phylosweep_core.models.model import Model
from phylosweep_store.records import Score, SelectionRecord, StepRecord

_UNDEFINED = {
    "aicc": "AICc needs more sites than a model has parameters plus one, branch lengths included."
}


class Choice(NamedTuple):
    """The outcome of a criterion that scores nothing."""

    model: str
    compared: Sequence[Fit]
    steps: tuple[StepRecord, ...] = ()


@dataclass(frozen=True, eq=False)
class Criterion:
    function: Function
    """It gives a score for each fit, or chooses one."""
    required: bool = False
    """Whether it was asked for by name, which makes it an error if it does not apply."""
    among: frozenset[str] | None = None
    """The models that it may choose, if they were named."""

    @property
    def key(self) -> str:
        if self.among is None:
            return function_key(self.function)
        among = f"{len(self.among)} models ({content_key(sorted(self.among))[:12]})"
        return function_key(self.function, among=among)

    @property
    def is_own(self) -> bool:
        return isinstance(self.function, Own)

    def admits(self, model: Model) -> bool:
        return self.among is None or model.name in self.among

    def obstacle(self, models: Sequence[Model]) -> str | None:
        """Why the criterion cannot choose among these models, if it cannot."""
        if self.function.name != "hlrt":
            return None
        obstacle = hlrt_obstacle([*filter(self.admits, models)])
        if obstacle and self.required:
            raise PhylosweepError(f"{obstacle} Change the models, or do not ask for the hLRT.")
        return obstacle

    def apply(self, fits: Sequence[Fit], inputs: Inputs) -> Ranking | Choice:
        """`fits` are those that it admits."""
        result = self.function({**inputs, "fits": lambda: fits})
        if isinstance(result, Choice):
            return result
        with returned_by(self.function):
            result = as_scores_or_name(result, [fit.model.name for fit in fits])
        if isinstance(result, str):
            return Choice(result, fits)
        return rank_scores(fits, result, are_risks=self.function.name == "dt")

    def record(
        self, fits: Sequence[Fit], outcome: Ranking | Choice, true_model: Model | None
    ) -> SelectionRecord:
        names, scores, n_in_set = [fit.model.name for fit in fits], {}, None
        if isinstance(outcome, Choice):
            choice = outcome
        elif outcome.best is None:
            lack = f"{self.function} scored no model." if self.is_own else None
            note = lack or _UNDEFINED.get(self.function.name, "No model has a finite likelihood.")
            return SelectionRecord(criterion_key=self.key, note=note)
        else:
            choice, n_in_set = Choice(names[outcome.best], fits), outcome.in_confidence_set.sum()
            listed = [outcome.best] if self.key in SCORES else range(len(fits))
            scores = {names[at]: score_of(outcome, at) for at in listed}
        model, score = fits[names.index(choice.model)].model, scores.get(choice.model, Score())
        return SelectionRecord(
            criterion_key=self.key,
            selected_model=model.name,
            verdict=None if true_model is None else verdict(model, true_model),
            rate_category=model.rate_category,
            n_model_parameters=model.n_parameters,
            score=score.value,
            weight=score.weight,
            n_in_95_set=n_in_set,
            converged=all(fit.converged for fit in choice.compared),
            steps=choice.steps,
            scores={} if self.key in SCORES else scores,
        )


SCORES: Mapping[str, Criterion] = {
    "aic": Criterion(BuiltIn("aic", aic)),
    "aicc": Criterion(BuiltIn("aicc", aicc)),
    "bic": Criterion(BuiltIn("bic", bic)),
    "dt": Criterion(BuiltIn("dt", decision_risks)),
}
"""Those whose scores every stored fit has."""


@cache
def tests_of(hierarchy: Hierarchy) -> BuiltIn:
    default = asdict(Hierarchy())
    changed = {name: value for name, value in asdict(hierarchy).items() if value != default[name]}
    return BuiltIn("hlrt", partial(_tested, hierarchy), changed)


def score_of(ranking: Ranking, index: int) -> Score:
    return Score(ranking.scores[index], ranking.weights[index], ranking.in_confidence_set[index])


def _tested(hierarchy: Hierarchy, fits: Sequence[Fit]) -> Choice:
    index, tests = hlrt(fits, hierarchy)
    tested = {name for test in tests for name in (test.null_model, test.alternative_model)}
    compared = [fit for fit in fits if hierarchy.dynamic or fit.model.name in tested]
    steps = tuple(StepRecord(**vars(test)) for test in tests)
    return Choice(fits[index].model.name, compared, steps)
