"""The loop that neighbor joining and BioNJ share."""

from collections.abc import Callable, Sequence

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.trees.tree import Tree

Weighting = Callable[[Floats, int, int], float]
"""From the variances (clusters, clusters) and a pair, the first's weight in their merged row."""

_BLOCK_SIZE = 1 << 15
"""How many pairs are scored at a time: few enough to stay in the processor's cache."""


def agglomerate(distances: Floats, taxa: Sequence[str], weighting: Weighting) -> Tree:
    """Join neighbors until three clusters are left. Negative lengths become 0 at the end.

    The taxa enter in order of name, so the order of the rows does not decide even a tie.
    """
    _check(distances, taxa)
    if len(taxa) == 2:
        return Tree(tuple(taxa), np.full(2, 2, dtype=np.intp), np.full(2, distances[0, 1] / 2))
    nodes = sorted(range(len(taxa)), key=taxa.__getitem__)
    # The first n rows and columns belong to the n clusters that are left, whose tops are `nodes`.
    matrices = np.array([distances[np.ix_(nodes, nodes)]] * 2, dtype=float)
    d, variances = matrices
    totals = d.sum(axis=1)
    root = 2 * len(taxa) - 3
    parents, lengths = [root] * root, [0.0] * root

    for node, n in enumerate(range(len(taxa), 3, -1), len(taxa)):
        totals = totals[:n]
        i, j = _neighbors(d, totals / (n - 2))
        d_ij = d.item(i, j)
        length = (d_ij + (totals.item(i) - totals.item(j)) / (n - 2)) / 2
        lengths[nodes[i]], lengths[nodes[j]] = length, d_ij - length
        parents[nodes[i]] = parents[nodes[j]] = node

        weight = weighting(variances[:n, :n], i, j)
        merged = weight * matrices[:, i, :n] + (1 - weight) * matrices[:, j, :n]
        merged[0] -= weight * length + (1 - weight) * (d_ij - length)
        merged[1] -= weight * (1 - weight) * variances.item(i, j)
        merged[:, i] = merged[:, j] = 0
        totals += merged[0] - d[i, :n] - d[j, :n]

        # The new cluster takes row i, and the last cluster moves into row j.
        last = n - 1
        matrices[:, i, :n] = matrices[:, :n, i] = merged
        matrices[:, j, :n] = matrices[:, :n, j] = matrices[:, last, :n].copy()
        matrices[:, j, j] = 0
        totals[i], totals[j] = merged[0].sum(), totals[last]
        nodes[i], nodes[j] = node, nodes[last]

    for a, b, c in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        lengths[nodes[a]] = (d.item(a, b) + d.item(a, c) - d.item(b, c)) / 2
    return Tree(tuple(taxa), np.array(parents, dtype=np.intp), np.maximum(lengths, 0.0))


def _neighbors(d: Floats, divergences: Floats) -> tuple[int, int]:
    """The pair i < j with the lowest d(i,j) - divergence(i) - divergence(j)."""
    n = len(divergences)
    n_rows = max(_BLOCK_SIZE // n, 1)
    lowest, i, j = np.inf, 0, 1
    for start in range(0, n, n_rows):
        stop = min(start + n_rows, n)
        scores = d[start:stop, :stop] - divergences[:stop]
        scores -= divergences[start:stop, None]
        scores = scores.ravel()
        scores[start :: stop + 1] = np.inf
        position = int(scores.argmin())
        if scores[position] < lowest:
            lowest, i, j = scores[position], start + position // stop, position % stop
    return min(i, j), max(i, j)


def _check(distances: Floats, taxa: Sequence[str]) -> None:
    n_taxa = len(taxa)
    if n_taxa < 2:
        raise PhylosweepError(f"A tree needs at least 2 taxa, not {n_taxa}.")
    if distances.shape != (n_taxa, n_taxa):
        raise PhylosweepError(
            f"The distances have the shape {distances.shape}; {n_taxa} taxa need "
            f"({n_taxa}, {n_taxa})."
        )
    if (
        not np.isfinite(distances).all()
        or distances.diagonal().any()
        or abs(distances - distances.T).max() > 1e-9 * abs(distances).max()
    ):
        raise PhylosweepError("Distances must be finite and symmetric, with 0 on the diagonal.")
