"""Parsimony trees from which a likelihood search can start."""

from collections.abc import Iterator

import numpy as np

from phylosweep_core.alignments.patterns import SitePatterns
from phylosweep_core.arrays import Indices, Mask
from phylosweep_core.parsimony import fitch
from phylosweep_core.parsimony.addition import add_taxa
from phylosweep_core.parsimony.fitch import Sets
from phylosweep_core.parsimony.forest import FOREST_BYTES, Forest, tree_bytes
from phylosweep_core.parsimony.informative import informative_patterns, site_counts
from phylosweep_core.parsimony.states import shared_states
from phylosweep_core.parsimony.swapping import Search, Swapper
from phylosweep_core.trees.splits import tree_of_splits
from phylosweep_core.trees.tree import Tree

_MAX_SITES = 20_000
"""More informative sites than this are thinned for a tree that is only a start."""

_AT_ONCE = 12
"""So many starting trees take little longer than one."""

_KEPT = 0.8
"""The share of the sites that a swapped tree sees. With all, the trees would be too alike."""


def addition_trees(patterns: SitePatterns, rng: np.random.Generator) -> Iterator[Tree]:
    """Binary starting trees without end, each from its own order of the taxa."""
    states, sites, n_trees = _informative_sites(patterns)
    tips = fitch.packed(states, [sites]).repeat(n_trees, axis=1)
    while True:
        yield from _trees(patterns.taxa, tips, add_taxa(tips, [rng] * n_trees))


def swapped_trees(patterns: SitePatterns, rng: np.random.Generator) -> Iterator[Tree]:
    """The same, but each is built on its own sample of the sites and shortened by nearby moves."""
    states, sites, n_trees = _informative_sites(patterns)
    while True:
        tips = fitch.packed(states, [sites[rng.random(len(sites)) < _KEPT] for _ in range(n_trees)])
        searches = [Search(1, rng) for _ in range(n_trees)]
        for search, links in zip(searches, add_taxa(tips, [rng] * n_trees).tolist(), strict=True):
            search.leads = [links]
        Swapper(tips, [1 << tip for tip in range(len(patterns.taxa))]).descend(searches)
        yield from _trees(patterns.taxa, tips, np.array([each.offers[0] for each in searches]))


def _informative_sites(patterns: SitePatterns) -> tuple[Mask, Indices, int]:
    """What `fitch.packed` takes for one sample, and how many trees to build at once."""
    counts = site_counts(patterns) * informative_patterns(patterns)
    sites = np.repeat(np.arange(len(counts)), counts)
    kept, sites = np.unique(sites[:: len(sites) // _MAX_SITES + 1], return_inverse=True)
    states, _ = shared_states(patterns.codes[:, kept], patterns.alphabet)
    size = tree_bytes(len(patterns.taxa), 8 * len(states) * fitch.words(len(sites)))
    return states, sites, min(_AT_ONCE, 1 + 4 * FOREST_BYTES // size)


def _trees(taxa: tuple[str, ...], tips: Sets, links: Indices) -> Iterator[Tree]:
    for splits in Forest(tips, links).splits([1 << tip for tip in range(len(taxa))]):
        yield tree_of_splits(taxa, splits)
