"""The methods of a `support` analysis, each with its settings and its random streams."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from phylosweep.analyses.analysis import Workbench
from phylosweep.analyses.fittable import require_fittable
from phylosweep.analyses.model_choice import ModelChoice
from phylosweep.analyses.support_data import Usable
from phylosweep.analyses.topology import Topology
from phylosweep.keys import content_key, random_stream
from phylosweep.methods.functions import BuiltIn, Inputs
from phylosweep_core.mcmc.diagnostics import Stopping
from phylosweep_core.mcmc.posterior import Posterior
from phylosweep_core.mcmc.priors import BranchPrior
from phylosweep_core.mcmc.sampling import Sampling
from phylosweep_core.models.composite import Composite
from phylosweep_core.models.model import Model
from phylosweep_core.parsimony.shortest import ShortestTrees, shortest_trees
from phylosweep_core.support.bootstrap import bootstrap
from phylosweep_core.support.consensus import strict_consensus
from phylosweep_core.support.frequencies import SplitSupport, replicate_support
from phylosweep_core.support.jackknife import jackknife
from phylosweep_core.support.ml_bootstrap import ml_bootstrap
from phylosweep_core.trees.tree import Tree

MAX_SHORTEST = 100


@dataclass(frozen=True, eq=False)
class Estimated:
    """All that a method found, of which the store keeps a summary."""

    splits: SplitSupport
    model: Model | None = None
    best_tree: Tree | None = None
    shortest: ShortestTrees | None = None
    posterior: Posterior | None = None


@dataclass(frozen=True)
class Replicates:
    """Gives the splits of any of a method's replicates, by their numbers, in any process."""

    search: Callable[[Sequence[np.random.Generator]], list[frozenset[int]]]
    key: str

    def __call__(self, numbers: range) -> list[frozenset[int]]:
        return self.search([random_stream(self.key, number) for number in numbers])


class Conduct:
    """How the long part of the work is done, which never changes its result.

    This one goes straight through, as a sweep's task does.
    """

    def announce(self, stage: str) -> None:
        """A search is starting whose progress cannot be told."""

    def replicate(self, replicates: Replicates, count: int) -> list[frozenset[int]]:
        starts = range(0, count, 1000)
        return [each for at in starts for each in replicates(range(count)[at : at + 1000])]

    def sample(self, sampling: Sampling) -> None:
        while not sampling.finished:
            sampling.advance()


class _Ours:
    """Its `estimate` is given inputs by name as a user's function is, and may ask for more."""

    name: str
    estimate: Callable[..., Estimated]

    @property
    def function(self) -> BuiltIn:
        return BuiltIn(self.name, self.estimate)

    def estimated(self, result: Estimated, inputs: Inputs) -> Estimated:
        return result


@dataclass(frozen=True, eq=False)
class Bayesian(_Ours):
    choice: ModelChoice
    prior: BranchPrior
    stopping: Stopping
    name: Literal["mcmc"] = "mcmc"

    @property
    def settings(self) -> dict[str, Any]:
        limits = {name: float(value) for name, value in asdict(self.stopping).items()}
        return {**self.choice.settings, "branch_prior": str(self.prior), **limits}

    def estimate(self, data: Usable, model: Model, key: str, conduct: Conduct) -> Estimated:
        rng = random_stream(key, model.name, str(self.prior))
        require_fittable(data.dataset, n_moving=model.n_categories)
        sampling = Sampling(data.dataset.patterns, model, self.prior, self.stopping, rng)
        conduct.sample(sampling)
        posterior = sampling.posterior()
        return Estimated(posterior.splits, model, posterior=posterior)


@dataclass(frozen=True, eq=False)
class Parsimony(_Ours):
    name: Literal["jackknife", "bootstrap"]
    replicates: int = 1000
    max_trees: int = 10
    deletion: float = 1 / math.e
    choice: None = None

    @property
    def settings(self) -> dict[str, Any]:
        return {"replicates": self.replicates, **self._options}

    @property
    def _options(self) -> dict[str, Any]:
        own = {"deletion": self.deletion} if self.name == "jackknife" else {}
        return {"max_trees": self.max_trees, **own}

    def estimate(self, bench: Workbench, data: Usable, key: str, conduct: Conduct) -> Estimated:
        patterns = data.dataset.patterns
        stream = content_key("shortest", data.dataset.record.checksum)
        conduct.announce("Searching for the shortest trees.")
        rng = random_stream(stream)
        shortest = bench.shared(
            stream, lambda: shortest_trees(patterns, rng, max_trees=MAX_SHORTEST)
        )
        resample = jackknife if self.name == "jackknife" else bootstrap
        replicates = Replicates(partial(resample, patterns, **self._options), key)
        splits = resampled(data, conduct.replicate(replicates, self.replicates))
        return Estimated(splits, best_tree=strict_consensus(shortest.trees), shortest=shortest)


@dataclass(frozen=True, eq=False)
class LikelihoodBootstrap(_Ours):
    choice: ModelChoice
    search: Topology
    replicates: int = 100
    name: Literal["ml-bootstrap"] = "ml-bootstrap"

    @property
    def settings(self) -> dict[str, Any]:
        return {**self.choice.settings, "replicates": self.replicates}

    def estimate(
        self, bench: Workbench, data: Usable, model: Model, key: str, conduct: Conduct
    ) -> Estimated:
        conduct.announce(f"Searching for the ML tree under {model}.")
        inferred = self.search.inference(bench, data.dataset).infer(Composite((model,)))
        replicates = Replicates(partial(ml_bootstrap, inferred), key)
        splits = resampled(data, conduct.replicate(replicates, self.replicates))
        return Estimated(splits, model, inferred.fit.tree)


def resampled(data: Usable, replicates: Sequence[frozenset[int]]) -> SplitSupport:
    """A split that parts identical sequences has an equally good rival, with the two exchanged.

    So it is in no replicate's strict consensus, whichever of the two a search happened to keep.
    """
    tied = {split for split in set().union(*replicates) if data.parts_identical(split)}
    return replicate_support(data.dataset.alignment.taxa, [each - tied for each in replicates])
