import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, special

from phylosweep_core.alignments.alphabet import DNA, PROTEIN
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.likelihood import collectors
from phylosweep_core.likelihood.kernel import Likelihood, Process
from phylosweep_core.likelihood.scores import branch_scores
from phylosweep_core.likelihood.single_matrix import SingleMatrix
from phylosweep_core.likelihood.threads import cpu_time, threads
from phylosweep_core.models.gamma import gamma_rates
from phylosweep_core.models.parameters import Parameters
from phylosweep_core.models.spectrum import Spectrum
from phylosweep_core.simulation.evolve import simulate_alignment
from phylosweep_core.trees.random import nonclock_tree, yule_tree
from phylosweep_core.trees.topology import canonical
from phylosweep_core.trees.tree import Tree
from tests.core import naive
from tests.core.sample_data import ladder, log_likelihood, random_parameters, with_ambiguity

seeds = st.integers(0, 2**32)


def problem(seed, n_taxa=7, alphabet=DNA, n_categories=4, n_sites=60, tree=None):
    rng = np.random.default_rng(seed)
    tree = tree or nonclock_tree(n_taxa, 0.15, rng)
    parameters = random_parameters(rng, alphabet, n_categories)
    alignment = simulate_alignment(tree, parameters, alphabet, n_sites, rng)
    return with_ambiguity(alignment, rng), tree, parameters


@given(seeds, st.integers(3, 12), st.sampled_from([DNA, PROTEIN]), st.sampled_from([1, 3, 4]))
def test_every_site_matches_naive_pruning(seed, n_taxa, alphabet, n_categories):
    alignment, tree, parameters = problem(seed, n_taxa, alphabet, n_categories, n_sites=25)
    patterns = site_patterns(alignment)
    process = SingleMatrix(parameters, tree.branch_lengths).process
    found = Likelihood(patterns, tree).pattern_log_likelihoods(process)[patterns.site_patterns]
    assert found == pytest.approx(naive.site_log_likelihoods(alignment, tree, parameters), abs=1e-6)


def test_polytomies_and_rooted_trees_are_evaluated_as_drawn():
    star = Tree(tuple("abcdefg"), np.array([7, 7, 7, 7, 8, 8, 8, 8]), np.linspace(0.05, 0.4, 8))
    for tree in (star, yule_tree(9, 0.5, np.random.default_rng(1))):
        alignment, _, parameters = problem(1, tree=tree)
        expected = naive.site_log_likelihoods(alignment, tree, parameters).sum()
        for drawing in (tree, canonical(tree)):
            found = log_likelihood(site_patterns(alignment), drawing, parameters)
            assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("p_inv", [0, 0.2])
def test_scaling_holds_on_a_ladder_whose_sites_underflow(p_inv):
    alignment, tree, parameters = problem(
        2, tree=ladder(1200, np.random.default_rng(2)), n_sites=12
    )
    alignment.codes[:, 1] = 0
    # The slowest category underflows in the first half of this site and dominates the whole.
    alignment.codes[:, 2] = np.where(np.arange(1200) < 150, np.arange(1200) % 4, 0)
    parameters = replace(parameters, p_inv=p_inv, shape=0.3)
    expected = naive.site_log_likelihoods(alignment, tree, parameters)
    assert expected.min() < -800
    assert log_likelihood(site_patterns(alignment), tree, parameters) == pytest.approx(
        expected.sum(), abs=1e-4
    )


def check_gradient(alignment, tree, parameters, **options):
    """Against central differences along a random direction in each group of parameters."""
    likelihood, rng = (
        Likelihood(site_patterns(alignment), tree, **options),
        np.random.default_rng(0),
    )
    values = {
        "branch_lengths": tree.branch_lengths,
        "exchangeabilities": parameters.exchangeabilities,
        "frequencies": parameters.frequencies,
        "variance": np.array(1 / parameters.shape),
        "p_inv": np.array(parameters.p_inv),
    }

    def at(branch_lengths, exchangeabilities, frequencies, variance, p_inv):
        moved = Parameters(exchangeabilities, frequencies, float(p_inv), 1 / float(variance), 4)
        return SingleMatrix(moved, branch_lengths)

    model = at(**values)
    derivatives = model.derivatives(likelihood.with_gradient(model.process)[1])
    for name, value in values.items():
        step = 1e-5 * value * rng.normal(size=value.shape)
        up, down = (
            likelihood.weights
            @ likelihood.pattern_log_likelihoods(at(**values | {name: value + sign * step}).process)
            for sign in (1, -1)
        )
        found = np.sum(getattr(derivatives, name) * step)
        assert found == pytest.approx((up - down) / 2, rel=1e-5, abs=1e-10), name


@given(seeds, st.sampled_from([DNA, PROTEIN]), st.sampled_from([500, 10**6]))
def test_the_gradient_equals_finite_differences(seed, alphabet, tile_cells):
    check_gradient(*problem(seed, alphabet=alphabet, n_sites=30), tile_cells=tile_cells)


def test_the_gradient_holds_where_eigenvalues_are_equal():
    alignment, tree, parameters = problem(3)
    jc = replace(parameters, exchangeabilities=np.ones(6), frequencies=np.full(4, 0.25))
    check_gradient(alignment, tree, jc)


def test_the_gradient_holds_under_scaling():
    check_gradient(*problem(4, tree=ladder(900, np.random.default_rng(4)), n_sites=15))


