"""Whether a sequence's state frequencies differ from those of its alignment."""

import numpy as np

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.arrays import Codes, Floats
from phylosweep_core.chi_square import chi_square_tail


def composition_p_values(alignment: Alignment) -> Floats:
    """(taxa,): Pearson's test of each sequence against the frequencies of all, as in IQ-TREE.

    Ambiguous characters and states that never occur are left out. The value is NaN where there is
    nothing to test. Related sequences are not independent, so it is a guide and no exact test.
    """
    counts = state_counts(alignment.codes, alignment.alphabet.n_states)
    tested = counts.any(axis=1)
    p_values = np.full(alignment.n_taxa, np.nan)
    if tested.sum() > 1 and counts.shape[1] > 1:
        statistics = pearson_statistics(counts)
        p_values[tested] = [chi_square_tail(each, counts.shape[1] - 1) for each in statistics]
    return p_values


def state_counts(codes: Codes, n_states: int, weights: Floats | None = None) -> Floats:
    """(taxa, states that occur), with each column of `codes` counted by its weight."""
    counts = np.array([np.bincount(row, weights, n_states)[:n_states] for row in codes], float)
    return counts[:, counts.any(axis=0)]


def pearson_statistics(counts: Floats) -> Floats:
    """The part of the table's chi-square that comes from each taxon that has any state."""
    observed = counts[counts.any(axis=1)]
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0) / observed.sum())
    return np.asarray(((observed - expected) ** 2 / expected).sum(axis=1))
