"""Fit one composite model on topology after topology, each time starting from an earlier fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats, Indices
from phylosweep_core.fitting.composite_coordinates import CompositeCoordinates
from phylosweep_core.fitting.composite_surface import CompositeSurface
from phylosweep_core.fitting.curvature import Curvature
from phylosweep_core.fitting.low_rank import LowRank
from phylosweep_core.fitting.optimiser import TOLERANCE, Point, maximise
from phylosweep_core.likelihood.components import Components
from phylosweep_core.likelihood.kernel import Likelihood
from phylosweep_core.models.composite import Composite
from phylosweep_core.trees.splits import splits, tree_of_splits
from phylosweep_core.trees.tree import Tree

_MAX_JOINT_LENGTHS = 250
"""Unlinked blocks with more branch lengths than this between them are fitted one by one."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """A fit on one topology. It has one point and curvature for each of the estimator's pieces."""

    tree: Tree
    """The topology; its own lengths mean nothing."""
    points: tuple[Point, ...]
    curvatures: tuple[Curvature, ...]
    lengths: Floats
    """(sets, branches), before any block's rate."""

    @cached_property
    def log_likelihood(self) -> float:
        return sum(point.log_likelihood for point in self.points)

    @cached_property
    def splits(self) -> list[int]:
        return splits(self.tree)

    def lengths_by_split(self) -> dict[int, Floats]:
        return dict(zip(self.splits, self.lengths.T, strict=True))


class Estimator:
    """A *piece* is a part of the model that shares nothing with the rest; usually all of it."""

    def __init__(
        self, patterns: SitePatterns, composite: Composite, tree: Tree, keep_lengths: bool = False
    ) -> None:
        """Later trees must have as many branches as `tree`, whose lengths may be held fixed."""
        self.patterns, self.composite, self.keep_lengths = patterns, composite, keep_lengths
        self.pieces = [(patterns, composite)]
        n_lengths = composite.n_length_sets * tree.n_branches
        if composite.family == "partition" and n_lengths > max(_MAX_JOINT_LENGTHS, tree.n_branches):
            models = enumerate(composite.models)
            self.pieces = [(patterns.block(at), Composite((model,))) for at, model in models]
        fixed = tree.branch_lengths if keep_lengths else None
        self.layouts = [
            CompositeCoordinates(*piece, tree.n_branches, fixed) for piece in self.pieces
        ]
        self._latest: tuple[Tree, list[CompositeSurface]] | None = None

    def surfaces(self, tree: Tree) -> list[CompositeSurface]:
        if self._latest is None or self._latest[0] is not tree:
            pairs = zip(self.pieces, self.layouts, strict=True)
            self._latest = (
                tree,
                [CompositeSurface(Likelihood(p, tree), layout) for (p, _), layout in pairs],
            )
        return self._latest[1]

    def optimise(
        self,
        tree: Tree,
        vectors: Sequence[Floats],
        curvatures: Sequence[Curvature] | None = None,
        tolerance: float = TOLERANCE,
    ) -> Estimate:
        """Climb from one vector for each piece. `curvatures` are copied, or else computed."""
        points, learnt = [], []
        for at, surface in enumerate(self.surfaces(tree)):
            start = surface.evaluate(surface.coordinates.box.bounded(vectors[at]))
            learnt.append(surface.curvature(start) if curvatures is None else curvatures[at].copy())
            points.append(maximise(surface, surface.coordinates.box, start, learnt[-1], tolerance))
        lengths = [
            each.lengths(p.coordinates) for each, p in zip(self.layouts, points, strict=True)
        ]
        return Estimate(tree, tuple(points), tuple(learnt), np.vstack(lengths))

    def polished(self, estimate: Estimate, tolerance: float = TOLERANCE) -> Estimate:
        vectors = [point.coordinates for point in estimate.points]
        return self.optimise(estimate.tree, vectors, estimate.curvatures, tolerance)

    def moved(
        self, estimate: Estimate, lengths: Mapping[int, Floats], tolerance: float
    ) -> Estimate:
        """The fit on the tree with these splits, from these lengths and all else that is known."""
        tree = tree_of_splits(estimate.tree.taxa, lengths)
        new, old = splits(tree), {split: at for at, split in enumerate(estimate.splits)}
        sources = np.array([old.get(split, -1) for split in new])
        by_piece = np.split(np.array([lengths[split] for split in new]).T, len(self.pieces))
        vectors = [
            np.concatenate(
                [each.single.of_lengths(own.ravel()), point.coordinates[each.n_lengths :]]
            )
            for each, own, point in zip(self.layouts, by_piece, estimate.points, strict=True)
        ]
        curvatures = [_carried(each, sources, len(by_piece[0])) for each in estimate.curvatures]
        return self.optimise(tree, vectors, curvatures, tolerance)

    def reweighted(self, estimate: Estimate, weights: Floats) -> Floats:
        """Each pattern's log-likelihood after a fit, on the same tree, to other pattern weights."""
        surfaces = self.surfaces(estimate.tree)
        cuts = np.cumsum([patterns.n_patterns for patterns, _ in self.pieces])[:-1]
        for surface, own in zip(surfaces, np.split(weights, cuts), strict=True):
            surface.likelihood.weights = own
        try:
            return self.pattern_log_likelihoods(self.polished(estimate, 10 * TOLERANCE))
        finally:
            for surface in surfaces:
                surface.likelihood.weights = surface.likelihood.patterns.weights

    def pattern_log_likelihoods(self, estimate: Estimate) -> Floats:
        pairs = zip(self.surfaces(estimate.tree), estimate.points, strict=True)
        return np.concatenate([each.pattern_log_likelihoods(p.coordinates) for each, p in pairs])

    def components(self, estimate: Estimate) -> tuple[Components, Floats]:
        """The fitted processes, and the rate that multiplies each one's lengths."""
        pairs = [*zip(self.layouts, (point.coordinates for point in estimate.points), strict=True)]
        each = [layout.components(vector)[0] for layout, vector in pairs]
        rates = np.concatenate([layout.rates(vector) for layout, vector in pairs])
        return each[0] if len(each) == 1 else Components([one.parts[0] for one in each]), rates


def _carried(curvature: Curvature, sources: Indices, n_sets: int) -> Curvature:
    """The curvature on a new tree, whose branches were `sources` in the old one, or -1 if new."""
    n_branches, n_lengths, diagonal = len(sources), len(sources) * n_sets, curvature.diagonal()
    order = (np.arange(n_sets)[:, None] * n_branches + sources).ravel()
    order = np.concatenate([order, np.arange(n_lengths, len(diagonal))])
    new = np.flatnonzero(np.tile(sources < 0, n_sets))
    typical = np.median(diagonal[:n_lengths].reshape(n_sets, -1), axis=1)[new // n_branches]
    if isinstance(curvature, LowRank):
        base, vectors = curvature.base[order], curvature.vectors[:, order]
        base[new], vectors[:, new] = typical, 0
        return LowRank(base, vectors, curvature.weights)
    carried = curvature.take(order, 0).take(order, 1)
    carried[new], carried[:, new] = 0, 0
    carried[new, new] = typical
    return carried
