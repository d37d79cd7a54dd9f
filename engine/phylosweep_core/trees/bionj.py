"""BioNJ (Gascuel 1997): neighbor joining that trusts short distances more than long ones."""

from collections.abc import Sequence

from phylosweep_core.arrays import Floats
from phylosweep_core.trees.agglomeration import agglomerate
from phylosweep_core.trees.tree import Tree


def bionj(distances: Floats, taxa: Sequence[str]) -> Tree:
    """An unrooted binary tree from `distances`: (taxa, taxa). Negative lengths are set to 0.

    The variance of a distance between taxa is taken to be proportional to the distance.
    """
    return agglomerate(distances, taxa, _least_variance_weight)


def _least_variance_weight(variances: Floats, i: int, j: int) -> float:
    """The weight of cluster i that minimizes the variance of the merged distances."""
    between = float(variances[i, j])
    if between <= 0:
        return 0.5
    # The pair's own two columns cancel, which leaves the sum over the other clusters.
    excess = float((variances[j] - variances[i]).sum())
    return min(max(0.5 + excess / (2 * (len(variances) - 2) * between), 0.0), 1.0)
