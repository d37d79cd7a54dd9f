from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

import phylosweep
from phylosweep.formats.trees import parse_tree
from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.fitting import estimator as estimator_module
from phylosweep_core.fitting.cautions import has_collapsed, n_short_edges, on_bounds
from phylosweep_core.fitting.composite_fit import Component, composite_fit
from phylosweep_core.fitting.composite_starts import best_mixture
from phylosweep_core.fitting.estimator import Estimator
from phylosweep_core.fitting.fitter import fit_models
from phylosweep_core.models.composite import parse_composite
from phylosweep_core.models.strings import parse_model
from phylosweep_core.search.inference import Inference
from phylosweep_core.trees.splits import branch_score
from phylosweep_core.trees.topology import canonical
from tests.core import naive
from tests.core.sample_composites import LIU_MODELS, TRUE_MODELS, infer, partition, two_blocks
from tests.core.sample_data import simulated

MODELS = [
    *LIU_MODELS,
    partition("HKY+F,TN+I+G4", "equal"),
    partition("K80+G8,GTR+G4", "proportional"),
    parse_composite("HKY+F+I+G2*H3"),
]


def naive_log_likelihood(fit, alignment, site_blocks):
    logs = np.array(
        [naive.site_log_likelihoods(alignment, c.tree, c.parameters) for c in fit.components]
    )
    if fit.model.family == "mixture":
        return logsumexp(logs, b=fit.weights[:, None], axis=0).sum()
    return logs[site_blocks, np.arange(alignment.n_sites)].sum()


def test_the_papers_four_models_have_its_numbers_of_parameters():
    alignment, blocks, truth = two_blocks(seed=1)
    fits = [infer(alignment, model, blocks, truth[0].tree).fit for model in LIU_MODELS]
    assert [fit.n_parameters for fit in fits] == [30, 42, 43, 35]
    p_lel, p_uel, m_ugp, m_lgp = (fit.log_likelihood for fit in fits)
    assert p_lel < p_uel and m_lgp < m_ugp
    assert (
        infer(alignment, partition("GTR,GTR", "equal"), blocks, truth[0].tree).fit.n_parameters
        == 29
    )
    assert infer(alignment, parse_composite("GTR+F*H2"), None, truth[0].tree).fit.n_parameters == 40


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_a_fit_has_the_likelihood_of_its_reported_values(model):
    alignment, blocks, truth = two_blocks(seed=2, n_taxa=6, n_sites=150)
    fit = infer(alignment, model, blocks, truth[0].tree).fit
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(
        naive_log_likelihood(fit, alignment, blocks), abs=1e-5
    )
    lengths = np.array([each.tree.branch_lengths for each in fit.components])
    assert fit.tree.branch_lengths == pytest.approx(fit.weights @ lengths)
    assert (np.linalg.matrix_rank(lengths, tol=1e-9) == 1) == (model.edges != "unlinked")


@given(st.sampled_from(MODELS), st.integers(0, 2**32))
def test_the_gradient_equals_finite_differences(model, seed):
    alignment, blocks, truth = two_blocks(seed=3, n_taxa=5, n_sites=40)
    patterns = site_patterns(alignment, blocks if model.family == "partition" else None)
    [surface] = Estimator(patterns, model, truth[0].tree).surfaces(truth[0].tree)
    rng = np.random.default_rng(seed)
    vector = rng.uniform(0.3, 0.7, surface.coordinates.size)
    step = 1e-6 * rng.normal(size=len(vector))
    up, down = (surface.evaluate(vector + sign * step).log_likelihood for sign in (1, -1))
    assert surface.evaluate(vector).gradient @ step == pytest.approx(
        (up - down) / 2, rel=1e-4, abs=1e-9
    )


def test_expected_pattern_frequencies_give_back_a_mixtures_classes():
    _, _, truth = two_blocks(seed=4, n_taxa=5)
    truth = sorted(truth, key=lambda each: each.tree.branch_lengths.sum())
    first, second = (naive.expected_patterns(c.tree, c.parameters, DNA, 1e9) for c in truth)
    patterns, tree = (
        replace(first, weights=0.3 * first.weights + 0.7 * second.weights),
        truth[0].tree,
    )
    [plain] = fit_models(patterns, tree, [parse_model("GTR")])
    inner = replace(
        infer(*simulated("JC", 5, 9, seed=1)[:1], parse_composite("GTR"), None, tree).fit,
        components=(Component(plain.model, plain.parameters, plain.tree, 1e9),),
        tree=plain.tree,
    )
    estimator = Estimator(patterns, parse_composite("GTR*H2"), tree)
    fit = composite_fit(estimator, best_mixture(estimator, inner, np.random.default_rng(4)))
    assert fit.weights == pytest.approx([0.3, 0.7], abs=0.003)
    for found, true in zip(fit.components, truth, strict=True):
        assert found.tree.branch_lengths == pytest.approx(true.tree.branch_lengths, abs=0.003)
        assert found.parameters.frequencies == pytest.approx(true.parameters.frequencies, abs=0.003)


@pytest.mark.parametrize("joint_limit", [1000, 0])
def test_unlinked_blocks_are_their_own_fits_even_with_taxa_missing(monkeypatch, joint_limit):
    monkeypatch.setattr(estimator_module, "_MAX_JOINT_LENGTHS", joint_limit)
    alignment, blocks, truth = two_blocks(seed=5)
    alignment.codes[[0, 5], 1000:] = DNA.missing
    fit = infer(alignment, partition("HKY+F+G4,GTR", "unlinked"), blocks, truth[0].tree).fit
    alone = []
    for number, part in enumerate(fit.components):
        tree = canonical(part.own_tree())
        rows = [alignment.taxa.index(name) for name in tree.taxa]
        block = replace(alignment, taxa=tree.taxa, codes=alignment.codes[rows][:, blocks == number])
        alone += fit_models(site_patterns(block), tree, [part.model])
        assert tree.branch_lengths == pytest.approx(alone[-1].tree.branch_lengths, abs=0.002)
    assert [each.tree.n_taxa for each in alone] == [8, 6]
    assert fit.log_likelihood == pytest.approx(sum(each.log_likelihood for each in alone), abs=0.01)
    assert fit.n_parameters == sum(each.n_parameters for each in alone)


