import math
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, chi2_contingency

from phylosweep_core.adequacy.bootstrap import parametric_bootstrap
from phylosweep_core.adequacy.centring import Centring
from phylosweep_core.adequacy.p_values import extremes, p_value, p_values
from phylosweep_core.adequacy.statistics import class_sizes, composition, multinomial, unambiguous
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.likelihood.all_patterns import pattern_probabilities
from phylosweep_core.likelihood.single_matrix import SingleMatrix
from phylosweep_core.models.strings import parse_model
from phylosweep_core.simulation.gaps import gap_mask, missing_runs, stretched, with_gaps
from phylosweep_core.trees.bionj import bionj
from phylosweep_core.trees.distances import pairwise_distances
from phylosweep_core.trees.topology import canonical
from tests.core.sample_data import simulated, with_ambiguity

GTR_G = "GTR{1.5,4,0.8,1.2,6}+F{0.3,0.2,0.2,0.3}+G4{0.5}"
seeds = st.integers(0, 10_000)


def outcomes(alignment, model, n_samples=19, seed=0):
    tree = canonical(bionj(pairwise_distances(site_patterns(alignment)), alignment.taxa))
    rng = np.random.default_rng([1, seed])
    return parametric_bootstrap(alignment, tree, parse_model(model), n_samples, rng).outcomes


def half_with_gaps(model, seed, n_taxa=6):
    alignment, rng = simulated(model, n_taxa, 300, seed)[0], np.random.default_rng([2, seed])
    return with_gaps(alignment, missing_runs(n_taxa, 300, 0.2 * (seed % 2), rng))


@pytest.mark.slow
def test_it_rejects_the_true_model_at_the_nominal_rate_and_jc_always():
    n = 100
    tests = [outcomes(half_with_gaps(GTR_G, seed), "GTR+G4", seed=seed) for seed in range(n)]
    for level in (0.1, 0.3):
        low, high = binom.interval(0.995, n, level)
        for name in tests[0]:
            assert low <= sum(each[name].p.value <= level for each in tests) <= high, (name, level)
    assert sum(each["patterns"].uncentred_p <= 0.3 for each in tests) < low
    for seed in range(12):  # With six taxa, JC is within three sd of one dataset in five.
        found = outcomes(half_with_gaps(GTR_G, seed, n_taxa=10), "JC", 39, seed)
        assert found["overall"].p.value <= 0.05


def test_data_that_are_likelier_than_the_model_expects_are_rejected_too():
    found = outcomes(simulated("K80{20}", 20, 300, 1)[0], "K80{5}", 39)
    assert found["overall"].p.value == 0.025
    found = found["multinomial"]
    assert found.observed < found.expected - 3 * found.sd
    assert found.p.value == 0.05 and found.uncentred_p > 0.5


def test_a_far_value_in_a_two_sided_column_has_the_least_overall_p_value():
    values = np.random.default_rng(1).normal(size=(40, 3))
    values[0] = -50, 0, 0
    assert p_value(extremes(values, [True, True, False])[1]).value == 1 / 40


def test_one_taxon_of_another_composition_is_noticed():
    alignment = simulated("LG+G4{1}", 5, 200, 1)[0]
    alignment.codes[0, ::4] = 0
    assert outcomes(alignment, "LG+F+G4")["composition"].p.value == 0.05


def test_ambiguity_codes_count_as_gaps():
    blurred = with_ambiguity(simulated(GTR_G, 5, 100, 1)[0], np.random.default_rng(1))
    tree, model = canonical(simulated(GTR_G, 5, 1, 1)[1]), parse_model("HKY")
    first, second = (
        parametric_bootstrap(each, tree, model, 5, np.random.default_rng(1)).outcomes
        for each in (blurred, with_gaps(blurred, gap_mask(blurred)))
    )
    assert first == second


def test_a_constant_alignment_is_not_rejected():
    alignment = simulated("JC", 4, 40, 1, 1e-9)[0]
    assert all(each.p.value > 0.2 for each in outcomes(alignment, "HKY+I+G4").values())


@given(seeds)
def test_the_statistics_equal_naive_ones(seed):
    blurred = with_ambiguity(simulated(GTR_G, 4, 60, seed)[0], np.random.default_rng(seed))
    rows = ["".join(x if x in "ACGT" else "-" for x in row) for row in blurred.sequences()]
    classes = defaultdict(Counter)
    for column in zip(*rows, strict=True):
        classes[tuple(x == "-" for x in column)][column] += 1
    best = sum(n * math.log(n / each.total()) for each in classes.values() for n in each.values())
    data = unambiguous(blurred)
    patterns = site_patterns(data)
    assert multinomial(patterns, class_sizes(data), -500) == pytest.approx(best + 500)
    table = [[row.count(base) for base in "ACGT"] for row in rows]
    assert composition(patterns) == pytest.approx(chi2_contingency(table).statistic)


def test_the_centring_equals_a_sum_over_every_pattern():
    n, copies, counts = 200, 500, np.arange(1, 201)
    pool, tree = simulated(GTR_G, 5, n * copies, 3)
    parameters = parse_model(GTR_G).parameters()
    near = SingleMatrix(replace(parameters, shape=0.7), 1.2 * tree.branch_lengths).process
    here = SingleMatrix(parameters, tree.branch_lengths).process

    def expected(process):
        p = pattern_probabilities(tree, process)[:, None]
        chances = binom.pmf(counts, n, p)
        return np.array([np.sum(chances * counts * np.log(counts / n / p)), chances.sum()])

    patterns = site_patterns(pool)
    patterns = replace(patterns, weights=patterns.weights / copies)
    centring = Centring(patterns, np.full(pool.n_sites, n), tree, here)
    assert centring.shifts(near) == pytest.approx(expected(near) - expected(here), rel=0.05)


@given(st.lists(st.integers(0, 6), min_size=2, max_size=30), st.booleans())
def test_p_values_count_ties_and_the_data_themselves(numbers, two_sided):
    [first, *rest], values = numbers, np.array(numbers, float)
    above, below = 1 + sum(x >= first for x in rest), 1 + sum(x <= first for x in rest)
    count = 2 * min(above, below) if two_sided else above
    assert p_value(values, two_sided).value == min(1, count / len(values))
    p = p_values(values, two_sided)
    assert all(np.mean(p <= level) <= level for level in p)


@given(seeds)
def test_the_overall_test_keeps_the_order_of_least_p_values_and_has_no_ties(seed):
    least, ranks = extremes(np.random.default_rng(seed).normal(size=(20, 3)), [False, True, False])
    assert len(set(ranks)) == 20 and np.all(np.diff(least[np.argsort(ranks)]) <= 0)


@given(seeds, st.integers(1, 4))
def test_stretched_gaps_keep_each_taxons_share(seed, times):
    gaps = missing_runs(5, 40, 0.25, np.random.default_rng(seed))
    assert np.array_equal(stretched(gaps, 40 * times), gaps.repeat(times, axis=1))
    assert set(gaps.sum(axis=1)) == {10}
