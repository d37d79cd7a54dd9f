"""Model selection: fit the candidates on one topology, and let each criterion choose."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from phylosweep.analyses.analysis import Findings
from phylosweep.analyses.criteria import Criterion
from phylosweep.references import given_tree
from phylosweep.sources.dataset import Dataset
from phylosweep_core.criteria.ranking import Ranking, rank
from phylosweep_core.criteria.sms import sms
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.fitting.fit import Fit
from phylosweep_core.fitting.fitter import Fitter
from phylosweep_core.models.model import Model
from phylosweep_core.trees.bionj import bionj
from phylosweep_core.trees.distances import pairwise_distances
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.nj import neighbor_joining
from phylosweep_core.trees.topology import canonical, on_taxa
from phylosweep_core.trees.tree import Tree
from phylosweep_store.records import DatasetRecord, FitRecord, FitSetRecord, Score

REVISION = 1
"""Raise this when a change in the method makes stored fits unfit for reuse."""

MAX_TAXA = 5000
"""The optimiser keeps a square matrix over all branches."""

_DISTANCE_METHODS = {"bionj": bionj, "nj": neighbor_joining}
TREE_METHODS = (*_DISTANCE_METHODS, "true")
_ALPHABET_NAMES = {"dna": "DNA", "protein": "protein"}


@dataclass(frozen=True, eq=False)
class SelectAnalysis:
    candidates: Mapping[str, tuple[Model, ...]]
    """By alphabet."""
    matrix_keys: Mapping[str, str]
    tree: Tree | str
    """A given tree, or one of `TREE_METHODS`."""
    tree_label: str
    keep_lengths: bool
    sms_criterion: str | None
    criteria: Mapping[str, Criterion]
    notes: tuple[str, ...]
    """Why any criterion is left out."""
    describes_every_fit: bool = False
    """Whether every fit gets its tree and model string, and not only the chosen ones."""
    kind: str = "select"

    @cached_property
    def settings(self) -> dict[str, Any]:
        tree = self.tree
        return {
            "revision": REVISION,
            "models": sorted(m.name for models in self.candidates.values() for m in models),
            "matrices": self.matrix_keys,
            "tree": newick(tree, self.keep_lengths) if isinstance(tree, Tree) else tree,
            "keep_lengths": self.keep_lengths,
            "heuristic": self.sms_criterion and "sms",
            "heuristic_criterion": self.sms_criterion,
        }

    @cached_property
    def criterion_keys(self) -> dict[str, str]:
        return {label: criterion.key for label, criterion in self.criteria.items()}

    def models_for(self, alphabet: str, data: str) -> tuple[Model, ...]:
        if alphabet not in self.candidates:
            [(other, models)] = self.candidates.items()
            raise PhylosweepError(
                f"{models[0]} is a {_ALPHABET_NAMES[other]} model, but {data} holds "
                f"{_ALPHABET_NAMES[alphabet]}. Choose other models, or set the alphabet."
            )
        return self.candidates[alphabet]

    def run(self, dataset: Dataset, key: str, true_model: Model | None) -> Findings:
        candidates = self.models_for(dataset.patterns.alphabet.name, dataset.label)
        for criterion in self.criteria.values():
            criterion.obstacle(candidates)  # This stops here if the user asked for it by name.
        started = time.thread_time()
        fits = self._fits(dataset, candidates)
        cpu_seconds = time.thread_time() - started
        rankings = rank(fits, dataset.alignment.n_sites)
        fitted = {fit.model for fit in fits}
        fit_set = FitSetRecord(
            key=key,
            settings=self.settings,
            topology=newick(fits[0].tree, lengths=False),
            fits=tuple(FitRecord.of(fit, _scores(rankings, at)) for at, fit in enumerate(fits)),
            cpu_seconds=cpu_seconds,
            n_candidates=len(candidates),
            skipped=tuple(model.name for model in candidates if model not in fitted),
        )
        return self._findings(fit_set, fits, rankings, true_model)

    def rescore(
        self, dataset: DatasetRecord, fit_set: FitSetRecord, true_model: Model | None
    ) -> Findings:
        models = {model.name: model for model in self.candidates[dataset.alphabet]}
        topology = given_tree(fit_set.topology, Path(), (), needs_lengths=False)
        fits = [record.to_fit(models[record.model], topology) for record in fit_set.fits]
        return self._findings(fit_set, fits, rank(fits, dataset.n_sites), true_model)

    def _fits(self, dataset: Dataset, candidates: Sequence[Model]) -> list[Fit]:
        fitter = Fitter(dataset.patterns, self._topology(dataset), candidates, self.keep_lengths)
        if self.sms_criterion is None:
            return fitter.fit(candidates)
        criterion, n_sites = self.sms_criterion, dataset.alignment.n_sites
        promising = sms(
            candidates,
            fitter.fit,
            lambda fits: rank(fits, n_sites)[criterion].scores,
            dataset.patterns.counted_frequencies,
        )
        return fitter.fit(promising)

    def _findings(
        self,
        fit_set: FitSetRecord,
        fits: Sequence[Fit],
        rankings: Mapping[str, Ranking],
        true_model: Model | None,
    ) -> Findings:
        distinct = {criterion.key: criterion for criterion in self.criteria.values()}
        selections = tuple(each.select(fits, rankings, true_model) for each in distinct.values())
        # Every score's choice is described now, while its protein frequencies are at hand.
        chosen = {fits[each.best].model.name for each in rankings.values() if each.best is not None}
        chosen.update(each.selected_model or "" for each in selections)
        records = tuple(
            _described(record, fit)
            if not record.tree and (self.describes_every_fit or record.model in chosen)
            else record
            for record, fit in zip(fit_set.fits, fits, strict=True)
        )
        return Findings(replace(fit_set, fits=records), selections)

    def _topology(self, dataset: Dataset) -> Tree:
        taxa, codes = dataset.alignment.taxa, dataset.patterns.codes
        if not 3 <= len(taxa) <= MAX_TAXA:
            raise PhylosweepError(
                f"{dataset.label} has {len(taxa):,} sequence(s). Fitting takes 3 to {MAX_TAXA:,}."
            )
        if np.all(codes == dataset.alignment.alphabet.missing):
            raise PhylosweepError(f"{dataset.label} holds only gaps, so there is nothing to fit.")
        if isinstance(self.tree, str) and self.tree in _DISTANCE_METHODS:
            return canonical(
                _DISTANCE_METHODS[self.tree](pairwise_distances(dataset.patterns), taxa)
            )
        tree = self.tree if isinstance(self.tree, Tree) else dataset.true_tree
        if tree is None:
            raise PhylosweepError(
                f"{dataset.label} has no true tree. Use bionj, nj or a tree file."
            )
        return canonical(on_taxa(tree, taxa, self.tree_label, dataset.label))


def _scores(rankings: Mapping[str, Ranking], index: int) -> dict[str, Score]:
    return {
        name: Score(each.scores[index], each.weights[index], each.in_confidence_set[index])
        for name, each in rankings.items()
    }


def _described(record: FitRecord, fit: Fit) -> FitRecord:
    fitted_model = fit.model.with_values_for_iqtree(fit.parameters)
    return replace(record, tree=newick(fit.tree), fitted_model=fitted_model)
