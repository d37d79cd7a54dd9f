"""A first estimate of the curvature, from the outer product of the patterns' scores."""

import numpy as np

from phylosweep_core.arrays import Floats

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
