"""The settings of a `select` analysis, as a study file or a command gives them."""

from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Literal

from phylosweep.analyses.analysis import Context
from phylosweep.analyses.criteria import SCORES, Criterion, tests_of
from phylosweep.analyses.own_criteria import OwnCriterion, read_criteria
from phylosweep.analyses.scoring import INPUTS
from phylosweep.analyses.select import SelectAnalysis
from phylosweep.analyses.topology import Topology
from phylosweep.methods.functions import Options, require_used
from phylosweep.references import matrix_keys, own_matrices
from phylosweep_core.criteria.hlrt import Hierarchy
from phylosweep_core.errors import PhylosweepError, located, quoted_list
from phylosweep_core.models.matrix import Matrix
from phylosweep_core.models.model import Model
from phylosweep_core.models.sets import DEFAULT_SETS, SMS_SETS, candidate_models
from phylosweep_core.models.strings import Estimation

Direction = Literal["forward", "backward"]


@dataclass(frozen=True)
class HlrtVariant:
    """A further hLRT beside the main one, from which it takes whatever it does not set."""

    alpha: float | None = None
    order: tuple[str, ...] | None = None
    direction: Direction | None = None
    dynamic: bool | None = None


@dataclass(frozen=True)
class SelectSettings:
    models: str | tuple[str, ...] | None = None
    frequencies: Estimation = "ml"
    matrices: tuple[str, ...] = ()
    tree: str = "bionj"
    keep_lengths: bool = False
    heuristic: Literal["sms", "none"] | None = None
    criteria: tuple[str | OwnCriterion, ...] | None = None
    among: str | tuple[str, ...] | None = None
    options: Options | None = None
    hlrt_alpha: float = Hierarchy.alpha
    hlrt_order: tuple[str, ...] = Hierarchy.order
    hlrt_direction: Direction = Hierarchy.direction
    hlrt_dynamic: bool = Hierarchy.dynamic
    hlrt_variants: dict[str, HlrtVariant] = field(default_factory=dict)

    def resolve(self, context: Context) -> SelectAnalysis:
        """Check all that can be checked without the data."""
        matrices, alphabet = own_matrices(self.matrices, context.folder), context.alphabet
        candidates = {}
        for names in self._model_sets(alphabet):
            models = (
                candidate_models(names, self.frequencies, matrices)
                if matrices
                else _published_candidates(names, self.frequencies)
            )
            candidates[models[0].alphabet.name] = models
        keys = matrix_keys((m for models in candidates.values() for m in models), matrices)
        if unused := matrices.keys() - keys.keys():
            raise PhylosweepError(
                f'No candidate uses the matrix. List a model such as "{min(unused)}+G4".'
            )
        among = self._among(candidates, matrices)
        criteria, notes = self._criteria(list(candidates.values()), among, context)
        topology = Topology.of(self.tree, self.keep_lengths, context, self.options)
        require_used(self.options, [topology.choice, *(c.function for c in criteria.values())])
        analysis = SelectAnalysis(
            candidates=candidates,
            matrices=matrices,
            topology=topology,
            sms_criterion=next(iter(criteria)) if self.heuristic == "sms" else None,
            criteria=criteria,
            notes=notes,
            is_pinned=self.among is not None or not context.may_narrow,
        )
        if alphabet is not None:
            analysis.models_for(alphabet, "each dataset")
        return analysis

    def _model_sets(self, alphabet: str | None) -> list[str | tuple[str, ...]]:
        """One list of candidates, or one for each alphabet that the data may turn out to have."""
        if self.models not in (None, "sms"):
            assert self.models is not None
            return [self.models]
        sets = SMS_SETS if self.models or self.heuristic == "sms" else DEFAULT_SETS
        return [name for each, name in sets.items() if alphabet in (None, each)]

    def _among(
        self, candidates: dict[str, tuple[Model, ...]], matrices: dict[str, Matrix]
    ) -> frozenset[str] | None:
        if self.among is None:
            return None
        if self.heuristic == "sms":
            raise PhylosweepError("The SMS heuristic does not fit every model. Remove among.")
        with located("among"):
            among = candidate_models(self.among, self.frequencies, matrices)
        if len(candidates) > 1:
            raise PhylosweepError('among needs the models to be named, as in models = "dna88".')
        fitted = candidates.get(among[0].alphabet.name, ())
        if lacking := [model.name for model in among if model not in fitted]:
            raise PhylosweepError(f"among has {quoted_list(lacking)}. Add them to models.")
        return frozenset(model.name for model in among)

    def _criteria(
        self, candidates: list[tuple[Model, ...]], among: frozenset[str] | None, context: Context
    ) -> tuple[dict[str, Criterion], tuple[str, ...]]:
        """The criteria by label, and a note on each that is left out."""
        known = self._known_criteria()
        labels = None
        if self.criteria == () and not self.hlrt_variants:
            raise PhylosweepError("criteria is empty. Name some, or remove it to have them all.")
        if self.criteria is not None:
            listed = read_criteria(self.criteria, known, INPUTS, self.options, context)
            known |= {label: Criterion(own) for label, own in listed.items() if own}
            labels = list(listed)
        if self.heuristic == "sms":
            labels = labels or ["aic"]
            if len(labels) > 1 or labels[0] not in ("aic", "aicc", "bic") or self.hlrt_variants:
                raise PhylosweepError(
                    "The SMS heuristic searches for one criterion's choice. Give one of aic, aicc "
                    "and bic, or search exhaustively."
                )
        if labels is not None:
            known = {
                label: replace(known[label], required=True)
                for label in [*labels, *self.hlrt_variants]
            }
        criteria, notes = {}, []
        for label, each in known.items():
            criterion = replace(each, among=among)
            lenient = replace(criterion, required=criterion.required and len(candidates) == 1)
            obstacles = [lenient.obstacle(models) for models in candidates]
            if all(obstacles):
                notes.append(criterion.obstacle(candidates[0]) or "")
            else:
                criteria[label] = criterion
        return criteria, tuple(notes)

    def _known_criteria(self) -> dict[str, Criterion]:
        main = Hierarchy(self.hlrt_alpha, self.hlrt_order, self.hlrt_direction, self.hlrt_dynamic)
        known = {**SCORES, "hlrt": Criterion(tests_of(main), required=main != Hierarchy())}
        for label, variant in self.hlrt_variants.items():
            if label in known:
                raise PhylosweepError(f'The hLRT variant "{label}" needs a name of its own.')
            changes = {name: value for name, value in asdict(variant).items() if value is not None}
            known[label] = Criterion(tests_of(replace(main, **changes)), required=True)
        return known


@lru_cache(maxsize=16)
def _published_candidates(
    names: str | tuple[str, ...], frequencies: Estimation
) -> tuple[Model, ...]:
    """A study's many conditions usually have the same candidates."""
    return candidate_models(names, frequencies)
