"""Fit plain, partition and mixture models to one alignment, on a given tree or with a search."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.patterns import SitePatterns, site_patterns
from phylosweep_core.arrays import Indices
from phylosweep_core.fitting.composite_fit import CompositeFit, composite_fit
from phylosweep_core.fitting.composite_starts import best_mixture, from_mixture, from_own_fits
from phylosweep_core.fitting.estimator import Estimate, Estimator
from phylosweep_core.models.composite import Composite
from phylosweep_core.search.restarts import search_trees
from phylosweep_core.trees.tree import Tree

_LATER_PATIENCE = 6
"""A composite model starts from the plain model's best tree, so it needs fewer fresh starts."""


@dataclass(frozen=True, eq=False)
class Inferred:
    """A fit, with what it takes to fit the model again to other weights of the same sites."""

    estimator: Estimator
    estimate: Estimate

    @cached_property
    def fit(self) -> CompositeFit:
        return composite_fit(self.estimator, self.estimate)


class Inference:
    """Each model builds on the simpler ones within it, which are fitted once and kept.

    `stream` gives the random numbers for a model by its name, so that no result depends on which
    other models were asked for. With `search`, `tree` is only the start, and must be binary.
    """

    def __init__(
        self,
        alignment: Alignment,
        tree: Tree,
        stream: Callable[[str], np.random.Generator],
        search: bool,
        keep_lengths: bool = False,
        patterns: SitePatterns | None = None,
    ) -> None:
        self._alignment, self._tree, self._search = alignment, tree, search
        self._stream, self._keep_lengths = stream, keep_lengths
        self._patterns = patterns or site_patterns(alignment)
        self._unpartitioned: dict[Composite, Inferred] = {}

    def infer(self, model: Composite, site_blocks: Indices | None = None) -> Inferred:
        """`site_blocks`, (sites,), is for a partition model, and has each of its blocks."""
        if model.family == "partition":
            assert site_blocks is not None
            largest = model.models[np.bincount(site_blocks).argmax()]
            start = self._tree if self._keep_lengths else self.infer(Composite((largest,))).fit.tree
            estimator = self._estimator(site_patterns(self._alignment, site_blocks), model, start)
            return Inferred(estimator, self._searched(estimator, from_own_fits(estimator, start)))
        if model not in self._unpartitioned:
            infer = self._mixture if model.family == "mixture" else self._plain
            self._unpartitioned[model] = infer(model)
        return self._unpartitioned[model]

    def _plain(self, model: Composite) -> Inferred:
        estimator = self._estimator(self._patterns, model, self._tree)
        found = from_own_fits(estimator, self._tree)
        if self._search:
            first, found = found, search_trees(estimator, found, self._stream(model.name))
            # On a new tree, another top of the ridge may be higher.
            if model.models[0].gamma and found.splits != first.splits:
                found = _higher(found, from_own_fits(estimator, found.tree))
        return Inferred(estimator, found)

    def _mixture(self, model: Composite) -> Inferred:
        has_own = any(model.own_parameters())
        inner = self.infer(
            replace(model, linked=True) if has_own else Composite(model.models[:1])
        ).fit
        estimator, rng = (
            self._estimator(self._patterns, model, inner.tree),
            self._stream(model.name),
        )
        first = best_mixture(estimator, inner, rng)
        base = model.models[0]
        for simpler in [m for m in (base.without_gamma, base.without_invariable) if m != base]:
            nested = self.infer(replace(model, models=(simpler,) * len(model.models))).fit
            first = _higher(first, from_mixture(estimator, nested))
        found = self._searched(estimator, first)
        if found.splits != first.splits:
            again = best_mixture(estimator, composite_fit(estimator, found), rng)
            found = _higher(found, again)
        return Inferred(estimator, found)

    def _searched(self, estimator: Estimator, start: Estimate) -> Estimate:
        if not self._search:
            return start
        return search_trees(
            estimator, start, self._stream(estimator.composite.name), _LATER_PATIENCE
        )

    def _estimator(self, patterns: SitePatterns, model: Composite, tree: Tree) -> Estimator:
        return Estimator(patterns, model, tree, self._keep_lengths)


def _higher(first: Estimate, second: Estimate) -> Estimate:
    return second if second.log_likelihood > first.log_likelihood else first
