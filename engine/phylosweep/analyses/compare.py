"""Fit plain, partition and mixture models, each on its own tree, and score them."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from phylosweep.analyses.analysis import Analysis, Findings, Workbench
from phylosweep.analyses.blocks import Blocks, Partitioning
from phylosweep.analyses.compare_records import fit_record
from phylosweep.analyses.preferences import Preferences
from phylosweep.analyses.requests import Request, Selected
from phylosweep.analyses.topology import Topology
from phylosweep.keys import random_stream
from phylosweep.references import require_alphabet
from phylosweep.sources.dataset import Dataset
from phylosweep_core.alignments.resampling import draw_resamples
from phylosweep_core.criteria.cross_validation import cross_validation, draw_folds
from phylosweep_core.criteria.eic import eic
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.likelihood.threads import cpu_time
from phylosweep_core.search.inference import Inferred
from phylosweep_core.trees.newick import newick
from phylosweep_store.records import DatasetRecord, FitSetRecord

REVISION = 1
"""Raise this when a change in the method makes stored fits unfit for reuse."""


@dataclass(frozen=True, eq=False)
class CompareAnalysis:
    kind: str
    requests: tuple[tuple[str | None, Request], ...]
    """Each with the user's label for it, if it has one."""
    matrix_keys: dict[str, str]
    topology: Topology
    partitioning: Partitioning | None
    preferences: Preferences = field(default_factory=Preferences)
    folds: int = 0
    resamples: int = 0

    @cached_property
    def settings(self) -> dict[str, Any]:
        return {
            "revision": REVISION,
            "models": [[label, request.settings] for label, request in self.requests],
            "matrices": self.matrix_keys,
            "seed": self.topology.seed,
            "folds": self.folds,
            "resamples": self.resamples,
            **self.topology.settings,
            **(self.partitioning.settings if self.partitioning else {}),
        }

    @property
    def criterion_keys(self) -> dict[str, str]:
        return self.preferences.keys

    @property
    def notes(self) -> tuple[str, ...]:
        return self.preferences.notes

    @property
    def needs(self) -> tuple[Analysis, ...]:
        return tuple(each.analysis for _, each in self.requests if isinstance(each, Selected))

    def run(self, bench: Workbench, key: str) -> Findings:
        dataset = bench.dataset
        blocks = self.partitioning.blocks(dataset) if self.partitioning else None
        models = [request.composite(bench, blocks) for _, request in self.requests]
        for model in models:
            require_alphabet(model.models, dataset.alignment.alphabet.name, dataset.label)
        started, inference = cpu_time(), self.topology.inference(bench)
        records, trees = [], []
        for (label, request), model in zip(self.requests, models, strict=True):
            own_blocks = blocks if model.family == "partition" else None
            inferred = inference.infer(model, own_blocks and own_blocks.site_blocks)
            details: dict[str, Any] = self._remedies(inferred, dataset, blocks)
            if isinstance(request, Selected):
                details["criterion"] = request.criterion
            records.append(
                fit_record(label or model.name, inferred.fit, bench, own_blocks, details)
            )
            trees.append(inferred.fit.tree)
        fit_set = FitSetRecord(
            key=key,
            settings=self.settings,
            topology=newick(trees[0], lengths=False),
            fits=tuple(records),
            cpu_seconds=cpu_time() - started,
            n_candidates=len(records),
        )
        return self.rescore(dataset.record, fit_set, bench)

    def rescore(self, dataset: DatasetRecord, fit_set: FitSetRecord, bench: Workbench) -> Findings:
        return Findings(dataset, fit_set, self.preferences.selections(fit_set.fits, bench))

    def _remedies(
        self, inferred: Inferred, dataset: Dataset, blocks: Blocks | None
    ) -> dict[str, float]:
        """Every model gets the same folds and resamples, so that their scores are paired."""
        estimator, estimate = inferred.estimator, inferred.estimate
        patterns, refit = estimator.patterns, partial(estimator.reweighted, estimate)
        strata = (
            blocks.site_blocks if blocks else np.zeros(dataset.alignment.n_sites, dtype=np.intp)
        )
        stream = partial(random_stream, dataset.record.checksum, self.topology.seed)
        scores = {}
        if self.folds:
            if self.folds > np.bincount(strata).min():
                raise PhylosweepError(
                    f"{dataset.label}, or a block of it, has fewer sites than there are folds. Use "
                    "fewer folds, or merge small blocks."
                )
            folds = draw_folds(strata, self.folds, stream("folds"))
            scores["cv"], scores["cv_corrected"] = cross_validation(
                patterns, estimate.log_likelihood, refit, folds
            )
        if self.resamples:
            resamples = draw_resamples(strata, self.resamples, stream("resamples"))
            scores["eic"] = eic(
                patterns, estimator.pattern_log_likelihoods(estimate), refit, resamples
            )
        # A refit does not count the frequencies again, so they are charged as AIC charges them.
        penalty = 2 * estimator.composite.counted_parameters()
        return {name: score + penalty for name, score in scores.items()}
