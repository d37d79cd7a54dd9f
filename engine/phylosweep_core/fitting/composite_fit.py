"""The result of fitting a composite model."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats
from phylosweep_core.likelihood.kernel import Likelihood, Process
from phylosweep_core.likelihood.single_matrix import SingleMatrix
from phylosweep_core.models.composite import Composite
from phylosweep_core.models.model import Model
from phylosweep_core.models.parameters import Parameters
from phylosweep_core.trees.splits import induced_splits
from phylosweep_core.trees.topology import pruned
from phylosweep_core.trees.tree import Tree

if TYPE_CHECKING:
    from phylosweep_core.fitting.estimator import Estimate, Estimator


@dataclass(frozen=True, eq=False)
class Component:
    """A block, a class or a whole plain model: fitted, or as it was simulated."""

    model: Model
    parameters: Parameters
    tree: Tree
    """On all the taxa, with this component's own lengths."""
    n_sites: float
    """For a class, the number expected."""
    absent: tuple[int, ...] = ()
    """The tips that have no data in a block."""

    def process(self) -> Process:
        return SingleMatrix(self.parameters, self.tree.branch_lengths).process

    def log_likelihoods(self, patterns: SitePatterns) -> Floats:
        """(patterns,): were each a site of this component. `patterns` are of one block."""
        return Likelihood(patterns, self.tree).pattern_log_likelihoods(self.process())

    def own_tree(self) -> Tree:
        return self.restricted(self.tree)

    def restricted(self, tree: Tree) -> Tree:
        """Without the taxa that it lacks."""
        return pruned(tree, self.absent) if self.absent else tree

    @property
    def n_branches(self) -> int:
        """Those that its data can tell apart."""
        return self.own_tree().n_lengths


@dataclass(frozen=True, eq=False)
class CompositeFit:
    model: Composite
    components: tuple[Component, ...]
    tree: Tree
    """Each branch has the mean of its lengths over the sites."""
    log_likelihood: float
    n_parameters: int
    converged: bool

    @property
    def weights(self) -> Floats:
        sites = np.array([each.n_sites for each in self.components])
        return np.asarray(sites / sites.sum())


def composite_fit(estimator: "Estimator", estimate: "Estimate") -> CompositeFit:
    composite, tree = estimator.composite, estimate.tree
    components = []
    for layout, point in zip(estimator.layouts, estimate.points, strict=True):
        vector, weights = point.coordinates, layout.weights(point.coordinates)
        rates = layout.rates(vector)
        for at, (block, model) in enumerate(
            zip(layout.blocks, layout.composite.models, strict=True)
        ):
            lengths = rates[at] * layout.single.lengths_of(vector[layout.length_slice(at)])
            n_sites = float(block.weights.sum() * (1 if weights is None else weights[at]))
            absent = block.absent_taxa() if composite.family == "partition" else ()
            parameters = layout.estimates(vector, at)
            components.append(
                Component(model, parameters, tree.with_lengths(lengths), n_sites, absent)
            )
    if composite.family == "mixture":
        components.sort(key=lambda each: each.tree.branch_lengths.sum())
    n_lengths = tree.n_lengths
    if composite.edges == "unlinked":
        n_lengths = sum(each.n_branches for each in components)
    return CompositeFit(
        composite,
        tuple(components),
        mean_tree(components, composite.edges == "unlinked"),
        estimate.log_likelihood,
        sum(composite.own_parameters())
        + composite.shared_parameters()
        + n_lengths * (not estimator.keep_lengths),
        all(point.converged for point in estimate.points),
    )


def mean_tree(components: list[Component], unlinked: bool = False) -> Tree:
    """Lengths averaged over the sites.

    An unlinked block says nothing of the branch to an absent taxon, and knows only the sum of the
    two that it joins. Its lengths for those count only where no block knows better.
    """
    tree = components[0].tree
    weights = np.array([np.full(tree.n_branches, each.n_sites) for each in components])
    for row, each in zip(weights, components, strict=True):
        if unlinked and each.absent:
            kept = (1 << tree.n_taxa) - 1 - sum(1 << tip for tip in each.absent)
            induced = induced_splits(tree, kept)
            counts = Counter(induced)
            row *= [1e-18 if not split else 1e-9 if counts[split] > 1 else 1 for split in induced]
    lengths = [each.tree.branch_lengths for each in components]
    return tree.with_lengths(np.average(lengths, axis=0, weights=weights))
