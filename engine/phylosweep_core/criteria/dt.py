"""The decision-theoretic criterion (Minin et al. 2003), as jModelTest 2 computes it."""

from collections.abc import Sequence

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.criteria.information import bic, information_weights
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.fitting.fit import Fit


def decision_risks(fits: Sequence[Fit], n_sites: int) -> Floats:
    """(fits,): the expected error in branch lengths from choosing each fit; lower is better.

    A fit's risk is its Euclidean distance to every fit's branch lengths, averaged with the BIC
    weights. Lengths are first rounded to float32, as they are when stored, so that stored fits
    give the same risks as fresh ones. A fit without a BIC has no weight, and its risk is NaN.
    """
    scores = bic(fits, n_sites)
    risks = np.full(len(fits), np.nan)
    scored = np.flatnonzero(~np.isnan(scores))
    if not scored.size:
        return risks
    trees = [fits[index].tree for index in scored.tolist()]
    taxa, parents = trees[0].taxa, trees[0].parents.tobytes()
    if any(tree.taxa != taxa or tree.parents.tobytes() != parents for tree in trees):
        raise PhylosweepError("DT compares branch lengths, so fit every model on the same tree.")
    lengths = np.array([tree.branch_lengths for tree in trees], dtype=np.float32).astype(float)
    weights = information_weights(scores[scored])
    # With the heaviest fit at the origin, the distances that count most suffer no cancellation.
    risks[scored] = _euclidean_distances(lengths - lengths[weights.argmax()]) @ weights
    return risks


def _euclidean_distances(points: Floats) -> Floats:
    """(fits, fits), from `points`: (fits, branches)."""
    products = points @ points.T
    magnitudes = products.diagonal() + products.diagonal()[:, None]
    squares: Floats = magnitudes - 2 * products
    # That difference is mostly rounding error for points that nearly coincide.
    i, j = np.divmod(np.flatnonzero(squares < 1e-7 * magnitudes), len(points))
    differences = points[i] - points[j]
    squares[i, j] = np.einsum("pb,pb->p", differences, differences)
    return np.sqrt(squares)
