"""The settings of the `fit` and `compare` analyses. A `fit` is a `compare` with no criteria."""

from dataclasses import dataclass, replace
from typing import Any

from phylosweep.analyses.analysis import Context
from phylosweep.analyses.blocks import Partitioning
from phylosweep.analyses.compare import CompareAnalysis
from phylosweep.analyses.own_criteria import OwnCriterion, read_criteria
from phylosweep.analyses.preferences import CRITERIA, INPUTS, REMEDIES, Preferences
from phylosweep.analyses.requests import RequestReader
from phylosweep.analyses.topology import Topology
from phylosweep.methods.functions import Options, Own, require_used
from phylosweep.references import matrix_keys, own_matrices, require_alphabet
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.models.composite import Edges
from phylosweep_core.models.strings import Estimation

MAX_REFITS = 1000


@dataclass(frozen=True)
class Candidate:
    """A model that is a partition model if it has `edges`."""

    model: str | None = None
    edges: Edges | None = None


@dataclass(frozen=True, kw_only=True)
class _SharedSettings:
    tree: str = "ml"
    keep_lengths: bool = False
    frequencies: Estimation = "ml"
    matrices: tuple[str, ...] = ()
    partitions: str | None = None
    mispartitioned: float = 0.0
    options: Options | None = None

    def _analysis(
        self, kind: str, candidates: list[tuple[str | None, Candidate]], context: Context
    ) -> CompareAnalysis:
        """Each candidate comes with the user's label for it, if it has one."""
        partitioning = None
        if any(candidate.edges for _, candidate in candidates):
            partitioning = Partitioning.of(self.partitions, self.mispartitioned, context)
        elif self.partitions or self.mispartitioned:
            raise PhylosweepError('No model uses the blocks. Give one edges = "proportional".')
        matrices = own_matrices(self.matrices, context.folder)
        reader = RequestReader(self.frequencies, matrices, partitioning, context)
        requests = tuple((label, reader.read(c.model, c.edges)) for label, c in candidates)
        if not requests:
            raise PhylosweepError('There is no model to fit. Name one, such as "GTR+G4".')
        identities: list[Any] = [label or request.settings for label, request in requests]
        if any(identities.count(each) > 1 for each in identities):
            raise PhylosweepError("A model is listed twice. Remove one.")
        models = [model for _, request in requests for model in request.models]
        require_alphabet(models, context.alphabet, "each dataset")
        has_sets = any(c.edges == "unlinked" for _, c in candidates) or any(
            request.family == "mixture" for _, request in requests
        )
        if self.keep_lengths and has_sets:
            raise PhylosweepError(
                "A tree has one set of branch lengths, so they cannot be kept for a mixture or "
                "for unlinked blocks."
            )
        topology = Topology.of(self.tree, self.keep_lengths, context, self.options)
        return CompareAnalysis(
            kind, requests, matrix_keys(models, matrices), topology, partitioning
        )


@dataclass(frozen=True, kw_only=True)
class FitSettings(_SharedSettings):
    model: str | tuple[str, ...] | None = None
    edges: Edges | None = None

    def resolve(self, context: Context) -> CompareAnalysis:
        edges = self.edges or ("proportional" if self.partitions else None)
        models = self.model if isinstance(self.model, tuple) else (self.model,)
        analysis = self._analysis("fit", [(None, Candidate(m, edges)) for m in models], context)
        require_used(self.options, [analysis.topology.choice])
        return analysis


@dataclass(frozen=True, kw_only=True)
class CompareSettings(_SharedSettings):
    models: tuple[str, ...] | dict[str, str | Candidate]
    criteria: tuple[str | OwnCriterion, ...] | None = None
    across_families: bool = False
    folds: int = 5
    resamples: int = 20

    def resolve(self, context: Context) -> CompareAnalysis:
        models = self.models
        labelled = [*models.items()] if isinstance(models, dict) else [(None, m) for m in models]
        candidates = [(label, Candidate(m) if isinstance(m, str) else m) for label, m in labelled]
        analysis = self._analysis("compare", [*candidates], context)
        if not (2 <= self.folds <= MAX_REFITS and 1 <= self.resamples <= MAX_REFITS):
            raise PhylosweepError(f"Give 2 to {MAX_REFITS} folds and 1 to {MAX_REFITS} resamples.")
        criteria = self._criteria(context)
        require_used(self.options, [analysis.topology.choice, *criteria.values()])
        families = tuple(request.family for _, request in analysis.requests)
        return replace(
            analysis,
            preferences=Preferences(criteria, families, self.across_families),
            folds=self.folds if {"cv", "cv_corrected"} & set(criteria) else 0,
            resamples=self.resamples if "eic" in criteria else 0,
        )

    def _criteria(self, context: Context) -> dict[str, Own | None]:
        if self.criteria is None:
            unknowable = () if context.is_simulated else ("rekl",)
            return {name: None for name in CRITERIA if name not in (*REMEDIES, *unknowable)}
        criteria = read_criteria(self.criteria, CRITERIA, INPUTS, self.options, context)
        if "rekl" in criteria and not context.is_simulated:
            raise PhylosweepError("The rEKL needs the true model, so only simulated data have it.")
        return criteria
