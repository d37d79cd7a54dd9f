"""Quasi-Newton ascent on all parameters at once, within bounds and linear constraints."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.curvature import Curvature, add_outer, renewed, tied
from phylosweep_core.fitting.low_rank import LowRank
from phylosweep_core.fitting.newton import bounded_newton_step

TOLERANCE = 1e-3
"""Stop when the next step is predicted to gain fewer log units than this."""

_REFRESH_EVERY = 25
_MAX_STEPS = 400


@dataclass(frozen=True, eq=False)
class Point:
    coordinates: Floats
    log_likelihood: float
    gradient: Floats
    converged: bool = False
    """Whether `maximise` has found this to be a summit."""


class Surface(Protocol):
    """A log-likelihood as a function of one vector of coordinates."""

    def evaluate(self, coordinates: Floats) -> Point: ...

    def curvature(self, point: Point) -> Curvature:
        """A positive definite estimate of minus the Hessian. It may cost several evaluations."""


@dataclass(frozen=True, eq=False)
class Subspace:
    """The coordinates that one model may reach.

    The leading coordinates are free. The last ones are `offset + basis @ free values`, which ties
    some together and fixes the others. The remaining fields have one entry for each free value.
    """

    basis: Floats
    """(constrained coordinates, free values): 0 or 1, with at most one 1 in a row."""
    offset: Floats
    lower: Floats
    upper: Floats
    max_step: Floats

    @cached_property
    def _averages(self) -> Floats:
        return np.asarray(self.basis / self.basis.sum(axis=0))

    def pinned(self, coordinate: int, value: float) -> "Subspace":
        """The subspace with one free coordinate, counted from the end, held at `value`."""
        lower, upper = self.lower.copy(), self.upper.copy()
        free = self.basis[coordinate].argmax() - self.basis.shape[1]
        lower[free] = upper[free] = value
        return replace(self, lower=lower, upper=upper)

    def nearest(self, coordinates: Floats) -> Floats:
        return self.expand(self.reduce(coordinates))

    def predicted_summit(self, point: Point, curvature: Curvature) -> Floats:
        """The top, within the subspace, of the quadratic model at a point that may lie outside."""
        values = self.reduce(point.coordinates)
        gradient = point.gradient - curvature.dot(self.expand(values) - point.coordinates)
        return self.expand(values + self.step(values, gradient, curvature)[0])

    def reduce(self, coordinates: Floats) -> Floats:
        """The nearest free values."""
        head = len(coordinates) - len(self.offset)
        tail = coordinates[head:].dot(self._averages)
        return self.bounded(np.concatenate([coordinates[:head], tail]))

    def bounded(self, values: Floats) -> Floats:
        return np.minimum(np.maximum(values, self.lower), self.upper)

    def expand(self, values: Floats) -> Floats:
        n_head = len(values) - self.basis.shape[1]
        return np.concatenate([values[:n_head], self.offset + self.basis.dot(values[n_head:])])

    def step(self, values: Floats, gradient: Floats, curvature: Curvature) -> tuple[Floats, float]:
        """A Newton step from `values` and its predicted gain, given full-length derivatives."""
        basis, head = self.basis, len(gradient) - len(self.offset)
        limit = self.max_step
        return bounded_newton_step(
            np.concatenate([gradient[:head], gradient[head:].dot(basis)]),
            tied(curvature, basis),
            np.maximum(self.lower - values, -limit),
            np.minimum(self.upper - values, limit),
        )


def maximise(
    surface: Surface,
    subspace: Subspace,
    point: Point,
    curvature: Curvature,
    tolerance: float = TOLERANCE,
) -> Point:
    """Climb from `point`, which lies in the subspace, and give the highest point reached.

    `curvature` is updated in place by BFGS over all coordinates, so the next model inherits it.
    """
    values, stalled = subspace.reduce(point.coordinates), False
    for n_steps in range(1, _MAX_STEPS):
        if stalled or n_steps % _REFRESH_EVERY == 0:
            curvature = renewed(curvature, surface.curvature(point))
        step, predicted = subspace.step(values, point.gradient, curvature)
        if predicted < tolerance:
            return Point(point.coordinates, point.log_likelihood, point.gradient, True)
        found = _line_search(surface, subspace, point, values, step)
        if found is None:
            # A failed search says that the curvature is wrong, never that this is the summit.
            if stalled:
                break
            stalled = True
            continue
        update_curvature(curvature, point, found[0])
        (point, values), stalled = found, False
    return Point(point.coordinates, point.log_likelihood, point.gradient, False)


def _line_search(
    surface: Surface, subspace: Subspace, start: Point, values: Floats, step: Floats
) -> tuple[Point, Floats] | None:
    for _ in range(10):
        moved = subspace.bounded(values + step)
        point = surface.evaluate(subspace.expand(moved))
        gain = point.log_likelihood - start.log_likelihood
        if gain > 0:
            return point, moved
        rise = float(start.gradient @ (point.coordinates - start.coordinates))
        # The top of the parabola through what is known, but not too short a step.
        step = step * (max(rise / (2 * (rise - gain)), 0.1) if rise > 0 else 0.1)
    return None


def update_curvature(curvature: Curvature, old: Point, new: Point) -> None:
    """BFGS, with Powell's damping to keep the matrix positive definite."""
    step, change = new.coordinates - old.coordinates, old.gradient - new.gradient
    expected = curvature.dot(step)
    expected_bend, bend = float(expected.dot(step)), float(change.dot(step))
    if not expected_bend > 1e-12:
        return
    if isinstance(curvature, LowRank):  # It has no room for coordinates that are held still.
        change = np.where(step == 0, expected, change)
    if bend < 0.2 * expected_bend:
        share = 0.8 * expected_bend / (expected_bend - bend)
        change, bend = share * change + (1 - share) * expected, 0.2 * expected_bend
    add_outer(curvature, np.array([change, expected]), np.array([1 / bend, -1 / expected_bend]))
