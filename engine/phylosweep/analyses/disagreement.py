"""Where the criteria of a `select` analysis choose differently: what that does to the tree."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import combinations
from typing import Any

from phylosweep.analyses.analysis import Analysis, Findings, Workbench
from phylosweep.analyses.disagreement_trees import Judge, ModelTree
from phylosweep.analyses.select import SelectAnalysis
from phylosweep_core.disagreement.contrast import Contrast, contrast
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.likelihood.threads import cpu_time
from phylosweep_core.trees.splits import branch_score, rf_distance
from phylosweep_store.disagreement_records import DisagreementRecord, Outcome
from phylosweep_store.records import DatasetRecord, FitSetRecord
from phylosweep_store.sides import smaller_side

REVISION = 1
"""Raise this when a change in the method makes stored results unfit for reuse."""

_NO_DIFFERENCE: dict[str, Any] = {
    "outcome": "same_model",
    **dict.fromkeys(("rf_distance", "n_supported_only_a", "n_supported_only_b", "n_conflicts"), 0),
    **dict.fromkeys(("branch_score", "loss_a", "loss_b"), 0.0),
    **dict.fromkeys(("support_change", "support_change_mcse"), 0.0),
}


@dataclass(frozen=True, eq=False)
class DisagreementAnalysis:
    select: SelectAnalysis
    criteria: Mapping[str, str]
    """The keys, by label, of those of its criteria that are compared."""
    judge: Judge
    threshold: float
    kind: str = "disagreement"
    criterion_keys: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @cached_property
    def settings(self) -> dict[str, Any]:
        return {
            "revision": REVISION,
            "select": self.select.settings,
            "criteria": dict(self.criteria),
            "threshold": self.threshold,
            **self.judge.settings,
        }

    @property
    def needs(self) -> tuple[Analysis, ...]:
        return (self.select,)

    def run(self, bench: Workbench, key: str) -> Findings:
        dataset, fit_set, selections = bench.findings(self.select)
        started, by_key = cpu_time(), {each.criterion_key: each for each in selections}
        choices = {label: by_key[its_key] for label, its_key in sorted(self.criteria.items())}
        if failed := [each.note for each in choices.values() if each.failed]:
            raise PhylosweepError(failed[0])
        names = {each.selected_model for each in choices.values()}
        chosen = [each for each in self.select.candidates[dataset.alphabet] if each.name in names]
        trees = self.judge.trees(bench, chosen) if len(chosen) > 1 else {}

        @cache
        def difference(a: str | None, b: str | None) -> dict[str, Any]:
            if a is None or b is None:
                return {"outcome": "undefined"}
            return _NO_DIFFERENCE if a == b else _difference(trees[a], trees[b], self.threshold)

        records = tuple(
            DisagreementRecord(
                criterion_a=label_a,
                criterion_b=label_b,
                model_a=a.selected_model,
                model_b=b.selected_model,
                support_method=self.judge.method,
                threshold=self.threshold,
                n_samples=self.judge.replicates,
                converged=all(
                    each.converged
                    for choice in (a, b)
                    for each in (choice, trees.get(choice.selected_model or "", choice))
                ),
                **difference(a.selected_model, b.selected_model),
            )
            for (label_a, a), (label_b, b) in combinations(choices.items(), 2)
        )
        compared = FitSetRecord(
            key=key,
            settings=self.settings,
            topology=fit_set.topology,
            fits=(),
            cpu_seconds=cpu_time() - started,
            n_candidates=0,
            disagreements=records,
        )
        return Findings(dataset, compared, ())

    def rescore(self, dataset: DatasetRecord, fit_set: FitSetRecord, bench: Workbench) -> Findings:
        return Findings(dataset, fit_set, ())


def _difference(a: ModelTree, b: ModelTree, threshold: float) -> dict[str, Any]:
    """The fields of the record of two different models."""
    first, second = a.supported.tree, b.supported.tree
    found, distance = contrast(a.supported, b.supported, threshold), rf_distance(first, second)

    def side(split: int) -> list[str]:
        return [first.taxa[tip] for tip in smaller_side(split, first.n_taxa)]

    differing = [
        {
            "taxa": side(each.split),
            "supported_in": tree,
            "support_a": each.support_a,
            "support_b": each.support_b,
            "mcse": round(each.mcse, 6),
            "in_both_trees": each.split in a.supported.inner_splits & b.supported.inner_splits,
            "conflicts": each.split in found.conflicting,
        }
        for tree, changes in found.only.items()
        for each in changes
    ]
    largest = found.largest
    return {
        "outcome": _outcome(found, distance),
        "rf_distance": distance,
        "branch_score": branch_score(first, second),
        "tree_length_a": first.branch_lengths.sum(),
        "tree_length_b": second.branch_lengths.sum(),
        "loss_a": a.losses[b.model],
        "loss_b": b.losses[a.model],
        "n_supported": found.n_shared,
        "n_supported_only_a": len(found.only["a"]),
        "n_supported_only_b": len(found.only["b"]),
        "n_conflicts": len(found.conflicting),
        "support_change": largest.support_b - largest.support_a if largest else 0.0,
        "support_change_mcse": largest.mcse if largest else 0.0,
        "support_change_taxa": largest and json.dumps(side(largest.split), ensure_ascii=False),
        "differing_splits": json.dumps(differing, ensure_ascii=False),
        "tree_a": a.supported.newick,
        "tree_b": b.supported.newick,
    }


def _outcome(found: Contrast, distance: int) -> Outcome:
    if found.conflicting:
        return "conflict"
    if any(found.only.values()):
        return "support_differs"
    return "weak_splits_differ" if distance else "same_tree"
