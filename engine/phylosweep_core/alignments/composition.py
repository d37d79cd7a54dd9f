"""Whether a sequence's state frequencies differ from those of its alignment."""

import numpy as np

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.arrays import Floats
from phylosweep_core.chi_square import chi_square_tail


def composition_p_values(alignment: Alignment) -> Floats:
    """(taxa,): Pearson's test of each sequence against the frequencies of all, as in IQ-TREE.

    Ambiguous characters and states that never occur are left out. The value is NaN where there is
    nothing to test. Related sequences are not independent, so it is a guide and no exact test.
    """
    n_states = alignment.alphabet.n_states
    counts = np.array([np.bincount(row, minlength=n_states)[:n_states] for row in alignment.codes])
    counts = counts[:, counts.any(axis=0)]
    tested = counts.any(axis=1)
    p_values = np.full(alignment.n_taxa, np.nan)
    if tested.sum() > 1 and counts.shape[1] > 1:
        observed = counts[tested]
        expected = np.outer(observed.sum(axis=1), observed.sum(axis=0) / observed.sum())
        statistics = ((observed - expected) ** 2 / expected).sum(axis=1)
        p_values[tested] = [chi_square_tail(each, counts.shape[1] - 1) for each in statistics]
    return p_values
