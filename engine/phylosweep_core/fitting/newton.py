"""The best step under a quadratic model, within bounds."""

import numpy as np
from scipy.linalg.lapack import dposv

from phylosweep_core.arrays import Floats

_MAX_PIVOTS = 8


def bounded_newton_step(
    gradient: Floats, curvature: Floats, lowest: Floats, highest: Floats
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
        free = np.flatnonzero(~(at_low | at_high))
        if len(free) == len(step):
            step = _solve(curvature, gradient)
        elif len(free):
            rows = curvature.take(free, 0)
            step[free] = _solve(rows.take(free, 1), gradient[free] - rows @ step)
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


def _solve(curvature: Floats, gradient: Floats) -> Floats:
    _, step, failed = dposv(curvature.T, gradient, lower=1)
    if failed:  # Rounding has made the matrix indefinite, so lean on its diagonal.
        diagonal = abs(curvature.diagonal()) + 1e-8
        _, step, failed = dposv(curvature + np.diag(1e-4 * diagonal), gradient, lower=1)
        if failed:
            step = gradient / diagonal
    return np.asarray(step)
