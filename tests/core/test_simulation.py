from unittest.mock import patch

import numpy as np
import pytest
from Bio.Seq import translate
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.likelihood.single_matrix import SingleMatrix
from phylosweep_core.models.strings import parse_model
from phylosweep_core.simulation import evolve as evolving
from phylosweep_core.simulation.codons import SENSE_CODONS, codon_parameters, simulate_codons
from phylosweep_core.simulation.evolve import evolve, simulate_alignment
from phylosweep_core.trees.random import nonclock_tree, yule_tree
from phylosweep_core.trees.tree import Tree
from tests.core import naive
from tests.core.sample_data import GTR


def pattern_p_value(alignment, tree, parameters):
    """Pearson's test of pattern counts against the naive likelihood; rare ones are pooled."""
    alphabet = alignment.alphabet
    every = naive.every_pattern(tree, alphabet)
    expected = alignment.n_sites * np.exp(naive.site_log_likelihoods(every, tree, parameters))
    numbers = np.ravel_multi_index(alignment.codes, [alphabet.n_states] * tree.n_taxa)
    observed = np.bincount(numbers, minlength=len(expected))
    bins = np.unique(np.where(expected < 5, -1, np.arange(len(expected))), return_inverse=True)[1]
    return stats.chisquare(np.bincount(bins, observed), np.bincount(bins, expected)).pvalue


@pytest.mark.parametrize(
    ("model", "n_taxa"), [("JC", 4), (GTR, 5), ("K80{4}+I{0.5}", 4), ("LG+I{0.1}+G4{0.8}", 3)]
)
@pytest.mark.parametrize("random_tree", [nonclock_tree, yule_tree])
def test_pattern_counts_follow_the_likelihood(model, n_taxa, random_tree):
    model, rng = parse_model(model), np.random.default_rng(1)
    tree = random_tree(n_taxa, 0.3, rng)
    alignment = simulate_alignment(tree, model.parameters(), model.alphabet, 200_000, rng)
    assert pattern_p_value(alignment, tree, model.parameters()) > 0.001
    longer = tree.with_lengths(1.2 * tree.branch_lengths)
    assert pattern_p_value(alignment, longer, model.parameters()) < 1e-6


def naive_tips(tree, process, n_sites, rng):
    """One draw at a time, in the order on which stored studies rely to remake their data."""
    n_states = process.root.shape[-1]
    starts = np.append(process.root, process.invariable)
    categories, at_root = np.divmod(rng.choice(len(starts), n_sites, p=starts), n_states)
    states = np.tile(at_root, (tree.root + 1, 1))
    for node in range(tree.root, tree.n_taxa - 1, -1):
        for child in tree.children[node]:
            for site in np.flatnonzero(categories < process.root.shape[1]):
                old, draw = states[node, site], rng.random()
                chances = process.transitions[0, child, categories[site], old].copy()
                chances[old] = 0
                new = chances.cumsum().searchsorted(draw, "right")
                states[child, site] = new if new < n_states else old
    return states[: tree.n_taxa]


@settings(max_examples=40)
@given(
    st.sampled_from(["JC", GTR, "JC+I{0.99}", "LG+I{0.1}+G4{0.8}"]),
    st.sampled_from([nonclock_tree, yule_tree]),
    st.integers(3, 12),
    st.integers(1, 30),
    st.integers(1, 200),
    st.integers(0, 2**32),
)
def test_batches_and_replicates_keep_the_draws(model, random_tree, n_taxa, n_sites, cells, seed):
    model, tree = parse_model(model), random_tree(n_taxa, 0.5, np.random.default_rng(seed))
    parameters = model.parameters()
    process = SingleMatrix(parameters, tree.branch_lengths).process
    ours, naives = np.random.default_rng(seed), np.random.default_rng(seed)
    with patch.object(evolving, "_BATCH_CELLS", cells):
        for _ in range(2):
            alignment = simulate_alignment(tree, parameters, model.alphabet, n_sites, ours)
            for tips in alignment.codes, evolve(tree, process, n_sites, ours):
                assert (tips == naive_tips(tree, process, n_sites, naives)).all()


def test_codon_rates_follow_the_genetic_code():
    bases = parse_model(GTR).parameters()
    codons = codon_parameters(bases, omega=0.1)
    q = naive.rate_matrix(codons.exchangeabilities, codons.frequencies)
    names = ["".join(DNA.states[base] for base in codon) for codon in SENSE_CODONS]
    assert len(names) == 61 and "*" not in translate("".join(names))
    rate = dict(zip(["AC", "AG", "AT", "CG", "CT", "GT"], bases.exchangeabilities, strict=True))
    frequency = dict(zip("ACGT", bases.frequencies, strict=True))
    expected = np.zeros((61, 61))
    for i, old in enumerate(names):
        for j, new in enumerate(names):
            changes = [
                "".join(sorted(pair)) for pair in zip(old, new, strict=True) if len({*pair}) > 1
            ]
            if len(changes) == 1:
                selection = 1 if translate(old) == translate(new) else 0.1
                expected[i, j] = rate[changes[0]] * selection * np.prod([frequency[b] for b in new])
    np.fill_diagonal(q, 0)
    assert q / q.sum() == pytest.approx(expected / expected.sum())


def test_codon_branch_lengths_are_per_base_and_changes_are_mostly_silent():
    tree = Tree(("a", "b"), np.array([2, 2]), np.array([0.002, 0.002]))
    bases = parse_model("K80{2}").parameters()
    alignment = simulate_codons(tree, bases, 0.016, 300_000, np.random.default_rng(2))
    differences = (alignment.codes[0] != alignment.codes[1]).sum()
    assert differences == pytest.approx(0.004 * 900_000, rel=0.06)
    first, second = (np.array([*translate(each)]) for each in alignment.sequences())
    assert "*" not in first
    assert 0.01 < (first != second).sum() / differences < 0.06
