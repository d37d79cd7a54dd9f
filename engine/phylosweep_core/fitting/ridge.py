"""Look along the gamma shape for a higher summit.

Four discrete rates can fit the same sites in several ways, so the likelihood profiled over the
shape is a long ridge that often has more than one top, above all when p_inv can take up the slack.
"""

import math
from dataclasses import dataclass

import numpy as np

from phylosweep_core.fitting.coordinates import GAMMA
from phylosweep_core.fitting.curvature import Curvature
from phylosweep_core.fitting.optimiser import Point, Subspace, Surface, maximise

_SPACING = 0.5
"""The widest gap between stations, in log(1 + 1 / shape)."""

_ROUGH = 0.05
"""The tolerance of a fit that only has to show which way the ridge slopes."""


@dataclass(frozen=True, eq=False)
class Survey:
    """What a walk along one model's ridge found. Drops are log units below the summit."""

    summit: Point
    least_drop: float
    """Of the stations, those beside the summit aside."""
    greatest_drop: float
    rival_drop: float
    """Of the second highest top; infinite if there is none."""

    def has_rival_for(self, distance: float) -> bool:
        """Whether the second top could be the highest for a model that many log units away."""
        return self.rival_drop < 0.1 + 1.5 * math.sqrt(distance)

    def covers(self, other: Point, distance: float) -> bool:
        """Whether another model's summit, `distance` log units away, can do without its own walk.

        Two models' ridges differ by about the root of that distance. A walk is needed if that could
        lift a shoulder of the ridge above the summit.
        """
        doubt = math.sqrt(distance)
        has_slid = abs(other.coordinates[GAMMA] - self.summit.coordinates[GAMMA]) > 0.15
        is_steep = self.least_drop > 1 + doubt * (1.5 if has_slid else 0.25)
        return is_steep or (distance < 10 and not has_slid) or self.greatest_drop < 0.1


def survey_ridge(
    surface: Surface,
    subspace: Subspace,
    summit: Point,
    curvature: Curvature,
    low: float,
    high: float,
) -> Survey:
    """Walk both ways from `summit`, between those values of the gamma coordinate.

    At each station the shape is held and all else is fitted. Where the ridge rises, it is climbed.
    """
    edges, spacing = np.linspace(low, high, math.ceil((high - low) / _SPACING) + 1, retstep=True)
    offsets = edges[:-1] + spacing / 2 - summit.coordinates[GAMMA]
    tops, stations = [summit], []
    for direction in (-1, 1):
        point, local, was_rising = summit, curvature.copy(), False
        for offset in offsets[direction * offsets > spacing / 2][::direction]:
            held = subspace.pinned(GAMMA, summit.coordinates[GAMMA] + offset)
            start = surface.evaluate(held.predicted_summit(point, local))
            previous, point = point, maximise(surface, held, start, local, _ROUGH)
            if _may_rise(previous, point) and not was_rising:
                tops.append(maximise(surface, subspace, point, local.copy()))
            was_rising = direction * point.gradient[GAMMA] * spacing > _ROUGH
            stations.append(point)
    best = max(tops, key=lambda top: top.log_likelihood)

    def drops(points: list[Point]) -> list[float]:
        return [
            best.log_likelihood - each.log_likelihood
            for each in points
            if abs(each.coordinates[GAMMA] - best.coordinates[GAMMA]) > spacing / 2
        ] or [math.inf]

    return Survey(best, min(drops(stations)), max(drops(stations)), min(drops(tops)))


def _may_rise(near: Point, far: Point) -> bool:
    """Whether the cubic through two stations' heights and slopes rises, or almost levels out."""
    span = far.coordinates[GAMMA] - near.coordinates[GAMMA]
    change = far.log_likelihood - near.log_likelihood
    first, last = span * near.gradient[GAMMA], span * far.gradient[GAMMA]
    steepest = max(
        first * (1 - t) * (1 - 3 * t) + last * t * (3 * t - 2) + 6 * change * t * (1 - t)
        for t in (0.5, 0.75, 1)
    )
    return bool(steepest > _ROUGH + min(change, 0) / 2)
