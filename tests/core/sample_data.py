"""Random trees, parameters and alignments for the likelihood's tests."""

from dataclasses import replace

import numpy as np

from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.likelihood.kernel import Likelihood
from phylosweep_core.likelihood.single_matrix import SingleMatrix
from phylosweep_core.models.parameters import Parameters
from phylosweep_core.models.strings import parse_model
from phylosweep_core.simulation.evolve import simulate_alignment
from phylosweep_core.trees.random import nonclock_tree
from phylosweep_core.trees.tree import Tree

GTR = "GTR{2,4,1.8,1.4,6}+F{0.35,0.15,0.25,0.25}+I{0.3}+G4{0.6}"


def simulated(model, n_taxa, n_sites, seed, mean_branch_length=0.1):
    rng, model = np.random.default_rng(seed), parse_model(model)
    tree = nonclock_tree(n_taxa, mean_branch_length, rng)
    return simulate_alignment(tree, model.parameters(), model.alphabet, n_sites, rng), tree


def log_likelihood(patterns, tree, parameters):
    """The kernel's, with every parameter and branch length given."""
    process = SingleMatrix(parameters, tree.branch_lengths).process
    return float(patterns.weights @ Likelihood(patterns, tree).pattern_log_likelihoods(process))


def random_parameters(rng, alphabet=DNA, n_categories=4):
    n = alphabet.n_states
    return Parameters(
        rng.lognormal(size=n * (n - 1) // 2),
        rng.dirichlet(np.full(n, 5.0)),
        rng.uniform(0.05, 0.5),
        rng.uniform(0.3, 3) if n_categories > 1 else np.inf,
        n_categories,
    )


def with_ambiguity(alignment, rng, share=0.15):
    """Gaps and every ambiguous symbol at random, and one column of gaps only."""
    alphabet, codes = alignment.alphabet, alignment.codes.copy()
    blurred = rng.random(codes.shape) < share
    codes[blurred] = rng.integers(alphabet.n_states, alphabet.missing + 1, blurred.sum())
    codes[:, 0] = alphabet.missing
    return replace(alignment, codes=codes)


def ladder(n_taxa, rng):
    """Unrooted, and hanging from one end, so that it is as deep as a tree can be."""
    tips = [n_taxa, *range(n_taxa, 2 * n_taxa - 2), 2 * n_taxa - 3]
    parents = np.array([*tips, *range(n_taxa + 1, 2 * n_taxa - 2)])
    taxa = tuple(f"t{number:04}" for number in range(n_taxa))
    return Tree(taxa, parents, rng.uniform(0.02, 0.3, len(parents)))
