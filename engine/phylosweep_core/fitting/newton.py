"""The best step under a quadratic model, within bounds."""

from contextlib import suppress

import numpy as np

from phylosweep_core.arrays import Floats, Indices
from phylosweep_core.fitting.curvature import Curvature, solve

_MAX_PIVOTS = 8


def bounded_newton_step(
    gradient: Floats, curvature: Curvature, lowest: Floats, highest: Floats
) -> tuple[Floats, float]:
    """Maximise g.s - s.C.s / 2 over lowest <= s <= highest; give the step and its predicted gain.

    Clipping a plain Newton step would stall it, since the other variables would still be making up
    for a move that never happens. Instead, variables that cross a bound are pinned to it and the
    rest solved again, and a pinned variable that pulls inward is released.
    """
    at_low, at_high = (lowest >= 0) & (gradient <= 0), (highest <= 0) & (gradient >= 0)
    best, best_gain = np.zeros(len(gradient)), -1.0
    for _ in range(_MAX_PIVOTS):
        step = lowest * at_low + highest * at_high
        [free] = (~(at_low | at_high)).nonzero()
        if len(free) == len(step):
            step = _solve(curvature, gradient, free)
        elif len(free):
            step[free] = _solve(curvature, (gradient - curvature @ step)[free], free)
        below, above = step < lowest, step > highest
        step = np.minimum(np.maximum(step, lowest), highest)
        slope = gradient - curvature @ step
        gain = float((gradient + slope) @ step) / 2
        if gain > best_gain:
            best, best_gain = step, gain
        now_low, now_high = below | at_low & (slope <= 0), above | at_high & (slope >= 0)
        if now_low.tobytes() == at_low.tobytes() and now_high.tobytes() == at_high.tobytes():
            return step, gain
        at_low, at_high = now_low, now_high
    # Pivoting can cycle. A scaled gradient step always gains, unless this is the optimum.
    step = np.clip(gradient / curvature.diagonal(), lowest, highest)
    rise, bend = float(gradient @ step), float(step @ curvature @ step)
    length = min(1.0, rise / bend) if bend > 0 else 1.0
    gain = length * rise - length**2 * bend / 2
    return (best, best_gain) if best_gain > gain else (length * step, gain)


def _solve(curvature: Curvature, gradient: Floats, free: Indices) -> Floats:
    with suppress(np.linalg.LinAlgError):
        step = solve(curvature, gradient, free)
        if step.dot(gradient) >= 0:
            return step
    # Rounding has made the matrix singular or indefinite, so lean on its diagonal.
    return np.asarray(gradient / (abs(curvature.diagonal()[free]) + 1e-8))