@pytest.mark.parametrize("tree", [None, ladder(900, np.random.default_rng(5))])
def test_pattern_scores_are_each_patterns_own_derivative(tree):
    alignment, tree, parameters = problem(5, tree=tree, n_sites=15)
    likelihood = Likelihood(site_patterns(alignment), tree, tile_cells=20_000)
    model = SingleMatrix(parameters, tree.branch_lengths)
    [scores] = branch_scores(likelihood, model.process, model.generators[None])
    step = 1e-6 * np.random.default_rng(5).random(tree.n_branches)
    up, down = (
        likelihood.pattern_log_likelihoods(SingleMatrix(parameters, lengths).process)
        for lengths in (tree.branch_lengths + step, tree.branch_lengths - step)
    )
    assert step @ scores == pytest.approx((up - down) / 2, rel=1e-5, abs=1e-11)


def test_new_weights_give_the_likelihood_of_resampled_sites():
    alignment, tree, parameters = problem(6)
    patterns, sites = site_patterns(alignment), np.random.default_rng(6).integers(60, size=60)
    likelihood = Likelihood(patterns, tree)
    likelihood.weights = np.bincount(patterns.site_patterns[sites], minlength=patterns.n_patterns)
    found, _ = likelihood.with_gradient(SingleMatrix(parameters, tree.branch_lengths).process)
    assert found == pytest.approx(
        naive.site_log_likelihoods(alignment, tree, parameters)[sites].sum()
    )


@pytest.mark.parametrize("tile_cells", [300, 10**6])
def test_blocks_and_categories_may_each_have_their_own_matrix_and_lengths(tile_cells):
    alignment, tree, _ = problem(7)
    rng = np.random.default_rng(7)
    blocks, weights = rng.integers(3, size=60), rng.dirichlet([3, 3], size=3)
    rates, frequencies = rng.lognormal(size=(3, 2, 6)), rng.dirichlet([5] * 4, size=(3, 2))
    lengths = rng.exponential(0.2, (3, 2, tree.n_branches))
    spectra = {at: Spectrum(rates[at], frequencies[at]) for at in np.ndindex(3, 2)}
    matrices = [each.transitions(each.decays(lengths[at])) for at, each in spectra.items()]
    transitions = np.reshape(matrices, (3, 2, -1, 4, 4)).swapaxes(1, 2)
    process = Process(transitions, weights[..., None] * frequencies, np.zeros((3, 4)))
    likelihood = Likelihood(site_patterns(alignment, blocks), tree, tile_cells)

    def naive_total(rates):
        total = 0
        for block in range(3):
            allowed = DNA.allowed_states[alignment.codes[:, blocks == block]]
            classes = [
                naive.pruned(
                    tree, allowed, linalg.expm(naive.rate_matrix(r, f) * t[:, None, None]), f
                )
                for r, f, t in zip(rates[block], frequencies[block], lengths[block], strict=True)
            ]
            total += special.logsumexp(classes, b=weights[block][:, None], axis=0).sum()
        return total

    found, gradient = likelihood.with_gradient(process)
    assert found == pytest.approx(naive_total(rates), abs=1e-8)
    by_transition = gradient.transitions.swapaxes(1, 2)
    by_rates = [
        each.by_parameters(lengths[at], each.decays(lengths[at]), by_transition[at])[0]
        for at, each in spectra.items()
    ]
    step = 1e-5 * rng.random(rates.shape)
    expected = (naive_total(rates + step) - naive_total(rates - step)) / 2
    assert np.vdot(by_rates, step) == pytest.approx(expected, rel=1e-5)


def test_the_gradient_holds_with_the_sparse_sums_of_large_alignments(monkeypatch):
    monkeypatch.setattr(collectors, "_MAX_SCATTERED", 0)
    check_gradient(*problem(9))


def test_threads_change_no_digit_and_their_time_is_counted():
    alignment, tree, parameters = problem(10, n_sites=300)
    model = SingleMatrix(parameters, tree.branch_lengths)

    def results(count):
        likelihood = Likelihood(site_patterns(alignment), tree, tile_cells=1000)
        before = cpu_time() - time.thread_time()
        with threads(count):
            total, gradient = likelihood.with_gradient(model.process)
            scores = branch_scores(likelihood, model.process, model.generators[None])
        assert (cpu_time() - time.thread_time() - before > 2e-4) or count == 1
        return total, *(each.tobytes() for each in (*vars(gradient).values(), scores))

    assert results(1) == results(2) == results(3)


@given(st.floats(-6, 8), st.sampled_from([2, 4, 5, 32]))
def test_gamma_rates_and_their_slopes_agree_with_scipy(log_shape, n):
    def expected(variance):
        cuts = special.gammaincinv(1 / variance, np.arange(n + 1) / n)
        return n * np.diff(special.gammainc(1 / variance + 1, cuts))

    variance = np.exp(-log_shape)
    rates, slopes = gamma_rates(variance, n)
    assert rates == pytest.approx(expected(variance), rel=1e-9, abs=1e-200)
    rise = (expected(1.0001 * variance) - expected(0.9999 * variance)) / 2e-4
    assert slopes * variance == pytest.approx(rise, abs=1e-6)


@pytest.mark.parametrize("shape", [0.05, 0.5, 3, 500, 99_000, 101_000])
def test_gamma_rates_are_the_means_of_their_categories(shape):
    assert gamma_rates(1 / shape, 4)[0] == pytest.approx(naive.category_rates(shape, 4), abs=1e-7)


def test_an_infinite_shape_is_the_model_without_gamma():
    alignment, tree, parameters = problem(8, n_categories=1, n_sites=5000)
    patterns = site_patterns(alignment)
    with_gamma = log_likelihood(patterns, tree, replace(parameters, n_categories=4))
    assert with_gamma == pytest.approx(log_likelihood(patterns, tree, parameters), abs=1e-7)
