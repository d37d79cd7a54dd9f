"""The rEKL, the branch score, and the criteria for partition and mixture models."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from phylosweep_core.accuracy.matching import match_components
from phylosweep_core.accuracy.rekl import Truth
from phylosweep_core.alignments.alphabet import DNA, PROTEIN
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.alignments.resampling import draw_resamples
from phylosweep_core.criteria.cross_validation import cross_validation, draw_folds
from phylosweep_core.criteria.eic import eic
from phylosweep_core.criteria.marginal_aic import marginal_aic
from phylosweep_core.criteria.partition_bic import partition_bic
from phylosweep_core.likelihood.all_patterns import pattern_probabilities
from phylosweep_core.likelihood.single_matrix import SingleMatrix
from phylosweep_core.models.composite import parse_composite
from phylosweep_core.simulation.mispartition import mispartition
from phylosweep_core.trees.random import nonclock_tree, yule_tree
from tests.core import naive
from tests.core.sample_composites import LIU_MODELS, infer, two_blocks
from tests.core.sample_data import random_parameters, simulated

seeds = st.integers(0, 2**32)


@given(seeds, st.sampled_from([(DNA, 5), (PROTEIN, 2), (DNA, 3)]))
def test_pattern_probabilities_sum_to_one_and_match_naive_pruning(seed, size):
    (alphabet, n_taxa), rng = size, np.random.default_rng(seed)
    tree = (yule_tree if n_taxa < 5 else nonclock_tree)(n_taxa, 0.3, rng)
    parameters = random_parameters(rng, alphabet, n_categories=2)
    found = pattern_probabilities(tree, SingleMatrix(parameters, tree.branch_lengths).process)
    expected = naive.site_log_likelihoods(naive.every_pattern(tree, alphabet), tree, parameters)
    assert found.sum() == pytest.approx(1, abs=1e-12)
    assert np.log(found) == pytest.approx(expected, abs=1e-6)


def by_site(fit, alignment, blocks):
    logs = np.array(
        [c.log_likelihoods(p := site_patterns(alignment))[p.site_patterns] for c in fit.components]
    )
    if fit.model.family == "mixture":
        return logsumexp(logs, b=fit.weights[:, None], axis=0)
    return logs[blocks, np.arange(len(blocks))]


@pytest.mark.parametrize("model", LIU_MODELS, ids=str)
def test_the_exact_rekl_agrees_with_fresh_alignments_and_with_its_own_estimate(model):
    alignment, true_blocks, truth = two_blocks(seed=1, n_taxa=6, n_sites=300)
    rng = np.random.default_rng(1)
    blocks = mispartition(true_blocks, 0.2, rng)
    fit = infer(alignment, model, blocks, truth[0].tree).fit
    own = blocks if model.family == "partition" else None
    exact = Truth(truth, site_patterns(alignment), rng).divergence(fit, own)
    sampled = Truth(truth, site_patterns(alignment), rng, max_exact_patterns=0).divergence(fit, own)
    assert exact.mcse == 0 < sampled.mcse < 0.01 * exact.rekl
    assert sampled.rekl == pytest.approx(exact.rekl, abs=4 * sampled.mcse)
    assert sampled.true_deviance == exact.true_deviance
    excess = [each.rekl - each.expected_true_deviance for each in (exact, sampled)]
    assert excess[0] > 0 and excess[1] == pytest.approx(excess[0], abs=sampled.mcse / 2)

    # The same seed gives the same trees, with 400 alignments' worth of sites in each block.
    fresh, _, _ = two_blocks(seed=1, n_taxa=6, n_sites=300 * 400)
    layout = np.repeat(blocks.reshape(2, 1, 300), 400, axis=1).ravel()
    losses = -2 * by_site(fit, fresh, layout).reshape(2, 400, 300).sum(axis=(0, 2))
    assert losses.mean() == pytest.approx(exact.rekl, abs=4 * losses.std() / 20)


def test_aic_is_unbiased_for_the_true_model_on_long_edges():
    biases = []
    for seed in range(40):
        alignment, blocks, truth = two_blocks(seed, n_taxa=4, n_sites=3000)
        fit = infer(alignment, LIU_MODELS[1], blocks, truth[0].tree).fit
        found = Truth(truth, site_patterns(alignment), np.random.default_rng(0)).divergence(
            fit, blocks
        )
        aic = -2 * fit.log_likelihood + 2 * fit.n_parameters
        biases.append(found.rekl - found.expected_true_deviance - aic + found.true_deviance)
    error = np.std(biases) / math.sqrt(len(biases))
    assert error < 3 and abs(np.mean(biases)) < 3 * error


def test_classes_are_matched_to_the_true_trees_whatever_their_order():
    alignment, blocks, truth = two_blocks(seed=2)
    fit = infer(alignment, LIU_MODELS[2], None, truth[0].tree).fit
    longer = replace(truth[0], tree=truth[0].tree.with_lengths(truth[0].tree.branch_lengths + 0.01))
    fit = replace(fit, components=(replace(truth[1], n_sites=1500), replace(longer, n_sites=500)))
    matches, score = match_components(fit, truth, np.array([[1000, 1000]]))
    assert (matches, score) == ([1, 0], pytest.approx(0.25 * 0.01 * math.sqrt(13)))
    shared = infer(alignment, LIU_MODELS[0], blocks, truth[0].tree).fit
    distances = [np.linalg.norm(shared.tree.branch_lengths - t.tree.branch_lengths) for t in truth]
    assert match_components(shared, truth, np.full((2, 2), 500)) == (
        [0, 1],
        pytest.approx(np.mean(distances)),
    )


def test_partition_bic_and_marginal_aic_follow_their_formulas():
    alignment, _, truth = two_blocks(seed=3, n_taxa=6, n_sites=200)
    blocks = (np.arange(400) >= 100).astype(int)
    alignment.codes[2, :100] = DNA.missing
    linked, unlinked, mixture = (
        infer(alignment, m, blocks, truth[0].tree).fit for m in LIU_MODELS[:3]
    )
    ln = math.log
    for fit, penalty in (
        (linked, 9 * ln(100) + 8 * ln(300) + 9 * ln(400)),
        (unlinked, (8 + 7) * ln(100) + (8 + 9) * ln(300)),
        (mixture, 35 * ln(400)),
    ):
        assert partition_bic(fit) == pytest.approx(-2 * fit.log_likelihood + penalty)
    small, large = unlinked.components
    far = small.tree.with_lengths(np.where(np.arange(9) == 2, 1000, small.tree.branch_lengths))
    logs = [
        naive.site_log_likelihoods(alignment, t, c.parameters)
        for t, c in ((far, small), (large.tree, large))
    ]
    expected = -2 * np.logaddexp(logs[0] + ln(0.25), logs[1] + ln(0.75)).sum() + 2 * 32
    assert marginal_aic(unlinked, site_patterns(alignment)) == pytest.approx(expected)
    assert marginal_aic(mixture, site_patterns(alignment)) == -2 * mixture.log_likelihood + 70


@pytest.mark.parametrize("model", LIU_MODELS[:2], ids=str)
def test_cross_validation_equals_fits_to_separate_alignments(model):
    alignment, blocks, truth = two_blocks(seed=4, n_taxa=5, n_sites=600)
    inferred, folds = (
        infer(alignment, model, blocks, truth[0].tree),
        draw_folds(blocks, 3, np.random.default_rng(4)),
    )
    assert np.bincount(3 * blocks + folds).tolist() == [200] * 6
    held_out = overall = 0
    for fold in range(3):
        training = replace(alignment, codes=alignment.codes[:, folds != fold])
        logs = by_site(
            infer(training, model, blocks[folds != fold], truth[0].tree).fit, alignment, blocks
        )
        held_out, overall = held_out + logs[folds == fold].sum(), overall + logs.sum() / 3
    estimator, full = inferred.estimator, inferred.fit.log_likelihood
    found = cross_validation(
        estimator.patterns, full, partial(estimator.reweighted, inferred.estimate), folds
    )
    assert found == pytest.approx([-2 * held_out, -2 * (held_out + full - overall)], abs=1)


def test_the_bootstrap_finds_aics_penalty_where_aic_is_right():
    alignment, tree = simulated(
        "HKY{3}+F{0.3,0.2,0.2,0.3}", 4, 20_000, seed=5, mean_branch_length=0.3
    )
    inferred = infer(alignment, parse_composite("HKY"), None, tree)
    estimator, estimate = inferred.estimator, inferred.estimate
    resamples = draw_resamples(np.zeros(20_000, int), 200, np.random.default_rng(5))
    fitted, refit = (
        estimator.pattern_log_likelihoods(estimate),
        partial(estimator.reweighted, estimate),
    )
    penalty = eic(estimator.patterns, fitted, refit, resamples) / 2 + estimate.log_likelihood
    # Each resample's term is chi-square with 9 degrees of freedom.
    assert penalty == pytest.approx(9, abs=3 * math.sqrt(18 / 200))


@given(seeds, st.floats(0, 1), st.integers(2, 4))
def test_mispartitioning_moves_that_share_of_each_block_and_grows_by_adding_sites(
    seed, fraction, n_blocks
):
    blocks = np.repeat(np.arange(n_blocks), 40 + 10 * np.arange(n_blocks))
    fewer, more = (
        mispartition(blocks, f, np.random.default_rng(seed)) for f in (fraction / 2, fraction)
    )
    assert np.bincount(blocks, more != blocks) == pytest.approx(
        fraction * np.bincount(blocks), abs=0.5
    )
    assert ((fewer != blocks) <= (more != blocks)).all()