def test_an_unlinked_block_adds_no_length_that_its_taxa_cannot_show(folder):
    tree = "((a:0.01,b:0.3):0.01,(c:0.02,d:0.02):0.01,(e:0.02,f:0.02):0.01);"
    whole = phylosweep.simulate(tree=tree, model="JC", sites=3000)
    lacking = whole.codes.copy()
    lacking[whole.taxa.index("a")] = DNA.missing
    alignment = replace(whole, codes=np.hstack([whole.codes, lacking]))
    Path("p.txt").write_text("DNA, one = 1-3000\nDNA, two = 3001-6000\n")
    options = {"model": "JC", "tree": tree, "partitions": "p.txt", "edges": "unlinked"}
    [fit] = phylosweep.fit(alignment, **options).datasets[0].fit_set.fits
    mean, first = (parse_tree(x.tree, "") for x in (fit, fit.details.components[0]))
    assert branch_score(mean, first) < 0.005
    assert [each.rate for each in fit.details.components] == pytest.approx([1, 1], abs=0.03)


def test_kept_lengths_stay_the_mean_of_proportional_blocks():
    alignment, blocks, truth = two_blocks(seed=8, scale=3)
    tree, blocks = truth[0].tree, (np.arange(2000) >= 700).astype(int)
    inference = Inference(alignment, tree, None, search=False, keep_lengths=True)
    fit = inference.infer(partition("JC,JC", "proportional"), blocks).fit
    assert (fit.n_parameters, fit.tree.branch_lengths) == (1, pytest.approx(tree.branch_lengths))

    def loss(rate):
        rates = rate, (1 - 0.35 * rate) / 0.65
        parts = [
            replace(c, tree=tree.with_lengths(r * tree.branch_lengths))
            for c, r in zip(fit.components, rates, strict=True)
        ]
        return -naive_log_likelihood(replace(fit, components=parts), alignment, blocks)

    assert fit.log_likelihood == pytest.approx(
        -minimize_scalar(loss, bounds=(0.1, 2)).fun, abs=0.005
    )


@pytest.mark.parametrize("edges", ["equal", "proportional", "unlinked"])
def test_one_block_is_the_plain_model(edges):
    alignment, tree = simulated("K80{3}", 5, 200, seed=9)
    block = infer(alignment, partition("K80", edges), np.zeros(200, int), tree).fit
    [plain] = fit_models(site_patterns(alignment), tree, [parse_model("K80")])
    assert (block.log_likelihood, block.n_parameters) == (
        pytest.approx(plain.log_likelihood, abs=0.005),
        8,
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_mixture_with_gamma_is_never_below_the_one_without(seed):
    alignment, tree = simulated("HKY{3}+F{.3,.2,.2,.3}+G4{0.5}", 7, 500, seed)
    plain, gamma = (
        infer(alignment, parse_composite(m), None, tree).fit for m in ("HKY+H2", "HKY+G+H2")
    )
    assert gamma.log_likelihood > plain.log_likelihood - 1e-6


def test_proportional_blocks_recover_their_rates():
    alignment, blocks, truth = two_blocks(seed=6, n_sites=20_000, scale=3)
    slow, fast = infer(alignment, LIU_MODELS[0], blocks, truth[0].tree).fit.components
    assert fast.tree.branch_lengths / slow.tree.branch_lengths == pytest.approx(3, rel=0.04)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("gtr+h2", "GTR+FO+H2"),
        ("GTR+F*H3", "GTR+F*H3"),
        ("lg + H + g", "LG+G4+H4"),
        ("JC+I", "JC+I"),
    ],
)
def test_mixtures_have_one_name(text, name):
    assert parse_composite(text).name == name
    assert parse_composite(name) == parse_composite(text)


@pytest.mark.parametrize("text", ["GTR+H1", "GTR*H99", "GTR+H2+H2", "GTR*G4"])
def test_bad_mixtures_are_refused(text):
    with pytest.raises(PhylosweepError, match="GTR"):
        parse_composite(text)


def test_cautions():
    _, _, (one, two) = two_blocks(seed=7)
    assert not has_collapsed([one, two])
    assert has_collapsed([one, replace(two, n_sites=0.4)])
    assert has_collapsed(
        [one, replace(one, tree=one.tree.with_lengths(1.001 * one.tree.branch_lengths))]
    )
    assert n_short_edges(np.array([0.001, 0.0049, 0.0051, 1]), 1000) == 2
    model, lengths = parse_model("GTR+I+G4"), np.array([0.1, 1])
    inside = replace(TRUE_MODELS[0].parameters(), p_inv=0.1, shape=1)
    assert on_bounds(model, inside, lengths) == []
    edge = replace(inside, p_inv=0, shape=np.inf, exchangeabilities=np.array([1e-6, 1, 1, 1, 1, 1]))
    assert on_bounds(model, edge, np.array([1e-6, 10])) == [
        "zero_length",
        "max_length",
        "rate",
        "shape",
        "p_inv",
    ]
    assert on_bounds(parse_model("JC"), edge, lengths) == []
