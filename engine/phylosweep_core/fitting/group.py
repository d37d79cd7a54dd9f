"""Warm starts among models that have the same kind of rate variation."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.curvature import Curvature
from phylosweep_core.fitting.optimiser import Point, Subspace, Surface, update_curvature
from phylosweep_core.fitting.ridge import Survey
from phylosweep_core.models.model import Model

_QUADRATIC_RANGE = 2.0
"""Within this many log units, a Newton step predicts a summit better than a guide does."""

_SECANT_RANGE = 100.0
"""Further apart than this, two points say little about the curvature at either."""


@lru_cache(maxsize=1024)
def guide_of(model: Model) -> Model:
    """The same matrix and frequencies, one step back in the chain: none, +I, +G, +I+G."""
    if model.gamma and not model.invariable:
        return replace(model.without_gamma, invariable=True)
    return model.without_invariable


@dataclass(eq=False)
class Group:
    """These models have nearby summits and much the same curvature, which each fit refines."""

    curvature: Curvature
    summits: dict[Model, Point] = field(default_factory=dict)
    surveys: dict[Model, Survey] = field(default_factory=dict)
    trusted_length: float = 0.0
    """The longest branch that a start from short lengths has led back to."""

    def warm_start(
        self, model: Model, surface: Surface, subspace: Subspace, fitted: Mapping[Model, Point]
    ) -> Point:
        """Predict the model's summit from that of its nearest neighbour in the group.

        A short way is covered by a Newton step. A long way copies the move that the same change of
        matrix or frequencies made among the guides.
        """
        neighbour, move = self._neighbour(model, fitted)
        base = self.summits[neighbour]
        guided = None if move is None else subspace.nearest(base.coordinates + move)
        if not model.matrix.rate_classes:  # The neighbour's gradient belongs to another matrix.
            return surface.evaluate(
                subspace.nearest(base.coordinates) if guided is None else guided
            )
        vector = subspace.predicted_summit(base, self.curvature)
        distance = self._distances(vector - base.coordinates)
        point = surface.evaluate(
            vector if guided is None or distance < _QUADRATIC_RANGE else guided
        )
        if distance < _SECANT_RANGE:
            update_curvature(self.curvature, base, point)
        return point

    def needs_survey(self, summit: Point) -> bool:
        if not self.surveys:
            return True
        surveys = list(self.surveys.values())
        surveyed = np.array([survey.summit.coordinates for survey in surveys])
        # Empirical matrices differ in ways that the coordinates do not show.
        gaps = [abs(each.summit.log_likelihood - summit.log_likelihood) for each in surveys]
        distances = np.maximum(self._distances(summit.coordinates - surveyed), np.divide(gaps, 8))
        if any(map(Survey.has_rival_for, surveys, distances)):
            return True
        return not surveys[distances.argmin()].covers(summit, float(distances.min()))

    def _neighbour(
        self, model: Model, fitted: Mapping[Model, Point]
    ) -> tuple[Model, Floats | None]:
        """The fitted model most like this one and, if guides show it, the move from there."""
        guide = fitted.get(guide_of(model))
        guided = [each for each in self.summits if guide_of(each) in fitted] if guide else []
        if guide and guided:
            moves = guide.coordinates - np.array([fitted[guide_of(m)].coordinates for m in guided])
            nearest = int(self._distances(moves).argmin())
            return guided[nearest], moves[nearest]
        heights = {each: summit.log_likelihood for each, summit in self.summits.items()}
        if wider := [each for each in heights if each.contains(model)]:
            return min(wider, key=heights.__getitem__), None
        alike = [each for each in heights if each.frequency_mode == model.frequency_mode]
        return max(alike or heights, key=heights.__getitem__), None

    def _distances(self, moves: Floats) -> Floats:
        """The log units that each move away from a summit would lose."""
        return np.asarray(abs(np.vecdot(moves @ self.curvature, moves)) / 2)
