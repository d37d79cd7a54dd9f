"""What is measured on an alignment whose only characters are states and gaps."""

from dataclasses import replace

import numpy as np

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.composition import pearson_statistics, state_counts
from phylosweep_core.alignments.patterns import SitePatterns, site_patterns
from phylosweep_core.arrays import Floats
from phylosweep_core.simulation.gaps import gap_mask, with_gaps


def unambiguous(alignment: Alignment) -> Alignment:
    """With a gap for each ambiguity code, which no model emits, and no column of gaps alone."""
    gaps = gap_mask(alignment)
    codes = with_gaps(alignment, gaps).codes[:, ~gaps.all(axis=0)]
    return Alignment(alignment.taxa, codes, alignment.alphabet)


def class_sizes(alignment: Alignment) -> Floats:
    """(sites,): how many sites have their gaps in just the same taxa as each one."""
    classes = site_patterns(replace(alignment, codes=np.packbits(gap_mask(alignment), axis=0)))
    return classes.weights[classes.site_patterns]


def multinomial(patterns: SitePatterns, sizes: Floats, log_likelihood: float) -> float:
    """Goldman's (1993) gain in log-likelihood when every pattern has its own probability.

    Each class of sites, of these `sizes`, has a multinomial of its own.
    """
    return float(patterns.weights @ np.log(patterns.weights) - np.log(sizes).sum()) - log_likelihood


def composition(patterns: SitePatterns) -> float:
    """Pearson's chi-square for the table of taxa by states, as in Foster (2004)."""
    counts = state_counts(patterns.codes, patterns.alphabet.n_states, patterns.weights)
    return float(pearson_statistics(counts).sum())
