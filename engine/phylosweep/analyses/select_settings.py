"""The settings of a `select` analysis, as a study file or a command gives them."""

from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Literal

from phylosweep.analyses.analysis import Context
from phylosweep.analyses.criteria import Criterion
from phylosweep.analyses.select import SelectAnalysis
from phylosweep.analyses.topology import Topology
from phylosweep.references import matrix_keys, own_matrices
from phylosweep_core.criteria.hlrt import Hierarchy
from phylosweep_core.errors import PhylosweepError, suggestion
from phylosweep_core.models.model import Model
from phylosweep_core.models.sets import DEFAULT_SETS, SMS_SETS, candidate_models
from phylosweep_core.models.strings import Estimation
from phylosweep_store.records import SCORED_CRITERIA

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
    criteria: tuple[str, ...] | None = None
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
        criteria, notes = self._criteria(list(candidates.values()))
        analysis = SelectAnalysis(
            candidates=candidates,
            matrices=matrices,
            topology=Topology.of(self.tree, self.keep_lengths, context),
            sms_criterion=next(iter(criteria)) if self.heuristic == "sms" else None,
            criteria=criteria,
            notes=notes,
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

    def _criteria(
        self, candidates: list[tuple[Model, ...]]
    ) -> tuple[dict[str, Criterion], tuple[str, ...]]:
        """The criteria by label, and a note on each that is left out."""
        known = self._known_criteria()
        labels = None
        if self.criteria == () and not self.hlrt_variants:
            raise PhylosweepError("criteria is empty. Name some, or remove it to have them all.")
        if self.criteria is not None:
            labels = [label if label in known else label.lower() for label in self.criteria]
            for label in labels:
                if label not in known:
                    raise PhylosweepError(f'"{label}" is no criterion. {suggestion(label, known)}')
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
        for label, criterion in known.items():
            lenient = replace(criterion, required=criterion.required and len(candidates) == 1)
            obstacles = [lenient.obstacle(models) for models in candidates]
            if all(obstacles):
                notes.append(criterion.obstacle(candidates[0]) or "")
            else:
                criteria[label] = criterion
        return criteria, tuple(notes)

    def _known_criteria(self) -> dict[str, Criterion]:
        main = Hierarchy(self.hlrt_alpha, self.hlrt_order, self.hlrt_direction, self.hlrt_dynamic)
        known = {name: Criterion(name) for name in SCORED_CRITERIA}
        known["hlrt"] = Criterion(main, required=main != Hierarchy())
        for label, variant in self.hlrt_variants.items():
            if label in known:
                raise PhylosweepError(f'The hLRT variant "{label}" needs a name of its own.')
            changes = {name: value for name, value in asdict(variant).items() if value is not None}
            known[label] = Criterion(replace(main, **changes), required=True)
        return known


@lru_cache(maxsize=16)
def _published_candidates(
    names: str | tuple[str, ...], frequencies: Estimation
) -> tuple[Model, ...]:
    """A study's many conditions usually have the same candidates."""
    return candidate_models(names, frequencies)
