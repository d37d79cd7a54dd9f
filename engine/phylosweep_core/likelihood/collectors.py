"""Sums that undo a plan's gathers, for the pass back down the tree.

A *contribution* is the derivative by one gathered copy of a message. There is one for each entry of
each `Level.children`, with the two halves swapped, because it is made from the sibling's message.
"""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, pairwise
from operator import matmul

import numpy as np

from phylosweep_core.arrays import Floats, Indices
from phylosweep_core.likelihood.plan import Plan

Collector = Callable[[], Floats]

_MAX_SCATTERED = 100_000
"""Up to this many contributions x states, sparse matrices cost more to set up than they save."""


def collectors(plan: Plan, contributions: Floats, messages: Floats) -> list[Collector]:
    """For the tips, then each level below the root: what gives the derivative by its messages.

    Call them from last to first, each once the level above has made its contributions. They may
    overwrite `messages`. Both arrays are (rows, categories, states).
    """
    targets = np.concatenate([level.children[::-1].ravel() for level in plan.levels])
    groups = [slice(0, plan.n_tip_rows), *(level.rows for level in plan.levels[:-1])]
    flat = contributions.reshape(len(targets), -1)
    if len(targets) * contributions.shape[-1] > _MAX_SCATTERED:
        return _sparse_products(targets, groups, flat)
    return _scatters(plan, targets, groups, flat, messages[: groups[-1].stop])


def _sparse_products(targets: Indices, groups: list[slice], flat: Floats) -> list[Collector]:
    """Unlike a scatter, these need no index for each column, and they let other threads run."""
    from scipy.sparse import csc_array

    ones, columns = np.ones(len(targets)), np.arange(len(targets) + 1, dtype=np.int32)
    shape = groups[-1].stop, len(targets)
    matrix = csc_array((ones, targets.astype(np.int32), columns), shape).tocsr()
    return [partial(matmul, matrix[rows], flat) for rows in groups]


def _scatters(
    plan: Plan, targets: Indices, groups: list[slice], flat: Floats, sums: Floats
) -> list[Collector]:
    # Read as complex numbers, the values need half as many additions.
    values = flat.view(float if flat.shape[1] % 2 else complex)
    totals = sums.reshape(-1).view(values.dtype)
    places = np.arange(len(totals)).reshape(len(sums), -1).take(targets, 0)

    def scatter(own_places: Indices, own_values: Floats, finished: slice) -> Floats:
        if finished is groups[-1]:
            sums.fill(0)
        np.add.at(totals, own_places, own_values)
        return sums[finished]

    ends = pairwise(accumulate((level.children.size for level in plan.levels), initial=0))
    return [
        partial(scatter, places[low:high].ravel(), values[low:high].ravel(), rows)
        for (low, high), rows in zip(ends, groups, strict=True)
    ]
