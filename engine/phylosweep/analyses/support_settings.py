"""The settings of a `support` analysis, as a study file or a command gives them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

from phylosweep.analyses.analysis import Context
from phylosweep.analyses.model_choice import ModelChoice, model_choice
from phylosweep.analyses.own_support import INPUTS, OwnSupport
from phylosweep.analyses.support import SupportAnalysis
from phylosweep.analyses.support_methods import (
    Bayesian,
    LikelihoodBootstrap,
    Parsimony,
)
from phylosweep.analyses.topology import Topology
from phylosweep.methods.code import names_function
from phylosweep.methods.functions import Options, require_used
from phylosweep_core.errors import PhylosweepError, suggestion
from phylosweep_core.mcmc.diagnostics import Stopping
from phylosweep_core.mcmc.priors import BranchPrior
from phylosweep_store.support_records import Method

MAX_REPLICATES = 100_000
MAX_TREES = 1000
MAX_BUDGET = 100_000

METHODS = get_args(Method)
_OWN = "a function of yours"
_PARSIMONY = ("jackknife", "bootstrap")
_METHODS_OF = {
    **dict.fromkeys(("model", "matrices"), ("mcmc", "ml-bootstrap", _OWN)),
    "options": (_OWN,),
    **dict.fromkeys(("branch_prior", "budget", "split_error", "ess"), ("mcmc",)),
    **dict.fromkeys(("trace", "checkpoint"), ("mcmc",)),
    **dict.fromkeys(("max_trees", "shortest_trees"), _PARSIMONY),
    "replicates": (*_PARSIMONY, "ml-bootstrap"),
    "deletion": ("jackknife",),
}
_RANGES: dict[str, tuple[Callable[[float], bool], str]] = {
    "replicates": (lambda n: n in range(1, MAX_REPLICATES + 1), f"1 to {MAX_REPLICATES:,}"),
    "max_trees": (lambda n: n in range(1, MAX_TREES + 1), f"1 to {MAX_TREES:,}"),
    "deletion": (lambda p: 0 < p < 1, "a probability above 0 and below 1"),
    "budget": (lambda t: 0 < t <= MAX_BUDGET, f"CPU minutes, above 0 and up to {MAX_BUDGET:,}"),
    "split_error": (lambda e: 0.003 <= e <= 0.5, "a standard error from 0.003 to 0.5"),
    "ess": (lambda n: 1 <= n <= 10_000, "1 to 10,000"),
}


@dataclass(frozen=True)
class SupportSettings:
    """A setting that is None takes the method's default."""

    method: str
    model: str | None = None
    matrices: tuple[str, ...] | None = None
    branch_prior: str | None = None
    budget: float | None = None
    split_error: float | None = None
    ess: float | None = None
    replicates: int | None = None
    deletion: float | None = None
    max_trees: int | None = None
    options: Options | None = None

    def resolve(self, context: Context) -> SupportAnalysis:
        """Check all that can be checked without the data."""
        self._check()
        method: Bayesian | LikelihoodBootstrap | Parsimony | OwnSupport
        if names_function(self.method):
            method = self._own(context)
        elif self.method == "mcmc":
            prior = self.branch_prior
            method = Bayesian(
                self._model(context),
                BranchPrior() if prior is None else BranchPrior.parse(prior),
                Stopping(**self._given(float, "budget", "split_error", "ess")),
            )
        elif self.method == "ml-bootstrap":
            search = Topology.of("ml", False, context)
            method = LikelihoodBootstrap(
                self._model(context), search, **self._given(int, "replicates")
            )
        else:
            counts = self._given(int, "replicates", "max_trees")
            name: Any = self.method
            method = Parsimony(name, **counts, **self._given(float, "deletion"))
        return SupportAnalysis(method, context.seed)

    def _own(self, context: Context) -> OwnSupport:
        function = context.own(self.method, INPUTS, self.options, METHODS)
        require_used(self.options, [function])
        if "model" in function.inputs:
            return OwnSupport(function, self._model(context))
        if self.model or self.matrices:
            raise PhylosweepError(
                f'{function} has no parameter "model". Add one, or name no model.'
            )
        return OwnSupport(function, None)

    def _given(self, kind: type, *names: str) -> dict[str, Any]:
        """Of one type, since 5 and 5.0 would make different keys."""
        return {name: kind(value) for name in names if (value := getattr(self, name)) is not None}

    def _check(self) -> None:
        if self.method not in METHODS and not names_function(self.method):
            hint = suggestion(self.method, METHODS)
            raise PhylosweepError(f'method cannot be "{self.method}". {hint}')
        require_applicable(**vars(self))
        for name, (is_allowed, wish) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not is_allowed(value):
                raise PhylosweepError(f"{name} cannot be {value}. Give {wish}.")

    def _model(self, context: Context) -> ModelChoice:
        return model_choice(self.model, self.matrices or (), context)


def require_applicable(method: str, **settings: object) -> None:
    """A setting that was ignored would seem to make no difference."""
    kind = method if method in METHODS else _OWN
    for name, value in settings.items():
        if value is not None and kind not in _METHODS_OF[name]:
            raise PhylosweepError(
                f"{name} does not apply to {method}, only to {', '.join(_METHODS_OF[name])}. "
                f"Remove it{', or put it in options' * (kind == _OWN)}."
            )
