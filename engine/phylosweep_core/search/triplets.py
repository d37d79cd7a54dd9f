"""Fit the three branches that meet where a subtree is regrafted, for many moves at once."""

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.coordinates import MAX_BRANCH_LENGTH, MIN_BRANCH_LENGTH
from phylosweep_core.search.messages import Messages, Singles

_ROUNDS = 3


def fit_triplets(
    messages: Messages, ends: Singles, lengths: Floats, denominators: Singles, wanted: Floats
) -> tuple[Floats, Floats]:
    """The log-likelihood ratio that each move should reach, and its lengths.

    `ends`: (3, moves, categories, states, patterns), the partials at the branches' far ends.
    `lengths`: (3, moves, sets). A move is dropped once it clearly cannot reach its `wanted` score.
    """
    offset = 1 / messages.patterns.weights.sum()
    limits = (MIN_BRANCH_LENGTH, MAX_BRANCH_LENGTH[messages.patterns.alphabet.name])
    lowest, highest = np.sqrt(np.add(limits, offset))
    roots = np.sqrt(lengths + offset).clip(lowest, highest)
    best_roots, best, reached = roots.copy(), np.empty(len(wanted)), np.full(len(wanted), -np.inf)
    live = np.arange(len(wanted))
    for _ in range(_ROUNDS):
        heights, slopes, curvatures = _derivatives(messages, ends, roots, offset, denominators)
        here = roots.transpose(1, 2, 0)
        pinned = (here <= lowest) & (slopes <= 0)
        curvatures *= ~(pinned[..., None] | pinned[..., None, :])
        steps = np.linalg.solve(curvatures + np.eye(3), (slopes * ~pinned)[..., None])[..., 0]
        steps = (here + steps.clip(-0.25, 0.25)).clip(lowest, highest) - here
        bends = np.vecdot(steps, np.matvec(curvatures, steps))
        gains = np.maximum(np.vecdot(slopes, steps) - bends / 2, 0).sum(axis=1)
        improved = heights > reached[live]
        moved = roots + steps.transpose(2, 0, 1)
        # After an overshoot, try half way back.
        retreat = (roots + best_roots[:, live]) / 2
        better = live[improved]
        reached[better], best_roots[:, better] = heights[improved], roots[:, improved]
        best[better] = heights[improved] + np.minimum(gains[improved], 0.5)
        roots = np.where(improved[:, None], moved, retreat)
        going = ~improved | (gains > 0.05) & (heights + 2 * gains > wanted[live])
        if not going.any():
            break
        if not going.all():
            live, roots, ends, denominators = (
                live[going],
                roots[:, going],
                ends[:, going],
                denominators[going],
            )
    return best, best_roots**2 - offset


def _derivatives(
    messages: Messages, ends: Singles, roots: Floats, offset: float, denominators: Singles
) -> tuple[Floats, Floats, Floats]:
    """Heights (moves,), slopes (moves, sets, 3) and curvatures (moves, sets, 3, 3)."""
    n_moves, n_sets = roots.shape[1:]
    n_classes = messages.components.n_classes
    matrices = messages.transitions((roots**2 - offset).reshape(-1, n_sets))
    carried = messages.carry(matrices, ends.reshape(-1, *ends.shape[2:]))
    changes = messages.carry(messages.generators, carried)
    (x, y, z), (dx, dy, dz) = carried.reshape(ends.shape), changes.reshape(ends.shape)
    dx *= y
    dx *= z
    dy *= x
    dy *= z
    x *= y
    dz *= x
    x *= z
    sites = messages.total(x)
    scores = messages.class_totals(changes, n_classes).reshape(3, n_moves, n_classes, -1)
    scores = (scores / sites[:, None]).transpose(1, 2, 0, 3)
    weighted = scores * messages.weights
    groups = messages.patterns.block_slices if n_sets > n_classes else [slice(None)]
    slopes = np.concatenate([weighted[..., each].sum(axis=-1) for each in groups], axis=1)
    outer = np.concatenate([weighted[..., each] @ scores[..., each].mT for each in groups], axis=1)
    chain = 2 * roots.transpose(1, 2, 0)
    # Each class of a mixture steps as if the others stood still, so together they would overshoot.
    curvatures = (
        outer * (chain[..., None] * chain[..., None, :]) * (0.8 * n_classes + 0.2 * np.eye(3))
    )
    return messages.log_ratio(sites, denominators), slopes * chain, curvatures
