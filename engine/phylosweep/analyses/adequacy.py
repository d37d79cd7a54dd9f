"""Model adequacy: could the fitted model have made these data?"""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from phylosweep.analyses.analysis import Analysis, Findings, Workbench
from phylosweep.analyses.model_choice import ModelChoice
from phylosweep.analyses.requests import Selected
from phylosweep.analyses.topology import Topology
from phylosweep.keys import random_stream
from phylosweep.references import given_tree
from phylosweep_core.adequacy.bootstrap import parametric_bootstrap
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.likelihood.threads import cpu_time
from phylosweep_core.models.composite import Composite
from phylosweep_core.models.model import Model
from phylosweep_core.simulation.gaps import gap_mask
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.tree import Tree
from phylosweep_store.adequacy_records import LEVEL, STATISTICS, AdequacyRecord
from phylosweep_store.records import DatasetRecord, FitSetRecord

REVISION = 2
"""Raise this when a change in the method makes stored tests unfit for reuse."""


@dataclass(frozen=True, eq=False)
class AdequacyAnalysis:
    choice: ModelChoice
    topology: Topology | None
    """None for that on which the model was selected."""
    samples: int
    seed: int
    kind: str = "adequacy"
    criterion_keys: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @cached_property
    def settings(self) -> dict[str, Any]:
        own = {"revision": REVISION, "samples": self.samples, "seed": self.seed}
        return own | self.choice.settings | (self.topology.settings if self.topology else {})

    @property
    def needs(self) -> tuple[Analysis, ...]:
        return self.choice.needs

    def run(self, bench: Workbench, key: str) -> Findings:
        dataset, request = bench.dataset, self.choice.request
        if (~gap_mask(dataset.alignment)).sum(axis=0).max() < 2:
            raise PhylosweepError(
                f"No site of {dataset.label} has a known state in two sequences, so there is "
                "nothing to test. Add taxa or sites."
            )
        model, started = self.choice.model(bench), cpu_time()
        tree = self._tree(bench, model)
        topology = newick(tree, lengths=False)
        rng = random_stream("adequacy", dataset.record.checksum, self.seed, model.name)
        tested = bench.shared(
            (self.kind, model, topology, self.samples, self.seed),
            lambda: parametric_bootstrap(dataset.alignment, tree, model, self.samples, rng),
        )
        outcomes = [tested.outcomes[name] for name in STATISTICS]
        records = tuple(
            AdequacyRecord(
                model=model.name,
                criterion=request.criterion if isinstance(request, Selected) else None,
                statistic=name,
                observed=each.observed,
                expected=each.expected,
                sd=each.sd,
                p_value=each.p.value,
                mcse=each.p.mcse,
                uncentred_p_value=each.uncentred_p,
                rejected=each.p.value <= LEVEL,
                n_samples=self.samples,
                converged=tested.converged,
            )
            for name, each in zip(STATISTICS, outcomes, strict=True)
        )
        fit_set = FitSetRecord(
            key=key,
            settings=self.settings,
            topology=topology,
            fits=(),
            cpu_seconds=cpu_time() - started,
            n_candidates=0,
            adequacy=records,
        )
        return Findings(dataset.record, fit_set, ())

    def rescore(self, dataset: DatasetRecord, fit_set: FitSetRecord, bench: Workbench) -> Findings:
        return Findings(dataset, fit_set, ())

    def _tree(self, bench: Workbench, model: Model) -> Tree:
        if self.topology is None:
            topology = bench.findings(self.needs[0]).fit_set.topology
            return given_tree(topology, Path(), (), needs_lengths=False)
        if self.topology.is_searched:
            return self.topology.inference(bench).infer(Composite((model,))).fit.tree
        return self.topology.tree(bench)
