"""Jukes-Cantor distances between sequences."""

import math

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Floats
from phylosweep_core.trees.imputation import impute_distances

_CHUNK_SIZE = 1 << 20
"""How many numbers, taxa x patterns x states, are expanded at a time, if not taxa x taxa."""


def pairwise_distances(patterns: SitePatterns) -> Floats:
    """(taxa, taxa): Jukes-Cantor distances in substitutions per site, all of them finite.

    With k states the distance is -(1 - 1/k) ln s. The similarity s is 1 for equal sequences and 0
    for those that agree only as often as chance would have it.

    - A pair is compared at the sites where neither has a gap.
    - An ambiguous character counts for as much as it tells: R agrees with A and with R, differs
      from C, and carries a third of the weight of a resolved base.
    - Over n sites, s is at least 1 / sqrt(1 + (k - 1) n), about its standard error between
      unrelated sequences. So a saturated pair gets the largest distance that its sites could
      measure: for DNA, 1.3 with 10 sites, 3.0 with 1,000 and 4.7 with 100,000.
    - Pairs with no site in common are filled in by `impute_distances`.
    """
    k = patterns.alphabet.n_states
    agreement, attainable, overlap = _agreement(patterns)
    above_chance = attainable - overlap / k
    with np.errstate(invalid="ignore"):
        similarity = 1 - (attainable - agreement) / above_chance
    similarity = np.clip(similarity, 1 / np.sqrt(1 + k * above_chance), 1)
    distances = np.triu((1 - 1 / k) * np.log(1 / similarity), 1)
    return impute_distances(distances + distances.T)


def _agreement(patterns: SitePatterns) -> tuple[Floats, Floats, Floats]:
    """Three (taxa, taxa) sums over the sites where neither taxon has a gap.

    For characters that allow the sets of states A and B, they add up the chance that random
    members match, |A & B| / (|A| |B|); the most that it could be, 1 / max(|A|, |B|); and 1.
    """
    allowed = patterns.alphabet.allowed_states
    n_taxa, k = len(patterns.taxa), patterns.alphabet.n_states
    sizes = allowed.sum(axis=1).astype(np.uint8)
    # Whole numbers add up exactly, so equal sequences are at distance 0 and tied pairs stay tied.
    scale = math.lcm(*sizes[sizes < k].tolist())
    shares = allowed * np.where(sizes < k, scale // sizes, 0)[:, None]

    agreement, attainable, overlap = np.zeros((3, n_taxa, n_taxa))
    step = max(_CHUNK_SIZE, n_taxa**2) // (n_taxa * k)
    for start in range(0, patterns.n_patterns, step):
        codes = patterns.codes[:, start : start + step]
        weights = patterns.weights[start : start + step]
        members = shares.take(codes, axis=0).reshape(n_taxa, -1)
        agreement += (members * weights.repeat(k)) @ members.T

        character_sizes = sizes[codes]
        counted: Floats | float = 0.0
        for size in np.flatnonzero(np.bincount(character_sizes.ravel())[:k]).tolist():
            no_larger = (character_sizes <= size).astype(float)
            both = (no_larger * weights) @ no_larger.T
            attainable += scale**2 // size * (both - counted)
            counted = both
        overlap += counted
    return agreement / scale**2, attainable / scale**2, overlap
