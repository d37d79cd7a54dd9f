"""Alignments of two blocks, and the composite models to fit to them."""

from dataclasses import replace

import numpy as np

from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.fitting.composite_fit import Component
from phylosweep_core.models.composite import Composite, parse_composite
from phylosweep_core.models.strings import parse_model
from phylosweep_core.search.inference import Inference
from phylosweep_core.simulation.evolve import simulate_alignment
from phylosweep_core.trees.random import nonclock_tree
from phylosweep_core.trees.topology import canonical

TRUE_MODELS = [
    parse_model("GTR{1.5,3,4,1.3,0.9}+F{0.3,0.35,0.15,0.2}"),
    parse_model("GTR{1.2,2.4,1.8,2.6,3}+F{0.15,0.3,0.4,0.15}"),
]


def partition(models, edges):
    return Composite(tuple(map(parse_model, models.split(","))), "partition", edges)


LIU_MODELS = [
    partition("GTR,GTR", "proportional"),
    partition("GTR,GTR", "unlinked"),
    parse_composite("GTR*H2"),
    parse_composite("GTR+H2"),
]


def two_blocks(seed, n_taxa=8, n_sites=1000, scale=None):
    """The alignment, each site's block, and the truth. The second block's lengths are its own."""
    rng = np.random.default_rng(seed)
    tree = canonical(nonclock_tree(n_taxa, 0.1, rng))
    first, second = rng.uniform(0.02, 0.25, (2, tree.n_branches))
    trees = tree.with_lengths(first), tree.with_lengths(scale * first if scale else second)
    truth = [
        Component(m, m.parameters(), t, n_sites) for m, t in zip(TRUE_MODELS, trees, strict=True)
    ]
    parts = [simulate_alignment(each.tree, each.parameters, DNA, n_sites, rng) for each in truth]
    alignment = replace(parts[0], codes=np.hstack([part.codes for part in parts]))
    return alignment, np.arange(2 * n_sites) // n_sites, truth


def infer(alignment, model, site_blocks, tree, search=False):
    inference = Inference(alignment, tree, lambda name: np.random.default_rng(len(name)), search)
    return inference.infer(model, site_blocks)
