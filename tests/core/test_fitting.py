import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from phylosweep.study.loading import load_study
from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.fitting import curvature, optimiser
from phylosweep_core.fitting.composite_starts import from_own_fits
from phylosweep_core.fitting.coordinates import Coordinates
from phylosweep_core.fitting.estimator import Estimator
from phylosweep_core.fitting.fitter import Fitter, fit_models
from phylosweep_core.fitting.low_rank import LowRank
from phylosweep_core.fitting.newton import bounded_newton_step
from phylosweep_core.fitting.surface import ModelSurface
from phylosweep_core.likelihood.kernel import Likelihood
from phylosweep_core.models.composite import parse_composite
from phylosweep_core.models.sets import candidate_models
from phylosweep_core.models.strings import parse_model
from phylosweep_core.trees.random import nonclock_tree
from tests.core import naive
from tests.core.sample_data import GTR, log_likelihood, simulated, with_ambiguity

DNA56 = candidate_models("dna56")


@pytest.mark.parametrize(
    "truth",
    ["JC", "K80{5}+I{0.4}", "HKY{3}+F{0.4,0.1,0.2,0.3}+G4{0.4}", "TIM2e{2,3,5}+G8{2}", GTR],
)
def test_expected_pattern_frequencies_give_back_the_parameters(truth):
    model, tree = parse_model(truth), nonclock_tree(5, 0.2, np.random.default_rng(3))
    true = model.parameters()
    patterns = naive.expected_patterns(tree, true, DNA, n_sites=1e9)
    [fit] = fit_models(patterns, tree, [model.family])
    assert fit.converged
    assert fit.tree.branch_lengths == pytest.approx(tree.branch_lengths, rel=2e-3)
    for name in ("exchangeabilities", "frequencies", "p_inv", "shape"):
        assert getattr(fit.parameters, name) == pytest.approx(getattr(true, name), rel=2e-3), name


def awkward_alignments():
    rng = np.random.default_rng(0)
    jc, tree = simulated("JC", 10, 400, seed=1)
    yield "JC", jc, tree
    yield "identical", replace(jc, codes=np.tile(jc.codes[0], (10, 1))), tree
    yield "duplicates", replace(jc, codes=jc.codes[[0, 0, 0, 1, 1, 2, 3, 3, 4, 5]]), tree
    yield "random", replace(jc, codes=rng.integers(4, size=(10, 200), dtype=np.uint8)), tree
    yield "two bases", replace(jc, codes=jc.codes // 2), tree
    yield "one site", replace(jc, codes=jc.codes[:, :1]), tree
    gapped = with_ambiguity(jc, rng, 0.5)
    gapped.codes[0] = DNA.missing
    yield "an empty row", gapped, tree
    yield "barely diverged", *simulated(GTR, 20, 500, seed=2, mean_branch_length=0.001)
    yield "three taxa", *simulated(GTR, 3, 300, seed=3)


@pytest.mark.parametrize("case", [*awkward_alignments()], ids=lambda case: case[0])
def test_fits_converge_reproduce_and_respect_nesting(case):
    _, alignment, tree = case
    patterns = site_patterns(alignment)
    fits = fit_models(patterns, tree, DNA56)
    for fit in fits:
        assert fit.converged, fit.model
        assert 0.99e-6 < fit.tree.branch_lengths.min() <= fit.tree.branch_lengths.max() < 10.0001
        again = log_likelihood(patterns, fit.tree, fit.parameters)
        assert again == pytest.approx(fit.log_likelihood, abs=1e-6)
        inner = [other.log_likelihood for other in fits if fit.model.contains(other.model)]
        assert fit.log_likelihood >= max(inner)


@pytest.mark.parametrize("seed", range(3))
def test_a_fit_does_not_depend_on_the_other_candidates(seed):
    alignment, tree = simulated(GTR, 12, 600, seed)
    patterns = site_patterns(alignment)
    for fit in fit_models(patterns, tree, DNA56)[::5]:
        [alone] = fit_models(patterns, tree, [fit.model])
        assert fit.log_likelihood == pytest.approx(alone.log_likelihood, abs=0.02), fit.model


def test_a_general_optimiser_finds_nothing_better():
    alignment, tree = simulated(GTR, 6, 300, seed=4)
    patterns = site_patterns(alignment)
    [fit] = fit_models(patterns, tree, [parse_model("GTR+I+G4")])

    def loss(x):
        values = np.exp(x)
        parameters = replace(
            fit.parameters,
            exchangeabilities=values[:6],
            frequencies=values[6:10] / values[6:10].sum(),
            p_inv=values[10] / (1 + values[10]),
            shape=values[11],
        )
        return -log_likelihood(patterns, tree.with_lengths(values[12:]), parameters)

    start = np.concatenate([np.zeros(12), np.log(tree.branch_lengths)])
    best = optimize.minimize(loss, start, method="L-BFGS-B", bounds=[(-13, 6)] * len(start))
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=0.01)


