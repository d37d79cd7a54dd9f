"""Fit many models on one topology, each starting from what the others have found."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats
from phylosweep_core.fitting import starts
from phylosweep_core.fitting.coordinates import GAMMA, MAX_GAMMA, Coordinates
from phylosweep_core.fitting.fit import Fit
from phylosweep_core.fitting.group import Group, guide_of
from phylosweep_core.fitting.optimiser import TOLERANCE, Point, Subspace, maximise
from phylosweep_core.fitting.ridge import survey_ridge
from phylosweep_core.fitting.surface import ModelSurface
from phylosweep_core.likelihood.kernel import Likelihood
from phylosweep_core.models.model import Model
from phylosweep_core.trees.tree import Tree

_NEGLIGIBLE = 5 * TOLERANCE

_DIFFERENT_LENGTHS = 0.03
"""Between their square roots."""


def fit_models(
    patterns: SitePatterns, tree: Tree, models: Sequence[Model], keep_lengths: bool = False
) -> list[Fit]:
    """Maximum-likelihood fits on an unrooted topology, in the order of `models`."""
    return Fitter(patterns, tree, models, keep_lengths).fit(models)


class Fitter:
    """Remembers its fits, so a search may ask for a few of the candidates at a time.

    The tree's branch lengths are ignored, unless `keep_lengths` holds them fixed.
    """

    def __init__(
        self,
        patterns: SitePatterns,
        tree: Tree,
        candidates: Sequence[Model],
        keep_lengths: bool = False,
    ) -> None:
        self._likelihood = Likelihood(patterns, tree)
        self._layout = Coordinates(
            patterns,
            tree.n_branches,
            estimates_frequencies=any(model.frequency_mode == "ml" for model in candidates),
            fixed_lengths=tree.branch_lengths if keep_lengths else None,
        )
        self._n_free_lengths = 0 if keep_lengths else tree.n_lengths
        self._is_sparse = not self._layout.has_rates and patterns.n_patterns < self._n_free_lengths
        """A protein with fewer patterns than branches."""
        self._groups: dict[object, Group] = {}
        self._summits: dict[Model, Point] = {}

    def fit(self, models: Sequence[Model]) -> list[Fit]:
        """No fit scores below that of a model nested in it."""
        for model in sorted(models, key=_fitting_order):
            self._summit(model)
        for group in self._groups.values():
            # A rival top that one model has found may be the summit of another fitted before it.
            if any(math.isfinite(survey.rival_drop) for survey in group.surveys.values()):
                for model in group.summits:
                    self._survey_if_needed(model, group)
        if self._is_sparse:
            for model in self._summits:
                self._lend_lengths(model)
        self._enforce_nesting()
        return [self._result(model) for model in models]

    def _summit(self, model: Model) -> Point:
        if model in self._summits:
            return self._summits[model]
        surface, subspace = self._surface(model), self._layout.subspace(model)
        if group := self._groups.get(model.rate_variation):
            start = group.warm_start(model, surface, subspace, self._summits)
        else:
            start = surface.evaluate(subspace.nearest(self._cold_start(model, surface, subspace)))
            # Even where +I+G starts at the summit of +G, it needs its own curvature: that of +G
            # is far too steep in p_inv, and would hold it at 0.
            group = self._groups[model.rate_variation] = Group(surface.curvature(start))
        summit = maximise(surface, subspace, start, group.curvature)
        summit = self._second_climb(model, surface, subspace, summit, group)
        for inner in (model.without_gamma, model.without_invariable):
            point = self._summits.get(inner)
            if (
                point
                and point.log_likelihood > summit.log_likelihood + 0.05
                and model.contains(inner)
            ):
                start = surface.evaluate(point.coordinates)
                summit = maximise(surface, subspace, start, group.curvature)
        group.summits[model] = self._summits[model] = summit
        self._survey_if_needed(model, group)
        return self._summits[model]

    def _survey_if_needed(self, model: Model, group: Group) -> None:
        summit = self._summits[model]
        span = self._ridge_span(model, summit)
        if span and model not in group.surveys and group.needs_survey(summit):
            surface, subspace = self._surface(model), self._layout.subspace(model)
            group.surveys[model] = survey_ridge(surface, subspace, summit, group.curvature, *span)
            group.summits[model] = self._summits[model] = group.surveys[model].summit

    def _cold_start(self, model: Model, surface: ModelSurface, subspace: Subspace) -> Floats:
        """For the first model of a group, which builds on the same matrix with simpler rates."""
        if guide_of(model) == model:
            return starts.from_nothing(surface, subspace)
        guide = self._summit(guide_of(model))
        if not model.gamma:
            return starts.adding_invariable(self._layout, guide)
        if not model.invariable:
            return starts.gamma_for_invariable(guide)
        invariable = self._summit(model.without_gamma)
        return (
            guide if guide.log_likelihood > invariable.log_likelihood else invariable
        ).coordinates

    def _second_climb(
        self, model: Model, surface: ModelSurface, subspace: Subspace, summit: Point, group: Group
    ) -> Point:
        """Climb again from new branch lengths, wherever the lengths alone may have several summits.

        A saturated branch has almost no slope, and can hide a better summit at short lengths. In
        sparse data a change can sit on one short branch or another, and a warm start keeps to its
        neighbour's choice even where another matrix would choose otherwise.
        """
        longest = self._layout.branch_lengths(summit.coordinates).max()
        is_saturated = longest > max(math.sqrt(model.alphabet.n_states), 1.3 * group.trusted_length)
        if not (self._n_free_lengths and (is_saturated or self._is_sparse)):
            return summit
        vector = starts.with_new_lengths(surface, subspace, summit.coordinates)
        start = surface.evaluate(subspace.nearest(vector))
        curvature = surface.curvature(start) if is_saturated else group.curvature.copy()
        other = maximise(surface, subspace, start, curvature)
        if other.log_likelihood < summit.log_likelihood + _NEGLIGIBLE:
            # Slow categories give a long branch a real slope, so it may simply be long.
            if model.gamma and other.log_likelihood > summit.log_likelihood - _NEGLIGIBLE:
                group.trusted_length = max(longest, group.trusted_length)
            return summit
        group.curvature = curvature
        return other

    def _lend_lengths(self, lender: Model) -> None:
        """Let the same model without +I try these branch lengths, if its own are different."""
        model, branches = lender.without_invariable, self._layout.branches
        if model not in self._summits:
            return
        vector, lent = self._summits[model].coordinates.copy(), self._summits[lender].coordinates
        if abs(vector - lent)[branches].max() > _DIFFERENT_LENGTHS:
            vector[branches] = lent[branches]
            surface, group = self._surface(model), self._groups[model.rate_variation]
            start, subspace = surface.evaluate(vector), self._layout.subspace(model)
            other = maximise(surface, subspace, start, group.curvature.copy())
            if other.log_likelihood > self._summits[model].log_likelihood:
                group.summits[model] = self._summits[model] = other

    def _ridge_span(self, model: Model, summit: Point) -> tuple[float, float] | None:
        """The values of the gamma coordinate among which another summit may lie."""
        if not model.gamma or model.shape is not None:
            return None
        here = float(summit.coordinates[GAMMA])
        if not model.invariable:  # Rivals arise only at shapes so small that most rates are near 0.
            return (1.8, MAX_GAMMA) if here > 2 else None
        # Invariable sites only ever take variance from the gamma distribution.
        alone = self._groups[model.without_invariable.rate_variation].summits
        widest = alone.get(model.without_invariable) or next(iter(alone.values()))
        high = max(here, float(widest.coordinates[GAMMA]))
        return (0.0, high) if high > 0.2 else None

    def _enforce_nesting(self) -> None:
        """Restart any model from the summit of a nested one that has done better."""
        models = sorted(self._summits, key=lambda model: model.n_parameters)
        heights = np.array([self._summits[model].log_likelihood for model in models])
        for index, model in enumerate(models):
            higher = np.flatnonzero(heights[:index] > heights[index])
            ranked = (models[each] for each in higher[np.argsort(-heights[higher], kind="stable")])
            if inner := next(filter(model.contains, ranked), None):
                self._summits[model] = self._restart(model, self._summits[inner])
                heights[index] = self._summits[model].log_likelihood

    def _restart(self, model: Model, inner: Point) -> Point:
        old = self._summits[model]
        shortfall = inner.log_likelihood - old.log_likelihood
        if shortfall < _NEGLIGIBLE:
            return replace(inner, converged=old.converged)
        surface = self._surface(model)
        start = surface.evaluate(inner.coordinates)
        near = shortfall < 1
        curvature = (
            self._groups[model.rate_variation].curvature if near else surface.curvature(start)
        )
        summit = maximise(surface, self._layout.subspace(model), start, curvature)
        return replace(summit, log_likelihood=max(summit.log_likelihood, inner.log_likelihood))

    def _surface(self, model: Model) -> ModelSurface:
        return ModelSurface(self._likelihood, self._layout, model)

    def _result(self, model: Model) -> Fit:
        summit, layout = self._summits[model], self._layout
        return Fit(
            model,
            layout.estimates(summit.coordinates, model),
            self._likelihood.tree.with_lengths(layout.branch_lengths(summit.coordinates)),
            summit.log_likelihood,
            model.n_parameters + self._n_free_lengths,
            summit.converged,
        )


def _fitting_order(model: Model) -> tuple[bool, bool, bool, int, str]:
    """Guides first; within a group, rich matrices first, since they show where the others lie."""
    equal = model.frequency_mode == "equal"
    return model.gamma, model.invariable, equal, -model.matrix.n_rates, model.name
