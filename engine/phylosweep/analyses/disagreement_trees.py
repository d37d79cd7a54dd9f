"""The ML tree of each chosen model, with support from resamples that all the models share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from phylosweep.analyses.analysis import Workbench
from phylosweep.analyses.topology import Topology
from phylosweep.keys import random_stream
from phylosweep_core.arrays import Mask
from phylosweep_core.disagreement.contrast import SupportedTree, collapsed
from phylosweep_core.disagreement.rivals import on_topology, reconciled
from phylosweep_core.models.composite import Composite
from phylosweep_core.models.model import Model
from phylosweep_core.search.inference import Inferred
from phylosweep_core.support.alrt import sh_alrt
from phylosweep_core.support.ml_bootstrap import ml_bootstrap, resolved_splits

Method = Literal["alrt", "ml-bootstrap"]


@dataclass(frozen=True, eq=False)
class ModelTree:
    model: str
    supported: SupportedTree
    """Without its branches of no length."""
    losses: Mapping[str, float]
    """The log-likelihood that the model loses on the topology of each model's tree."""
    converged: bool


@dataclass(frozen=True, eq=False)
class Judge:
    search: Topology
    method: Method
    replicates: int

    @property
    def settings(self) -> dict[str, Any]:
        return {"support": self.method, "replicates": self.replicates, "seed": self.search.seed}

    def trees(self, bench: Workbench, models: Sequence[Model]) -> dict[str, ModelTree]:
        """By the model's name."""
        dataset = bench.dataset.without_absent()
        inference, models = self.search.inference(bench, dataset), sorted(models, key=str)
        searched = [inference.infer(Composite((model,))) for model in models]
        found, names = reconciled(searched), [model.name for model in models]
        inner = [resolved_splits(each.fit.tree, dataset.alignment.n_sites) for each in found]
        votes = self._votes(found, inner, dataset.record.checksum)
        return {
            name: ModelTree(
                name,
                SupportedTree(collapsed(own.fit.tree, its_splits), its_votes),
                {other: _loss(own, theirs) for other, theirs in zip(names, found, strict=True)},
                own.fit.converged,
            )
            for name, own, its_splits, its_votes in zip(names, found, inner, votes, strict=True)
        }

    def _votes(
        self, found: list[Inferred], inner: list[frozenset[int]], checksum: str
    ) -> list[dict[int, Mask]]:
        """No stream depends on the model, so every model meets the same resamples."""
        key = self.method, checksum, self.search.seed
        if self.method == "alrt":
            tested = [*zip(found, map(sorted, inner), strict=True)]
            return sh_alrt(tested, self.replicates, random_stream(*key))
        samples = (
            ml_bootstrap(each, [random_stream(*key, number) for number in range(self.replicates)])
            for each in found
        )
        return [
            {split: np.array([split in tree for tree in trees]) for split in set().union(*inner)}
            for trees in samples
        ]


def _loss(own: Inferred, theirs: Inferred) -> float:
    return own.estimate.log_likelihood - on_topology(own, theirs).log_likelihood
