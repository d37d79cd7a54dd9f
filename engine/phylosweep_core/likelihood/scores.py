"""Each pattern's own derivative by each branch length."""

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.likelihood.kernel import Likelihood, Process


def branch_scores(
    likelihood: Likelihood, process: Process, generators: Floats, n_classes: int = 1
) -> Floats:
    """(classes, branches, patterns). The classes divide the categories evenly, in order.

    `generators`, (blocks, categories, states, states), are the rate matrices per unit of length: a
    message changes with its branch's length at the rate generator x message.
    """
    patterns, (_, n_categories, n_states, _) = likelihood.patterns, generators.shape
    scores = np.empty((n_classes, likelihood.tree.n_branches, patterns.n_patterns))
    members = np.repeat(np.eye(n_classes), n_categories // n_classes * n_states, axis=1)

    def score(tile: slice, branch: int, outside: Floats, inside: Floats) -> None:
        slopes = np.empty_like(inside)
        for generator, block in zip(generators, patterns.block_slices, strict=True):
            rows = slice(max(block.start - tile.start, 0), max(block.stop - tile.start, 0))
            np.matmul(inside[rows].swapaxes(0, 1), generator.mT, slopes[rows].swapaxes(0, 1))
        slopes *= outside
        scores[:, branch, tile] = members @ slopes.reshape(len(slopes), -1).T

    likelihood.visit_branches(process, score)
    return scores
