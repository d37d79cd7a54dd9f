"""Distances between sequences that have no site in common."""

import numpy as np

from phylosweep_core.arrays import Floats

_DEFAULT_DISTANCE = 0.1
"""The distance between all taxa when no pair at all could be compared."""

_N_REFERENCES = 4
"""Taxa consulted for each pair. With many, the lowest of their noisy bounds is far too low."""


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
    # Each round builds on the last one's estimates. A single shared taxon gives only the triangle
    # inequality, an overestimate, so those pairs wait for as long as others make progress.
    for fewest in (2, 1):
        while not np.array_equal(estimated := _through_other_taxa(distances, fewest), distances):
            distances = estimated

    linked = np.isfinite(distances)
    totals = distances.sum(axis=1, where=linked)
    centers = np.where(linked, totals, np.inf).argmin(axis=1)
    to_center = distances[np.arange(len(distances)), centers]
    bridge = known.mean() if known.size else _DEFAULT_DISTANCE
    return np.where(linked, distances, np.add.outer(to_center, to_center) + bridge)


def _through_other_taxa(distances: Floats, fewest: int) -> Floats:
    """The matrix with estimates for its infinite entries, where `fewest` or more taxa link a pair.

    In a tree, d(i,j) <= max(d(i,k) + d(j,l), d(i,l) + d(j,k)) - d(k,l), with equality when k and l
    leave the path from i to j at different nodes. The estimate is the lowest such bound, with k the
    taxon nearest to that path and l any of the nearest few.
    """
    estimated = distances.copy()
    known = np.isfinite(distances)
    subtracted = np.where(known, distances, -np.inf)
    informative = known.sum(axis=1) > fewest
    for i in np.flatnonzero(informative).tolist():
        j = np.flatnonzero(~known[i, :i] & informative[:i])[:, None]
        others = np.flatnonzero(known[i])
        detours = distances[i, others] + distances[j, others]
        nearest = others[detours.argsort(axis=1, kind="stable")[:, :_N_REFERENCES]]
        enough = np.isfinite(detours).sum(axis=1) >= fewest
        j, nearest = j[enough], nearest[enough]
        d_il, d_jl = distances[i, nearest], distances[j, nearest]
        d_ik, d_jk = d_il[:, :1], d_jl[:, :1]
        bounds = np.maximum(d_ik + d_jl, d_il + d_jk) - subtracted[nearest[:, :1], nearest]
        lowest = bounds.min(axis=1, keepdims=True)
        estimated[i, j] = estimated[j, i] = np.maximum(lowest, abs(d_ik - d_jk))
    return estimated
