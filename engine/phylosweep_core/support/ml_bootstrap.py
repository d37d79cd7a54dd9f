"""The nonparametric bootstrap (Felsenstein 1985) under maximum likelihood."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.alignments.resampling import draw_resamples
from phylosweep_core.fitting.coordinates import MIN_BRANCH_LENGTH
from phylosweep_core.fitting.estimator import Estimator
from phylosweep_core.search.inference import Inferred
from phylosweep_core.search.restarts import search_afresh
from phylosweep_core.trees.splits import splits
from phylosweep_core.trees.tree import Tree

_PATIENCE = 10
"""Fewer starts than a lone search makes: a missed peak does not favour the original tree."""

_FEWEST_CHANGES = 0.01
"""A branch on which the whole alignment is expected to have fewer substitutions has no length."""


def ml_bootstrap(
    inferred: Inferred, streams: Sequence[np.random.Generator]
) -> list[frozenset[int]]:
    """The inner splits of each replicate's tree, but for those on branches of no length.

    A replicate depends only on its own stream. `inferred` must be on a binary tree.
    """
    if inferred.estimate.tree.n_taxa < 4:
        return [frozenset()] * len(streams)
    patterns = inferred.estimator.patterns
    trees = (refitted(inferred, resampled(patterns, rng), rng).fit.tree for rng in streams)
    return [resolved_splits(tree, len(patterns.site_patterns)) for tree in trees]


def resampled(patterns: SitePatterns, rng: np.random.Generator) -> SitePatterns:
    """Sites drawn with replacement within each block, without the patterns that were not drawn."""
    [sites] = draw_resamples(patterns.blocks[patterns.site_patterns], 1, rng)
    drawn, inverse, counts = np.unique(
        patterns.site_patterns[sites], return_inverse=True, return_counts=True
    )
    return replace(
        patterns,
        codes=patterns.codes.take(drawn, axis=1),
        weights=counts.astype(float),
        blocks=patterns.blocks[drawn],
        site_patterns=inverse,
    )


def refitted(inferred: Inferred, patterns: SitePatterns, rng: np.random.Generator) -> Inferred:
    """The same model, with the tree and parameters that are best for a resample.

    A search from the original tree would keep it wherever the resample is indifferent, or has a
    lesser peak there, and each such replicate would count as support.
    """
    estimator = Estimator(patterns, inferred.estimator.composite, inferred.estimate.tree)
    return Inferred(estimator, search_afresh(estimator, inferred.estimate, rng, _PATIENCE))


def resolved_splits(tree: Tree, n_sites: int) -> frozenset[int]:
    """The inner splits on branches that have a length."""
    has_length = tree.branch_lengths > MIN_BRANCH_LENGTH + _FEWEST_CHANGES / n_sites
    inner = [*zip(splits(tree), has_length, strict=True)][tree.n_taxa :]
    return frozenset(split for split, kept in inner if kept)
