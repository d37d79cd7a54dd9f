"""The first fit of a composite model on a tree, built up from the fits of simpler ones."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.composite_fit import CompositeFit
from phylosweep_core.fitting.estimator import Estimate, Estimator
from phylosweep_core.fitting.fitter import fit_models
from phylosweep_core.trees.tree import Tree

_RANDOM_STARTS, _FINALISTS = 6, 3
_HEAT = 0.05
"""The tolerance of the climbs that decide which start of a mixture goes on."""


def from_own_fits(estimator: Estimator, tree: Tree) -> Estimate:
    """For a plain model or a partition: fit each block alone, and then all together.

    Linked blocks start from the tree's lengths, each with the rate that its own fit suggests.
    """
    vectors = []
    for layout in estimator.layouts:
        pairs = zip(layout.blocks, layout.composite.models, strict=True)
        fits = [
            fit_models(block, tree, [model], estimator.keep_lengths)[0] for block, model in pairs
        ]
        lengths, rates = [fit.tree.branch_lengths for fit in fits], np.empty(0)
        if len(fits) > layout.composite.n_length_sets:
            totals = np.array([each.sum() for each in lengths]).clip(1e-3)
            sizes = [block.weights.sum() for block in layout.blocks]
            shared, largest = tree.branch_lengths, totals[np.argmax(sizes)]
            if layout.has_rates:
                rates = np.log(totals / largest)
                shared = (
                    shared
                    if estimator.keep_lengths
                    else shared * largest / np.average(totals, weights=sizes)
                )
            lengths = [shared] * len(fits)
        singles = [
            layout.single.vector_of(f.parameters, t) for f, t in zip(fits, lengths, strict=True)
        ]
        vectors.append(layout.joined(singles, rates))
    return estimator.optimise(tree, vectors)


def from_mixture(estimator: Estimator, nested: CompositeFit) -> Estimate:
    """Climb from the fit of a mixture that has as many classes, and is nested in this one."""
    lengths = np.array([each.tree.branch_lengths for each in nested.components])
    return estimator.optimise(
        nested.tree, [_mixture_vector(estimator, nested, lengths, nested.weights)]
    )


def best_mixture(estimator: Estimator, inner: CompositeFit, rng: np.random.Generator) -> Estimate:
    """The best of several starts around the fit of a plain model, or of a simpler mixture."""
    [layout], n_classes = estimator.layouts, len(estimator.composite.models)
    estimates = [from_mixture(estimator, inner)] if len(inner.components) == n_classes else []
    own = np.setxor1d(np.concatenate(layout.free), np.intersect1d(layout.free[0], layout.free[1]))
    for lengths, weights, noise in _mixture_starts(inner.tree.branch_lengths, n_classes, rng):
        vector = _mixture_vector(estimator, inner, lengths, weights)
        vector[own] *= rng.lognormal(0, noise, len(own))
        estimates.append(estimator.optimise(inner.tree, [vector], tolerance=_HEAT))
    finalists = sorted(estimates, key=lambda each: -each.log_likelihood)[:_FINALISTS]
    return max(map(estimator.polished, finalists), key=lambda each: each.log_likelihood)


def _mixture_vector(
    estimator: Estimator, inner: CompositeFit, lengths: Floats, weights: Floats
) -> Floats:
    """Classes with these lengths, (classes, branches), and otherwise the parameters of `inner`."""
    [layout] = estimator.layouts
    singles = [
        layout.single.vector_of(part.parameters, own)
        for part, own in zip(cycle(inner.components), lengths)
    ]
    return layout.joined(singles, np.sqrt(weights * len(weights)))


def _mixture_starts(
    mean: Floats, n_classes: int, rng: np.random.Generator
) -> Iterator[tuple[Floats, Floats, float]]:
    """Lengths around `mean`, weights, and how much to stir each class's own parameters."""
    even = np.full(n_classes, 1 / n_classes)
    speeds = 4.0 ** np.linspace(0, 1, n_classes)
    yield mean * speeds[:, None] / speeds.mean(), even, 0.1
    rare = 0.1 ** np.linspace(0, 1, n_classes)
    rare /= rare.sum()
    yield (mean + mean.mean() / 10) * speeds[:, None] / (rare @ speeds), rare, 0.1
    for _ in range(_RANDOM_STARTS):
        yield mean * n_classes * rng.dirichlet(np.ones(n_classes), len(mean)).T, even, 0.2
