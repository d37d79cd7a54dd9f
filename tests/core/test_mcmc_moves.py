"""With no data, every move must leave the prior as it is, whatever its guide has been taught."""

from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.mcmc.guide import Guide
from phylosweep_core.mcmc.hamiltonian import fly
from phylosweep_core.mcmc.hung import HungTree
from phylosweep_core.mcmc.leaps import learn_leaps
from phylosweep_core.mcmc.priors import BranchPrior
from phylosweep_core.mcmc.record import Record, odds
from phylosweep_core.mcmc.samples import Catalogue, tabulated
from phylosweep_core.mcmc.sweeps import Moves, Sweeper
from phylosweep_core.mcmc.target import State, Target
from phylosweep_core.models.strings import parse_model
from phylosweep_core.trees.splits import splits, tree_of_splits
from phylosweep_core.trees.tree import Tree
from tests.core import naive
from tests.core.sample_data import GTR, ladder, simulated, with_ambiguity

PRIORS = ["gammadir:2,3", "exp:10", "uniform:0.1,2"]
LEVEL = 1e-4


def all_topologies(taxa):
    """Each as the clades that hang from taxon 0, built by adding one taxon at a time."""
    trees = [[2]]
    for tip in (1 << number for number in range(2, len(taxa))):
        trees = [
            [clade | tip if clade & at == at else clade for clade in tree] + [at, tip]
            for tree in trees
            for at in tree
        ]
    return [tree_of_splits(taxa, tree) for tree in trees]


def no_data(n_taxa, model, prior):
    patterns = site_patterns(simulated("JC", n_taxa, 3, seed=1)[0])
    patterns = replace(patterns, weights=0 * patterns.weights)
    return Target(patterns, parse_model(model), BranchPrior.parse(prior))


def state_of(target, tree, lengths, model=()):
    return State(tree.parents, splits(tree), target.branches.positions(lengths), np.array(model))


def misleading(target, topologies, rng):
    """A guide and leaps from a lopsided sample, in which lengths depend on the topology."""
    shares, catalogue = rng.dirichlet(np.full(len(topologies), 0.3)), Catalogue()
    shifts = rng.normal(0, 0.6, (len(topologies), target.n_branches))
    states = []
    for at in rng.choice(len(topologies), 400, p=shares):
        lengths = target.prior.draw(target.n_branches, rng)
        state = state_of(target, topologies[at], lengths, np.zeros(target.model.size))
        states.append(state._replace(positions=state.positions + shifts[at]))
    samples, weights = tabulated(target, catalogue, states), np.ones(len(states))
    masks, urgency = [*catalogue], rng.random(len(catalogue))
    return Guide(masks, samples, weights, urgency), learn_leaps(
        masks, samples.splits, weights, urgency
    )


def assert_prior_lengths(target, lengths, rng):
    fresh = np.array([target.prior.draw(target.n_branches, rng) for _ in range(20_000)])
    for statistic in (
        lambda each: each.sum(axis=1),
        lambda each: each[:, 0],
        lambda each: each[:, target.n_taxa :].sum(axis=1),
        lambda each: each.min(axis=1),
    ):
        assert stats.ks_2samp(statistic(lengths), statistic(fresh)).pvalue > LEVEL


@pytest.mark.slow
@pytest.mark.parametrize(
    ("moves", "prior"),
    [
        (Moves(nni=2.0), PRIORS[0]),
        (Moves(spr=6.0), PRIORS[2]),
        (Moves(slide=5.0), PRIORS[0]),
        (Moves(jump=1.0), PRIORS[1]),
        (Moves(leaps=True), PRIORS[0]),
        (Moves(nni=0.5, spr=1.0, slide=1.0, jump=0.5, leaps=True, least_doubt=0.5), PRIORS[2]),
    ],
    ids=["nni", "spr", "slide", "jump", "leap", "all"],
)
def test_a_rearrangement_keeps_the_prior(moves, prior):
    """Chains start from exact draws, so their ends are independent and the tests are exact."""
    target, rng, random = no_data(6, "JC", prior), np.random.default_rng(1), Random(1)
    topologies = all_topologies(target.patterns.taxa)
    guide, leaps = misleading(target, topologies, rng)
    record, throttled, ends, n_moved = Record(), {}, [], 0
    for number in range(840):
        if number == 100:
            table = record.table()
            table[::3, 1:] = 5, 0
            throttled = odds(table)
        start = state_of(target, topologies[rng.integers(105)], target.prior.draw(9, rng))
        tree = HungTree(target, guide, start, random.randrange(6))
        sweeper = Sweeper(tree, guide, 10 * leaps, throttled, record, random)
        ends.append([sweeper.sweep(moves) for _ in range(6)][-1])
        n_moved += set(ends[-1].splits) != set(start.splits)
    assert throttled
    assert n_moved > 200
    counts = Counter(frozenset(end.splits) for end in ends)
    observed = [counts[frozenset(splits(tree))] for tree in topologies]
    assert sum(observed) == len(ends)
    assert stats.chisquare(observed).pvalue > LEVEL
    # One in seven topologies has three cherries.
    n_even = sum(all(split.bit_count() != 3 for split in end.splits) for end in ends)
    assert stats.binomtest(n_even, len(ends), 1 / 7).pvalue > LEVEL
    assert_prior_lengths(
        target, target.branches.lengths(np.array([e.positions for e in ends]))[0], rng
    )


