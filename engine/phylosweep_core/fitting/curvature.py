"""The curvature: its first estimate, from the patterns' scores, and its two forms."""

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats, Indices
from phylosweep_core.fitting.low_rank import LowRank

Curvature = Floats | LowRank

_ALWAYS_DENSE = 150
"""Branches."""

NUDGE = 1e-4
"""The step of the finite differences that give scores for all but branch lengths."""


def mend_curvature(outer: Floats, vector: Floats, bends: Floats, n_patterns: int) -> None:
    """The outer product is poor where there are few patterns for each branch.

    Its diagonal is raised to the exact second derivative, using the `bends` of the leading
    coordinates, which are branch lengths. The rest is shrunk towards 0.
    """
    diagonal = outer.diagonal() + 1
    diagonal[: len(bends)] -= np.minimum(bends, 0) * (2 * vector[: len(bends)]) ** 2
    outer *= 1 - min(0.5, 6 * len(bends) / n_patterns)
    np.fill_diagonal(outer, diagonal)


def affordable(matrix: Floats, length_coordinates: Floats, patterns: SitePatterns) -> Curvature:
    """The matrix itself, unless solving with it would cost about as much as the likelihood does.

    Then branches are taken to bear only on the model's parameters and on the length of the tree.
    """
    n, size = len(length_coordinates), len(matrix)
    if n <= _ALWAYS_DENSE or n * n < 3 * patterns.n_patterns * patterns.alphabet.n_states**2:
        return matrix
    directions = np.eye(size - n + 1, size, n - 1)
    directions[0, :n] = length_coordinates
    return LowRank.like(matrix, directions)


def renewed(curvature: Curvature, new: Curvature) -> Curvature:
    """`curvature` overwritten with `new`, or else `new` itself if it has the other form.

    The form depends on the number of patterns, and a fit may start from one to other data.
    """
    if isinstance(curvature, LowRank) and isinstance(new, LowRank):
        vars(curvature).update(vars(new))
    elif isinstance(curvature, LowRank) or isinstance(new, LowRank):
        return new
    else:
        np.copyto(curvature, new)
    return curvature


def add_outer(curvature: Curvature, vectors: Floats, weights: Floats) -> None:
    """Add each row's outer product with itself, times its weight."""
    if isinstance(curvature, LowRank):
        curvature.add(vectors, weights)
    else:
        curvature += (vectors.T * weights).dot(vectors)


def tied(curvature: Curvature, basis: Floats) -> Curvature:
    """Over the free values of a `Subspace` with this basis."""
    if isinstance(curvature, LowRank):
        return curvature.tied(basis)
    head = len(curvature) - len(basis)
    rows = basis.T.dot(curvature[head:])
    smaller = np.empty((head + len(rows),) * 2)
    smaller[:head, :head] = curvature[:head, :head]
    smaller[head:, :head] = rows[:, :head]
    smaller[:head, head:] = rows[:, :head].T
    smaller[head:, head:] = rows[:, head:].dot(basis)
    return smaller


def solve(curvature: Curvature, gradient: Floats, free: Indices) -> Floats:
    """With only the `free` rows and columns, which are those that `gradient` has."""
    if isinstance(curvature, LowRank):
        return curvature.solve(gradient, free)
    if len(free) < len(curvature):
        curvature = curvature.take(free, 0).take(free, 1)
    return np.asarray(np.linalg.solve(curvature, gradient), dtype=float)
