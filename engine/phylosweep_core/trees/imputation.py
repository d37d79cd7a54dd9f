"""Distances between sequences that have no site in common."""

import numpy as np

from phylosweep_core.arrays import Floats

_DEFAULT_DISTANCE = 0.1
"""The distance between all taxa when no pair at all could be compared."""


def impute_distances(distances: Floats) -> Floats:
    """(taxa, taxa): the matrix with each NaN replaced by a value that suits a tree of the rest.

    A pair that other taxa link gets the distance that the four-point condition implies. Groups
    that nothing links, such as a sequence of gaps and the rest, are joined at their most central
    taxa by the mean known distance. Their place in a tree is then arbitrary, but they do not
    disturb its other branches as a constant distance would.
    """
    if not np.isnan(distances).any():
        return distances
    distances = np.where(np.isnan(distances), np.inf, distances)
    known = distances[np.triu(np.isfinite(distances), 1)]
    # Each round links pairs through the last round's estimates, so it doubles the reach.
    while not np.array_equal(estimated := _through_other_taxa(distances), distances):
        distances = estimated

    linked = np.isfinite(distances)
    totals = distances.sum(axis=1, where=linked)
    centers = np.where(linked, totals, np.inf).argmin(axis=1)
    to_center = distances[np.arange(len(distances)), centers]
    bridge = known.mean() if known.size else _DEFAULT_DISTANCE
    return np.where(linked, distances, np.add.outer(to_center, to_center) + bridge)


def _through_other_taxa(distances: Floats) -> Floats:
    """The matrix with an estimate for each infinite entry whose two taxa share a finite one.

    In a tree, d(i,j) <= max(d(i,k) + d(j,l), d(i,l) + d(j,k)) - d(k,l), with equality when k and l
    leave the path from i to j at different nodes. So one k is enough, and the one nearest to the
    path is the least noisy. The estimate is the lowest bound over all l.
    """
    estimated = distances.copy()
    known = np.isfinite(distances)
    subtracted = np.where(known, distances, -np.inf)
    informative = known.sum(axis=1) > 1
    for i in np.flatnonzero(informative).tolist():
        j = np.flatnonzero(~known[i, :i] & informative[:i])
        others = np.flatnonzero(known[i])
        d_il, d_jl = distances[i, others], distances[np.ix_(j, others)]
        k = others[(d_il + d_jl).argmin(axis=1)]
        d_ik, d_jk = distances[i, k], distances[j, k]
        bounds = np.maximum(d_ik[:, None] + d_jl, d_il + d_jk[:, None])
        bounds -= subtracted[np.ix_(k, others)]
        estimated[i, j] = estimated[j, i] = np.maximum(bounds.min(axis=1), abs(d_ik - d_jk))
    return estimated
