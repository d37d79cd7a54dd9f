"""Clade support by one method, with each split judged against the dataset's reference."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from phylosweep.analyses.analysis import Analysis, Findings, Workbench
from phylosweep.analyses.own_support import OwnSupport
from phylosweep.analyses.support_data import Usable
from phylosweep.analyses.support_methods import (
    Bayesian,
    Conduct,
    Estimated,
    LikelihoodBootstrap,
    Parsimony,
)
from phylosweep.keys import content_key
from phylosweep.methods.inputs import data_inputs
from phylosweep.sources.dataset import Dataset
from phylosweep_core.likelihood.threads import cpu_time
from phylosweep_core.support.consensus import majority_rule, supported_newick
from phylosweep_core.trees.newick import newick
from phylosweep_store.records import DatasetRecord, FitSetRecord
from phylosweep_store.support_records import LEAST_SUPPORT, CladeRecord, SupportRecord

REVISION = 1
"""Raise this when a change in a method makes stored results and checkpoints unfit for reuse."""

_DIAGNOSTICS = (
    "converged", "verdict", "asdsf", "min_ess", "max_rhat", "max_split_error", "n_steps",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class SupportAnalysis:
    method: Bayesian | LikelihoodBootstrap | Parsimony | OwnSupport
    seed: int
    kind: str = "support"
    criterion_keys: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @cached_property
    def settings(self) -> dict[str, Any]:
        method = self.method
        return {"revision": REVISION, "method": method.name, "seed": self.seed, **method.settings}

    @property
    def needs(self) -> tuple[Analysis, ...]:
        return self.method.choice.needs if self.method.choice else ()

    def run(self, bench: Workbench, key: str) -> Findings:
        data, started = Usable.of(bench.dataset), cpu_time()
        estimated = self.estimate(bench, data, Conduct())
        return self.findings(bench.dataset, estimated, key, cpu_time() - started)

    def rescore(self, dataset: DatasetRecord, fit_set: FitSetRecord, bench: Workbench) -> Findings:
        return Findings(dataset, fit_set, ())

    def estimate(self, bench: Workbench, data: Usable, conduct: Conduct) -> Estimated:
        method, checksum = self.method, data.dataset.record.checksum
        inputs = {
            **data_inputs(lambda: data.dataset, "support", method.name, self.seed),
            "model": lambda: method.choice and method.choice.model(bench),
            "bench": lambda: bench,
            "data": lambda: data,
            "key": lambda: content_key(method.name, checksum, self.seed),
            "conduct": lambda: conduct,
        }
        return method.estimated(method.function(inputs), inputs)

    def findings(
        self, dataset: Dataset, estimated: Estimated, key: str, cpu_seconds: float
    ) -> Findings:
        splits, best = estimated.splits, estimated.best_tree
        reference, consensus = dataset.reference, majority_rule(splits)
        if reference and splits.taxa != dataset.alignment.taxa:
            reference = reference.among([*map(dataset.alignment.taxa.index, splits.taxa)])
        ranked = sorted(splits.support.items(), key=lambda each: (-each[1], each[0]))
        support = SupportRecord(
            method=self.method.name,
            model=estimated.model.name if estimated.model else None,
            taxa=splits.taxa,
            n_samples=splits.n_samples,
            clades=tuple(
                CladeRecord(
                    split,
                    value,
                    splits.errors[split],
                    reference.judge(split) if reference else None,
                )
                for split, value in ranked
                if value >= LEAST_SUPPORT
            ),
            consensus=supported_newick(consensus, splits),
            reference=reference.kind if reference else None,
            n_reference_splits=len(reference.splits) if reference else None,
            best_tree=supported_newick(best, splits) if best else None,
            **_own_values(estimated),
        )
        fit_set = FitSetRecord(
            key=key,
            settings=self.settings,
            topology=newick(consensus, lengths=False),
            fits=(),
            cpu_seconds=cpu_seconds,
            n_candidates=0,
            support=support,
        )
        return Findings(dataset.record, fit_set, ())


def _own_values(estimated: Estimated) -> dict[str, Any]:
    """The fields of the record that only some methods have."""
    if estimated.posterior:
        return {name: getattr(estimated.posterior.diagnostics, name) for name in _DIAGNOSTICS}
    if shortest := estimated.shortest:
        return {
            "parsimony_length": shortest.length,
            "consistency_index": shortest.consistency_index,
            "retention_index": shortest.retention_index,
            "n_shortest_trees": len(shortest.trees),
        }
    return {}
