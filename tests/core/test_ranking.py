import math
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from phylosweep_core.criteria.dt import decision_risks
from phylosweep_core.criteria.information import aic, aicc, bic
from phylosweep_core.criteria.ranking import rank
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.models.sets import candidate_models
from phylosweep_core.models.strings import parse_model
from tests.core.sample_fits import made_up_fit


def fit(name, *arguments):
    return made_up_fit(parse_model(name), *arguments)


def naive_risks(fits, n_sites):
    scores = [-2 * each.log_likelihood + each.n_parameters * math.log(n_sites) for each in fits]
    weights = [math.exp((min(scores) - score) / 2) for score in scores]
    lengths = [np.float32(each.tree.branch_lengths).tolist() for each in fits]
    return [
        sum(w * math.dist(a, b) for w, b in zip(weights, lengths, strict=True)) / sum(weights)
        for a in lengths
    ]


def test_scores_equal_those_that_sms_printed():
    fits = [fit("GTR+G", -3107.40343, [0.1] * 11)]
    assert aic(fits) == pytest.approx([6254.80686], abs=1e-5)
    assert bic(fits, 1503) == pytest.approx([6361.11122], abs=1e-5)
    assert aicc(fits, 1503) == pytest.approx([6254.80686 + 840 / 1482], abs=1e-5)


def test_aicc_is_undefined_with_too_few_sites():
    fits = [fit("GTR", -1), fit("K80", -1), fit("JC", -50)]
    ranking = rank(fits, 5)["aicc"]
    assert ranking.best == 2
    assert_array_equal(ranking.scores, [np.nan, np.nan, 130])
    assert_array_equal(ranking.deltas, [np.nan, np.nan, 0])
    assert_array_equal(ranking.weights, [np.nan, np.nan, 1])
    assert ranking.in_confidence_set.tolist() == [False, False, True]
    ranking = rank(fits, 4)["aicc"]
    assert ranking.best is None
    assert not ranking.in_confidence_set.any()


@pytest.mark.parametrize("log_likelihood", [np.nan, -np.inf, np.inf])
def test_a_fit_without_a_likelihood_is_never_selected(log_likelihood):
    fits = [fit("JC", log_likelihood), fit("K80", -100)]
    assert [ranking.best for ranking in rank(fits, 100).values()] == [1] * 4
    assert [ranking.best for ranking in rank(fits[:1], 100).values()] == [None] * 4


def test_the_confidence_set_ends_with_the_fit_that_reaches_95_percent():
    weights = [0.03, 0.6, 0.01, 0.06, 0.3]
    models = candidate_models("JC,K80,F81,HKY,GTR")
    fits = [
        made_up_fit(model, -1e5 + math.log(weight) + model.n_parameters)
        for model, weight in zip(models, weights, strict=True)
    ]
    ranking = rank(fits, 1000)["aic"]
    assert ranking.best == 1
    assert_allclose(ranking.weights, weights)
    assert_allclose(ranking.deltas, 2 * np.log(0.6 / np.array(weights)))
    assert ranking.in_confidence_set.tolist() == [False, True, False, True, True]


@pytest.mark.parametrize("spread", [1, 100, 1e5])
@pytest.mark.parametrize("jitter", [0, 1e-7, 1e-3, 0.1])
def test_risks_equal_their_naive_twin(spread, jitter):
    rng = np.random.default_rng(1)
    clusters = rng.exponential(0.1, (3, 20))
    fits = [
        made_up_fit(
            model,
            -1e6 + spread * rng.normal(),
            clusters[rng.integers(3)] * (1 + jitter * rng.normal(size=20)),
        )
        for model in candidate_models("dna24")
    ]
    assert_allclose(decision_risks(fits, 10), naive_risks(fits, 10), rtol=1e-11)


def test_dt_weights_are_reciprocal_risks():
    ranking = rank([fit("JC", -100), fit("K80", -99, [0.2, 0.2, 0.3])], 100)["dt"]
    assert_allclose(ranking.weights, (1 / ranking.scores) / (1 / ranking.scores).sum())


def test_a_certain_model_has_no_risk_and_all_the_weight():
    ranking = rank([fit("JC", -9000), fit("GTR", -100, [1, 1, 1])], 100)["dt"]
    assert (ranking.best, ranking.scores[1], ranking.weights.tolist()) == (1, 0, [0, 1])


def test_dt_refuses_fits_on_different_trees():
    first = fit("JC", -100)
    second = replace(first, tree=replace(first.tree, taxa=("2", "1", "0")))
    with pytest.raises(PhylosweepError, match="same tree"):
        decision_risks([first, second], 100)


def test_ties_go_to_fewer_parameters_and_then_to_the_name():
    tied = [
        fit("F81", -997 + 1e-12),
        fit("K80", -999 + 1e-12, [0.1 + 1e-12, 0.2, 0.3]),
        fit("JC+I", -999),
        fit("JC", -1010, [1, 1, 1]),
    ]
    for fits in permutations(tied):
        rankings = rank(fits, 100)
        assert [fits[rankings[name].best].model.name for name in rankings] == ["JC+I"] * 4
