"""Model selection: fit the candidates on one topology, and let each criterion choose."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from phylosweep.analyses.analysis import (
    Analysis,
    Findings,
    Workbench,
    company_of,
    fit_key,
    settings_key,
    settings_of,
)
from phylosweep.analyses.criteria import Criterion, score_of
from phylosweep.analyses.scoring import Scoring, is_whole
from phylosweep.analyses.topology import Topology
from phylosweep.references import given_tree, matrix_keys, require_alphabet
from phylosweep.sources.dataset import Dataset
from phylosweep_core.criteria.ranking import rank
from phylosweep_core.criteria.sms import sms
from phylosweep_core.fitting.cautions import n_short_edges, on_bounds
from phylosweep_core.fitting.fit import Fit
from phylosweep_core.fitting.fitter import Fitter
from phylosweep_core.likelihood.threads import cpu_time
from phylosweep_core.models.composite import Composite
from phylosweep_core.models.matrix import Matrix
from phylosweep_core.models.model import Model
from phylosweep_core.models.strings import parse_model
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.tree import Tree
from phylosweep_store.records import DatasetRecord, FitRecord, FitSetRecord, Score

REVISION = 1
"""Raise this when a change in the method makes stored fits unfit for reuse."""


@dataclass(frozen=True, eq=False)
class SelectAnalysis:
    candidates: Mapping[str, tuple[Model, ...]]
    """By alphabet."""
    matrices: Mapping[str, Matrix]
    """The user's own."""
    topology: Topology
    sms_criterion: str | None
    criteria: Mapping[str, Criterion]
    notes: tuple[str, ...]
    """Why any criterion is left out."""
    describes_every_fit: bool = False
    """Whether every fit gets its tree and model string, and not only the chosen ones."""
    is_pinned: bool = False
    """Whether its fits must be made among exactly its own candidates."""
    kind: str = "select"
    needs: tuple[Analysis, ...] = ()

    @cached_property
    def settings(self) -> dict[str, Any]:
        models = [model for each in self.candidates.values() for model in each]
        return {
            "revision": REVISION,
            "models": sorted(model.name for model in models),
            "matrices": matrix_keys(models, self.matrices),
            **self.topology.settings,
            **({"seed": self.topology.seed} if self.topology.is_searched else {}),
            "heuristic": self.sms_criterion and "sms",
            "heuristic_criterion": self.sms_criterion,
        }

    @cached_property
    def criterion_keys(self) -> dict[str, str]:
        return {label: criterion.key for label, criterion in self.criteria.items()}

    def models_for(self, alphabet: str, data: str) -> tuple[Model, ...]:
        if alphabet not in self.candidates:
            require_alphabet(next(iter(self.candidates.values())), alphabet, data)
        return self.candidates[alphabet]

    def run(self, bench: Workbench, key: str) -> Findings:
        dataset, n_sites = bench.dataset, bench.dataset.alignment.n_sites
        candidates = self.models_for(dataset.patterns.alphabet.name, dataset.label)
        for criterion in self.criteria.values():
            criterion.obstacle(candidates)  # This stops here if the user asked for it by name.
        started = cpu_time()
        fits = self._best_fits(bench, candidates)
        cpu_seconds = cpu_time() - started
        scoring = Scoring(bench, key, fits, n_sites)
        fitted = {fit.model for fit in fits}
        fit_set = FitSetRecord(
            key=key,
            settings=self.settings,
            topology=newick(fits[0].tree, lengths=False),
            fits=tuple(_record(fit, _scores(scoring, at), n_sites) for at, fit in enumerate(fits)),
            cpu_seconds=cpu_seconds,
            n_candidates=len(candidates),
            skipped=tuple(model.name for model in candidates if model not in fitted),
        )
        return self._findings(dataset.record, fit_set, scoring)

    def rescore(self, dataset: DatasetRecord, fit_set: FitSetRecord, bench: Workbench) -> Findings:
        return self._findings(dataset, fit_set, self._scoring(dataset, fit_set, bench))

    def is_in(self, settings: Mapping[str, Any]) -> bool:
        """Never under a search or a heuristic, whose course depends on the candidates."""
        if self.is_pinned or self.topology.is_searched or self.sms_criterion:
            return False
        own = self.settings
        agrees = all(
            name in settings and settings[name] == own[name] for name in own.keys() - {"models"}
        )
        return agrees and set(own["models"]) <= set(settings["models"])

    def narrow(self, dataset: DatasetRecord, wider: FitSetRecord, bench: Workbench) -> Findings:
        by_name = {record.model: record for record in wider.fits}
        records = tuple(by_name[m.name] for m in self.models_for(dataset.alphabet, "the dataset"))
        company = company_of(wider)
        fit_set = FitSetRecord(
            key=fit_key(dataset.key, settings_key(self, company)),
            settings=settings_of(self, company),
            topology=wider.topology,
            fits=records,
            cpu_seconds=math.nan,  # Their share of the larger set's time is not known.
            n_candidates=len(records),
        )
        scoring = self._scoring(dataset, fit_set, bench)
        records = tuple(replace(r, scores=_scores(scoring, at)) for at, r in enumerate(records))
        return self._findings(dataset, replace(fit_set, fits=records), scoring)

    def widened(self, models: Sequence[str]) -> "SelectAnalysis":
        parsed = tuple(parse_model(name, matrices=self.matrices) for name in models)
        return replace(self, candidates={parsed[0].alphabet.name: parsed}, criteria={})

    def _scoring(self, dataset: DatasetRecord, fit_set: FitSetRecord, bench: Workbench) -> Scoring:
        models = {model.name: model for model in self.candidates[dataset.alphabet]}
        topology = given_tree(fit_set.topology, Path(), (), needs_lengths=False)
        fits = [record.to_fit(models[record.model], topology) for record in fit_set.fits]
        return Scoring(bench, fit_set.key, fits, dataset.n_sites)

    def _best_fits(self, bench: Workbench, candidates: Sequence[Model]) -> list[Fit]:
        """With a search, the fits are made again on the ML tree of the model that BIC prefers."""
        dataset = bench.dataset
        fits = self._fits(dataset, self.topology.tree(bench), candidates)
        if not self.topology.is_searched:
            return fits
        best = fits[rank(fits, dataset.alignment.n_sites)["bic"].best or 0]
        tree = self.topology.inference(bench).infer(Composite((best.model,))).fit.tree
        return self._fits(dataset, tree, candidates)

    def _fits(self, dataset: Dataset, tree: Tree, candidates: Sequence[Model]) -> list[Fit]:
        fitter = Fitter(dataset.patterns, tree, candidates, self.topology.keep_lengths)
        if self.sms_criterion is None:
            return fitter.fit(candidates)
        criterion, n_sites = self.sms_criterion, dataset.alignment.n_sites
        promising = sms(
            candidates,
            fitter.fit,
            lambda fits: rank(fits, n_sites)[criterion].scores,
            dataset.patterns.counted_frequencies,
            margin=math.log(n_sites) if criterion == "bic" else 2,
        )
        return fitter.fit(promising)

    def _findings(
        self, dataset: DatasetRecord, fit_set: FitSetRecord, scoring: Scoring
    ) -> Findings:
        distinct = {criterion.key: criterion for criterion in self.criteria.values()}
        selections = tuple(map(scoring.selection, distinct.values()))
        # Every score's choice is described now, while its protein frequencies are at hand.
        bests = [each.best for each in scoring.rankings.values() if each.best is not None]
        chosen = {scoring.fits[best].model.name for best in bests}
        chosen.update(each.selected_model or "" for each in selections)
        records = tuple(
            _described(record, scoring.completed(fit))
            if not record.tree and (self.describes_every_fit or record.model in chosen)
            else record
            for record, fit in zip(fit_set.fits, scoring.fits, strict=True)
        )
        return Findings(dataset, replace(fit_set, fits=records), selections)


def _scores(scoring: Scoring, index: int) -> dict[str, Score]:
    return {name: score_of(each, index) for name, each in scoring.rankings.items()}


def _record(fit: Fit, scores: Mapping[str, Score], n_sites: int) -> FitRecord:
    lengths = fit.tree.branch_lengths
    flags = ",".join(on_bounds(fit.model, fit.parameters, lengths)) or None
    return FitRecord.of(fit, scores, n_short_edges=n_short_edges(lengths, n_sites), flags=flags)


def _described(record: FitRecord, fit: Fit) -> FitRecord:
    fitted_model = fit.model.with_values_for_iqtree(fit.parameters) if is_whole(fit) else None
    return replace(record, tree=newick(fit.tree), fitted_model=fitted_model)
