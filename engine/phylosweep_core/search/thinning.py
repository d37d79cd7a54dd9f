"""Fewer patterns on which to score moves.

Gaps can spread the constant sites over most of an alignment's patterns. They bear on the branch
lengths, but all in much the same way, so a few can stand for the rest.
"""

from dataclasses import replace

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns

_LEAST_KEPT = 48


def thinned(patterns: SitePatterns) -> SitePatterns:
    """Each block's constant patterns are sampled at even steps of their summed weight."""
    weights, is_constant = patterns.weights.copy(), patterns.constant_states.sum(axis=1) > 0
    for block in patterns.block_slices:
        constant = block.start + np.flatnonzero(is_constant[block])
        n_kept = max(_LEAST_KEPT, (block.stop - block.start - len(constant)) // 4)
        if len(constant) > n_kept:
            ends = weights[constant].cumsum()
            step = ends[-1] / n_kept
            weights[constant] = step * np.diff(np.round(ends / step), prepend=0)
    kept = np.flatnonzero(weights)
    return replace(
        patterns, codes=patterns.codes[:, kept], weights=weights[kept], blocks=patterns.blocks[kept]
    )
