"""Gaps, laid over an alignment without regard to the states that they hide."""

from dataclasses import replace

import numpy as np

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.arrays import Mask


def gap_mask(alignment: Alignment) -> Mask:
    """(taxa, sites): where no one state is known, which includes the ambiguity codes."""
    return np.asarray(alignment.codes >= alignment.alphabet.n_states)


def with_gaps(alignment: Alignment, gaps: Mask) -> Alignment:
    return replace(alignment, codes=np.where(gaps, alignment.alphabet.missing, alignment.codes))


def missing_runs(n_taxa: int, n_sites: int, share: float, rng: np.random.Generator) -> Mask:
    """Each taxon lacks one run of this share of the sites. A run may wrap round the end."""
    starts = rng.integers(n_sites, size=n_taxa)
    first = np.arange(n_sites) < min(round(share * n_sites), n_sites - 1)
    return np.array([np.roll(first, start) for start in starts])


def stretched(gaps: Mask, n_sites: int) -> Mask:
    """The pattern over another number of sites, from evenly spaced columns."""
    return gaps[:, (2 * np.arange(n_sites) + 1) * gaps.shape[1] // (2 * n_sites)]
