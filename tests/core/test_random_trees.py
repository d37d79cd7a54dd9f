from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from phylosweep_core.errors import PhylosweepError
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.random import (
    birth_death_tree,
    coalescent_tree,
    log_spaced_tree,
    nonclock_tree,
    yule_tree,
)
from phylosweep_core.trees.splits import splits
from tests.core.sample_trees import assert_well_formed, path_lengths

ALPHA = 0.001

GENERATORS = {
    "birth_death": lambda n_taxa, rng: birth_death_tree(n_taxa, 0.5, 2, 1, 0.5, rng),
    "yule": lambda n_taxa, rng: yule_tree(n_taxa, 0.5, rng),
    "coalescent": lambda n_taxa, rng: coalescent_tree(n_taxa, 0.01, rng),
    "nonclock": lambda n_taxa, rng: nonclock_tree(n_taxa, 0.1, rng),
    "log_spaced": lambda n_taxa, rng: log_spaced_tree(n_taxa, 0.001, 0.1, rng),
}


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def inner_ages(tree):
    """Ascending. The tree must be ultrametric."""
    depths = np.zeros(tree.root + 1)
    for node in reversed(range(tree.root)):
        depths[node] = depths[tree.parents[node]] + tree.branch_lengths[node]
    assert np.ptp(depths[: tree.n_taxa]) < 1e-12
    return np.sort(depths[0] - depths[tree.n_taxa :])


def kernel_density(t, birth, death, sampling):
    """The density of a node's age in a birth-death tree, up to a constant."""
    if birth == death:
        return 1 / (1 + sampling * birth * t) ** 2
    decay = np.exp((death - birth) * t)
    return decay / (sampling * birth + (birth * (1 - sampling) - death) * decay) ** 2


@pytest.mark.parametrize("kind", GENERATORS)
@pytest.mark.parametrize("n_taxa", [3, 4, 10, 2000])
def test_trees_are_binary_named_in_order_and_repeatable(kind, n_taxa):
    tree, again = (GENERATORS[kind](n_taxa, np.random.default_rng(1)) for _ in range(2))
    assert_well_formed(tree)
    assert tree.n_branches == 2 * n_taxa - (3 if kind in ("nonclock", "log_spaced") else 2)
    assert all(len(children) == 2 for children in tree.children[n_taxa:-1])
    assert tree.branch_lengths.min() > 0
    assert list(tree.taxa) == sorted(set(tree.taxa))
    assert tree.taxa[-1] == f"t{n_taxa}"
    assert newick(tree) == newick(again)


@pytest.mark.parametrize("rates", [(0.1, 0.1, 1), (5, 5, 0.5), (6, 2, 0.1), (1, 4, 1), (3, 0, 1)])
def test_birth_death_ages_follow_the_kernel_density(rates, rng):
    ages = inner_ages(birth_death_tree(3000, 0.7, *rates, rng)) / 0.7
    assert ages[-1] == pytest.approx(1)
    grid = np.linspace(0, 1, 2001)
    cdf = integrate.cumulative_trapezoid(kernel_density(grid, *rates), grid, initial=0)
    assert stats.kstest(np.interp(ages[:-1], grid, cdf / cdf[-1]), "uniform").pvalue > ALPHA


@pytest.mark.parametrize("death", [2 - 1e-15, 2 + 1e-15, 2 + 1e-12])
def test_birth_death_is_continuous_where_the_rates_are_equal(death):
    near, equal = (birth_death_tree(30, 1, 2, d, 0.5, np.random.default_rng(1)) for d in (death, 2))
    assert_allclose(near.branch_lengths, equal.branch_lengths, atol=1e-11)


@pytest.mark.parametrize("rates", [(1e6, 0, 1), (1, 1e6, 1), (1e-300, 0, 1), (900, 1, 1e-12)])
def test_birth_death_survives_extreme_rates(rates, rng):
    tree = birth_death_tree(50, 1, *rates, rng)
    assert tree.branch_lengths.min() > 0
    assert inner_ages(tree)[-1] == pytest.approx(1)


def test_yule_waiting_times_are_inverse_to_the_number_of_lineages(rng):
    ages = np.array([inner_ages(yule_tree(4, 0.3, rng)) for _ in range(1000)])
    assert_allclose(ages[:, -1], 0.3)
    # Of two independent standard exponentials, the share of one in their sum is uniform.
    four, three, two = (np.diff(ages, prepend=0) * [4, 3, 2]).T
    assert stats.kstest(four / (four + two), "uniform").pvalue > ALPHA
    assert stats.kstest(three / (three + two), "uniform").pvalue > ALPHA


def test_coalescent_pairs_are_an_exponential_distance_apart(rng):
    distances = [path_lengths(coalescent_tree(6, 0.02, rng))[0, 1] for _ in range(1000)]
    assert stats.kstest(distances, stats.expon(scale=0.02).cdf).pvalue > ALPHA


def test_clock_trees_make_all_ranked_histories_equally_likely(rng):
    counts = Counter(tuple(yule_tree(4, 1, rng).parents) for _ in range(900))
    assert len(counts) == 18
    assert stats.chisquare(list(counts.values())).pvalue > ALPHA


def test_nonclock_topologies_are_uniform_and_lengths_exponential(rng):
    trees = [nonclock_tree(6, 0.2, rng) for _ in range(2100)]
    counts = Counter(frozenset(splits(tree)) for tree in trees)
    assert len(counts) == 105
    assert stats.chisquare(list(counts.values())).pvalue > ALPHA
    lengths = np.concatenate([tree.branch_lengths for tree in trees])
    assert stats.kstest(lengths, stats.expon(scale=0.2).cdf).pvalue > ALPHA


def test_log_spaced_lengths_are_those_of_tree_g(rng):
    terminal, inner = np.split(log_spaced_tree(22, 0.001, 0.1, rng).branch_lengths, [22])
    for lengths, last in ((terminal, 21), (inner, 18)):
        assert_allclose(np.sort(lengths), [10 ** (2 * x / last - 3) for x in range(last + 1)])
        assert (np.diff(lengths) < 0).any()


@pytest.mark.parametrize(
    ("generator", "arguments", "message"),
    [
        (birth_death_tree, (5, 1, 0, 1, 1), "birth must be"),
        (birth_death_tree, (5, 1, 1, -1, 1), "death must be"),
        (birth_death_tree, (5, 1, 1, 1, 1.5), "sampling must be"),
        (yule_tree, (5, np.nan), "height must be"),
        (coalescent_tree, (1, 0.1), "at least 2 taxa"),
        (nonclock_tree, (2, 0.1), "at least 3 taxa"),
        (log_spaced_tree, (5, 0.2, 0.1), "above longest"),
    ],
)
def test_impossible_settings_are_refused(generator, arguments, message, rng):
    with pytest.raises(PhylosweepError, match=message):
        generator(*arguments, rng)