def test_fixed_values_stay_fixed_and_are_not_counted():
    alignment, tree = simulated(GTR, 8, 300, seed=5)
    patterns = site_patterns(alignment)
    models = candidate_models([GTR, "HKY{2}+F+G4", "TN+I{0.1}+G4{2}"])
    full, counted, rates = fit_models(patterns, tree, models)
    assert [fit.n_parameters for fit in (full, counted, rates)] == [13, 13 + 4, 13 + 5]
    assert counted.parameters.exchangeabilities.tolist() == [1, 2, 1, 1, 2, 1]
    assert counted.parameters.frequencies == pytest.approx(
        np.bincount(alignment.codes.ravel()) / 2400
    )
    assert (rates.parameters.p_inv, rates.parameters.shape) == (0.1, 2)
    [kept] = fit_models(patterns, tree, models[:1], keep_lengths=True)
    expected = naive.site_log_likelihoods(alignment, tree, models[0].parameters()).sum()
    assert (kept.log_likelihood, kept.n_parameters) == (pytest.approx(expected, abs=1e-5), 0)
    assert full.log_likelihood > kept.log_likelihood


def test_protein_frequencies_may_be_published_counted_or_estimated():
    alignment, tree = simulated("WAG+G4{0.7}", 8, 300, seed=6, mean_branch_length=0.2)
    patterns = site_patterns(alignment)
    fits = fit_models(patterns, tree, candidate_models("LG+G4,WAG+G4,WAG+F+G4,WAG+FO+G4"))
    lg, wag, counted, ml = (fit.log_likelihood for fit in fits)
    assert lg < wag < counted < ml
    for fit in fits:
        expected = naive.site_log_likelihoods(alignment, fit.tree, fit.parameters).sum()
        assert fit.log_likelihood == pytest.approx(expected, abs=1e-5)
        [alone] = fit_models(patterns, tree, [fit.model])
        assert fit.log_likelihood == pytest.approx(alone.log_likelihood, abs=0.01)


def test_a_fit_that_runs_out_of_steps_says_so(monkeypatch):
    monkeypatch.setattr(optimiser, "_MAX_STEPS", 2)
    alignment, tree = simulated(GTR, 12, 600, seed=7)
    [fit] = fit_models(site_patterns(alignment), tree, [parse_model("GTR")])
    assert not fit.converged


@given(st.integers(0, 2**32), st.integers(1, 12))
def test_the_bounded_step_solves_its_quadratic_programme(seed, size):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(2 * size + 2, size))
    curvature, gradient = root.T @ root, 5 * rng.normal(size=size)
    lowest, highest = -rng.random(size) * (rng.random(size) < 0.6), rng.random(size) + 0.01
    step, gain = bounded_newton_step(gradient, curvature, lowest, highest)
    target = np.linalg.lstsq(root.T, gradient)[0]
    expected = optimize.lsq_linear(root, target, (lowest, highest), method="bvls").x
    assert step == pytest.approx(expected, abs=1e-7)
    assert gain == pytest.approx(gradient @ step - step @ curvature @ step / 2)