@pytest.mark.parametrize("prior", PRIORS)
def test_a_trajectory_keeps_the_prior(prior):
    target, rng = no_data(4, "TN+FO+I+G4", prior), np.random.default_rng(2)
    topologies = all_topologies(target.patterns.taxa)
    guide, _ = misleading(target, topologies, rng)
    shared = np.tril(rng.normal(0, 0.2, (8, 8)), -1) + np.diag([1.5] * 7 + [0.3])
    ends, acceptances = [], []
    for _ in range(400):
        rates, frequencies = np.log(rng.dirichlet([1] * 3)), np.log(rng.dirichlet([1] * 4))
        model = [*rates[:-1] - rates[-1], *frequencies[:-1] - frequencies[-1]]
        model += [np.log(rng.exponential()), special.ndtri(rng.random())]
        state = state_of(target, topologies[0], target.prior.draw(5, rng), model)
        for _ in range(3):
            with np.errstate(all="ignore"):
                state, acceptance, _ = fly(target, state, guide, shared, 0.85, rng)
            acceptances.append(acceptance)
        ends.append(state)
    # The step is coarse, so that the result rests on the Metropolis test.
    assert 0.15 < np.mean(acceptances) < 0.6
    assert_prior_lengths(
        target, target.branches.lengths(np.array([e.positions for e in ends]))[0], rng
    )
    marginals = [stats.beta(1, 2)] * 3 + [stats.beta(1, 3)] * 4 + [stats.expon(), stats.uniform()]
    values = np.array([target.model.values(end.model).free for end in ends])
    for column, marginal in zip(values.T, marginals, strict=True):
        assert stats.kstest(column, marginal.cdf).pvalue > LEVEL


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    model=st.sampled_from(["JC", "K80+G4", "F81+I", "GTR+I+G4", "HKY+F+G4{0.4}", "LG+FO+I+G4"]),
    prior=st.sampled_from([*PRIORS, "gammadir"]),
    seed=st.integers(0, 10_000),
)
def test_the_gradient_matches_finite_differences(model, prior, seed):
    rng = np.random.default_rng(seed)
    alignment, tree = simulated("LG" if "LG" in model else GTR, 5, 40, seed)
    patterns = site_patterns(with_ambiguity(alignment, rng))
    target = Target(patterns, parse_model(model), BranchPrior.parse(prior))
    start = state_of(target, tree, rng.uniform(0.11, 0.8, 7), rng.normal(0, 0.5, target.model.size))
    state, likelihood = target.with_kernel(start)
    slopes = [
        target.height(likelihood, state.vector + nudge).log_density
        - target.height(likelihood, state.vector - nudge).log_density
        for nudge in 1e-5 * np.eye(len(state.vector))
    ]
    gradient = target.height(likelihood, state.vector).gradient
    assert gradient == pytest.approx(np.array(slopes) / 2e-5, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize(("model", "n_taxa"), [(GTR, 9), ("WAG+I{0.2}+G4{1}", 7), (GTR, 700)])
def test_sweeps_track_the_likelihood(model, n_taxa):
    """The largest tree is a ladder whose sites would underflow without scaling."""
    rng, random = np.random.default_rng(3), Random(3)
    alignment = with_ambiguity(simulated(model, n_taxa, 12, 3, 0.4)[0], rng)
    alignment.codes[:, 1] = 0
    tree = replace(ladder(n_taxa, rng), taxa=alignment.taxa)
    target = Target(site_patterns(alignment), parse_model(model), BranchPrior())
    start, catalogue = state_of(target, tree, tree.branch_lengths), Catalogue()
    samples = tabulated(target, catalogue, [start])
    guide = Guide([*catalogue], samples, np.ones(1), np.ones(len(catalogue)))
    with np.errstate(all="ignore"):
        sweeper = Sweeper(HungTree(target, guide, start, 0), guide, [], {}, Record(), random)
        end = [sweeper.sweep(Moves(nni=1, spr=1, slide=1, least_doubt=1)) for _ in range(3)][-1]
    reached = Tree(alignment.taxa, end.parents, target.branches.lengths(end.positions)[0])
    sites = naive.site_log_likelihoods(alignment, reached, parse_model(model).parameters())
    assert set(end.splits) != set(start.splits)
    assert splits(reached) == end.splits
    assert end.log_likelihood == pytest.approx(sites.sum(), abs=1e-5)
    assert (sites.min() < -745) == (n_taxa == 700)
