"""Which true block each part of a fit stands for, and the branch score of Liu et al. (2023)."""

from collections.abc import Sequence

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.fitting.composite_fit import Component, CompositeFit
from phylosweep_core.trees.splits import branch_score


def match_components(
    fit: CompositeFit, truth: Sequence[Component], site_counts: Floats
) -> tuple[list[int | None], float]:
    """Each component's true block, if one can be named, and the fit's branch score.

    A block stands for the true block that gave it most sites, by `site_counts`: (blocks, true
    blocks). Classes are matched so that their weighted mean branch score is least. A model with one
    set of branch lengths is scored by its mean distance from all the true trees.
    """
    matches: list[int | None] = [0 if len(truth) == 1 else None]
    if fit.model.family == "partition":
        # At an even mix, a block keeps the true block in its own place.
        matches = (site_counts + 0.5 * np.eye(*site_counts.shape)).argmax(axis=1).tolist()
    if fit.model.edges != "unlinked":
        distances = [branch_score(fit.tree, block.tree) for block in truth]
        return matches, float(np.average(distances, weights=[block.n_sites for block in truth]))
    costs = np.array(
        [[branch_score(c.own_tree(), c.restricted(x.tree)) for x in truth] for c in fit.components]
    )
    costs *= fit.weights[:, None]
    if fit.model.family == "mixture":
        from scipy.optimize import linear_sum_assignment  # Slow to import, and seldom needed.

        one_to_one = len(truth) == len(costs)
        matches = [
            *map(int, linear_sum_assignment(costs)[1] if one_to_one else costs.argmin(axis=1))
        ]
    return matches, float(sum(row[match] for row, match in zip(costs, matches, strict=True)))