@given(st.integers(0, 2**32))
def test_a_low_rank_curvature_acts_as_its_matrix_does(seed):
    rng = np.random.default_rng(seed)
    small = LowRank(rng.uniform(1, 9, 12), rng.normal(size=(3, 12)), rng.random(3))
    dense = np.diag(small.base) + small.vectors.T * small.weights @ small.vectors
    for _ in range(40):  # Enough to be compressed, which loses nothing at this size.
        vectors, weights = rng.normal(size=(2, 12)), np.array([1, -0.001])
        curvature.add_outer(small, vectors, weights)
        curvature.add_outer(dense, vectors, weights)
    assert np.eye(12) @ small == pytest.approx(dense)
    basis, free, gradient = np.eye(2)[[0, 1, 1, 0]], np.array([0, 3, 8, 9]), rng.normal(size=4)
    found, expected = (
        curvature.solve(curvature.tied(each, basis), gradient, free) for each in (small, dense)
    )
    assert found == pytest.approx(expected)


def test_a_large_tree_reaches_the_same_summits_with_a_low_rank_curvature(monkeypatch):
    alignment, tree = simulated(GTR, 90, 200, seed=8, mean_branch_length=0.05)
    patterns, models = site_patterns(alignment), candidate_models("JC,SYM,GTR,HKY+I,HKY+G4")
    fits = fit_models(patterns, tree, models)
    monkeypatch.setattr(curvature, "_ALWAYS_DENSE", 1000)
    for fit, dense in zip(fits, fit_models(patterns, tree, models), strict=True):
        assert fit.converged
        assert 0 < abs(fit.log_likelihood - dense.log_likelihood) < 0.02


@pytest.mark.parametrize("n_sites", [(1000, 100), (100, 1000)])
def test_a_fit_may_start_from_other_data_whose_curvature_has_the_other_form(n_sites, monkeypatch):
    """As the samples of a bootstrap do."""
    fits = []
    for count in n_sites:
        alignment, tree = simulated("K80{4}", 80, count, seed=1)
        estimator = Estimator(site_patterns(alignment), parse_composite("K80"), tree)
        fits.append(from_own_fits(estimator, tree))
    other, own = fits
    assert type(other.curvatures[0]) is not type(own.curvatures[0])
    monkeypatch.setattr(optimiser, "_REFRESH_EVERY", 3)
    found = estimator.polished(other)
    assert found.points[0].converged
    assert found.log_likelihood == pytest.approx(own.log_likelihood, abs=0.02)


def test_the_curvature_takes_the_memory_of_a_few_matrices_however_many_tiles_there_are():
    alignment, tree = simulated("JC", 60, 200, seed=1)
    patterns, model = site_patterns(alignment), parse_model("JC")
    layout = Coordinates(patterns, tree.n_branches, estimates_frequencies=False)
    surface = ModelSurface(Likelihood(patterns, tree, tile_cells=2000), layout, model)
    point = surface.evaluate(layout.vector_of(model.parameters(), tree.branch_lengths))
    tracemalloc.start()
    matrix = surface.curvature(point)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * matrix.nbytes


@pytest.mark.parametrize(
    ("data", "names"),
    [
        (("WAG+G4{0.5}", 20, 20, 11, 0.1), "LG+G4,MtMam+G4,HIVb+G4"),
        ((GTR, 6, 100, 13, 1.5), "dna24"),
    ],
    ids=["sparse", "saturated"],
)
def test_a_second_climb_finds_summits_that_the_first_misses(data, names, monkeypatch):
    alignment, tree = simulated(*data)

    def heights():
        fits = fit_models(site_patterns(alignment), tree, candidate_models(names))
        return np.array([fit.log_likelihood for fit in fits])

    twice = heights()
    monkeypatch.setattr(Fitter, "_second_climb", lambda *arguments: arguments[-2])
    gains = twice - heights()
    assert gains.max() > 0.5
    assert gains.min() > -0.05


def test_p_inv_leaves_zero_where_gamma_alone_explains_few_constant_sites():
    """The slope in p_inv is then huge at 0, and only there. Holding p_inv gives a lower bound."""
    [condition] = load_study("luo2010").matching({"model": ["SYM+G4"], "simulation": ["II-2"]})
    *_, recipe = condition.source.recipes(3)
    data = recipe.load()
    tree = condition.analyses["select"].topology.fixed_tree(data)
    fits = {f.model.name: f for f in fit_models(data.patterns, tree, candidate_models("dna56"))}
    [held] = fit_models(data.patterns, tree, [parse_model("F81+I{0.05}+G4")])
    assert fits["F81+I+G4"].log_likelihood > held.log_likelihood > fits["F81+G4"].log_likelihood + 5
