"""The best step under a quadratic model, within bounds."""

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
    at_low, at_high = (lowest >= 0.0) & (gradient <= 0.0), (highest <= 0.0) & (gradient >= 0.0)
    step, pull = np.zeros(len(gradient)), gradient
    best, best_gain = step, -1.0
    for _ in range(_MAX_PIVOTS):
        [free] = (~(at_low | at_high)).nonzero()
        step[free] = _solve(curvature, pull[free], free)
        wanted, step = step, np.minimum(np.maximum(step, lowest), highest)
        is_inside = step.tobytes() == wanted.tobytes()
        if is_inside and len(free) == len(step):
            return step, float(gradient.dot(step)) / 2
        slope = gradient - curvature.dot(step)
        gain = float((gradient + slope).dot(step)) / 2
        if gain > best_gain:
            best, best_gain = step, gain
        now_low, now_high = at_low & (slope <= 0.0), at_high & (slope >= 0.0)
        if not is_inside:
            now_low, now_high = now_low | (wanted < lowest), now_high | (wanted > highest)
        if now_low.tobytes() == at_low.tobytes() and now_high.tobytes() == at_high.tobytes():
            return step, gain
        at_low, at_high = now_low, now_high
        step = lowest * at_low + highest * at_high
        pull = gradient - curvature.dot(step)
    # Pivoting can cycle. A scaled gradient step always gains, unless this is the optimum.
    step = np.clip(gradient / curvature.diagonal(), lowest, highest)
    rise, bend = float(gradient @ step), float(curvature.dot(step) @ step)
    length = min(1.0, rise / bend) if bend > 0 else 1.0
    gain = length * rise - length**2 * bend / 2
    return (best, best_gain) if best_gain > gain else (length * step, gain)


def _solve(curvature: Curvature, gradient: Floats, free: Indices) -> Floats:
    try:
        step = solve(curvature, gradient, free)
        if step.dot(gradient) >= 0:
            return step
    except np.linalg.LinAlgError:
        pass
    # Rounding has made the matrix singular or indefinite, so lean on its diagonal.
    return np.asarray(gradient / (abs(curvature.diagonal()[free]) + 1e-8))
