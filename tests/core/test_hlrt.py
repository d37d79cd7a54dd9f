from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from phylosweep_core.chi_square import chi_square_tail
from phylosweep_core.criteria.hlrt import Hierarchy, hlrt, hlrt_obstacle
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.models.sets import candidate_models
from tests.core.sample_fits import made_up_fit

MODELS = {model.name: model for model in candidate_models("dna56")}
ORDER = Hierarchy().order

# Step: unequal frequencies, equal frequencies, df, if rejected, if not rejected.
MODELTEST_TABLE = {
    "a": (("F81", "HKY"), ("JC", "K80"), 1, "b", "null"),
    "b": (("HKY", "TN"), ("K80", "TNe"), 1, "c", "e"),
    "c": (("TN", "TIM"), ("TNe", "TIMe"), 1, "d", "null"),
    "d": (("TIM", "GTR"), ("TIMe", "SYM"), 2, "alternative", "null"),
    "e": (("HKY", "K81u"), ("K80", "K81"), 1, "f", "null"),
    "f": (("K81u", "TVM"), ("K81", "TVMe"), 2, "alternative", "null"),
}


def naive_modeltest(log_likelihoods, shape):
    tests = []

    def rejects(null, alternative, df, share=1.0):
        d = 2 * (log_likelihoods[alternative] - log_likelihoods[null])
        p = share * stats.chi2.sf(d, df) if d > 0 else 1
        tests.append((null, alternative, d, df, pytest.approx(p), p < 0.01))
        return p < 0.01

    column, step = 0 if rejects("JC", "F81", 3) else 1, "a"
    while step in MODELTEST_TABLE:
        row = MODELTEST_TABLE[step]
        null, alternative = row[column]
        step = row[3] if rejects(null, alternative, row[2]) else row[4]
    m = null if step == "null" else alternative
    if rejects(m, m + "+G4", 1, 0.5):
        m += "+I+G4" if rejects(m + "+G4", m + "+I+G4", 1, 0.5) else "+G4"
    elif rejects(m, m + "+I", 1, 0.5):
        m += "+I"
    return m.removesuffix("+G4") if shape > 999 else m, tests


def run(log_likelihoods, shape=1.0, **hierarchy):
    """Models that are not given a log-likelihood have 0."""
    fits = [made_up_fit(m, log_likelihoods.get(name, 0), shape=shape) for name, m in MODELS.items()]
    chosen, steps = hlrt(fits, Hierarchy(**hierarchy))
    return fits[chosen].model.name, steps


def path(steps):
    return [(step.null_model, step.alternative_model) for step in steps]


@settings(max_examples=300)
@given(st.integers(0), st.sampled_from([0.5, 999, 999.5, np.inf]))
def test_the_default_is_modeltest(seed, shape):
    rng = np.random.default_rng(seed)
    log_likelihoods = {name: 3 * m.n_parameters + rng.normal(0, 3) for name, m in MODELS.items()}
    chosen, steps = run(log_likelihoods, shape)
    tests = [
        (s.null_model, s.alternative_model, s.statistic, s.df, s.p_value, s.rejected) for s in steps
    ]
    assert (chosen, tests) == naive_modeltest(log_likelihoods, shape)


@pytest.mark.parametrize(
    ("name", "critical"), [("JC+G4", 5.412), ("JC+I", 5.412), ("K80", 6.635), ("F81", 11.345)]
)
def test_critical_values(name, critical):
    assert run({name: (critical + 0.001) / 2})[0] == name
    assert run({name: (critical - 0.001) / 2})[0] == "JC"
    assert run({name: (critical - 0.001) / 2}, alpha=0.05)[0] == name


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("dynamic", [False, True])
def test_every_order_finds_a_clear_truth(direction, dynamic):
    orders = list(permutations(ORDER))
    for index, (name, truth) in enumerate(MODELS.items()):
        # A model gains for every part of the truth that it contains, and for nothing else.
        parts = [model for model in MODELS.values() if truth.contains(model)]
        fits = [made_up_fit(m, 100 * sum(map(m.contains, parts))) for m in MODELS.values()]
        for order in orders[index :: len(MODELS)]:
            chosen, steps = hlrt(fits, Hierarchy(0.01, order, direction, dynamic))
            assert fits[chosen].model.name == name
            assert all(MODELS[richer].contains(MODELS[null]) for null, richer in path(steps))


def test_forward_a_test_waits_until_it_applies():
    order = ("transversions", "invariable", "ti_tv", "gamma", "transitions", "frequencies")
    chosen, steps = run({"K80": 50, "K81": 100}, order=order)
    assert chosen == "K81"
    assert path(steps) == [
        ("JC", "JC+I"), ("JC", "K80"), ("K80", "K81"), ("K81", "TVMe"),
        ("K81", "K81+G4"), ("K81", "TIMe"), ("K81", "K81u"),
    ]  # fmt: skip


def test_backward_ti_tv_waits_for_the_finer_rates():
    chosen, steps = run({}, direction="backward")
    assert chosen == "JC"
    assert [step.null_model for step in steps] == [
        "SYM+I+G4", "TVMe+I+G4", "K81+I+G4", "K80+I+G4", "JC+I+G4", "JC+I", "JC",
    ]  # fmt: skip


def test_the_dynamic_test_takes_the_best_move_and_stops_at_the_first_refusal():
    # F81+G4 fails with 3 df, so K80+G4, which would pass with 1, is never tried.
    chosen, steps = run({"K80": 20, "JC+G4": 30, "F81+G4": 35, "K80+G4": 34.9}, dynamic=True)
    assert (chosen, path(steps)) == ("JC+G4", [("JC", "JC+G4"), ("JC+G4", "F81+G4")])
    log_likelihoods = {"GTR+I+G4": 100, "SYM+I+G4": 98, "GTR+G4": 99, "TVM+G4": 50}
    chosen, steps = run(log_likelihoods, dynamic=True, direction="backward")
    assert (chosen, path(steps)) == ("GTR+G4", [("GTR+G4", "GTR+I+G4"), ("TVM+G4", "GTR+G4")])


def test_other_candidates_are_ignored():
    models = candidate_models("HKY+F,JC+G8,dna88")[::-1]
    fits = [made_up_fit(m, 50 * (m.name == "K80") if m.name in MODELS else 1e6) for m in models]
    assert models[hlrt(fits, Hierarchy())[0]].name == "K80"


def test_any_one_number_of_gamma_categories_will_do():
    models = candidate_models([name.replace("G4", "G8") for name in MODELS])
    fits = [made_up_fit(model, 50 * model.gamma) for model in models]
    assert models[hlrt(fits, Hierarchy())[0]].name == "JC+G8"


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (candidate_models("LG,WAG"), "only to DNA"),
        (candidate_models("dna88", "counted"), "counted frequencies"),
        ([model for name, model in MODELS.items() if name != "TIM+I"], 'lack "TIM+I".'),
    ],
)
def test_unsuitable_candidates_are_explained(models, message):
    assert message in hlrt_obstacle(models)
    with pytest.raises(PhylosweepError, match="The hLRT"):
        hlrt([made_up_fit(model, 0) for model in models], Hierarchy())


def test_a_failed_fit_is_not_taken_for_a_bad_one():
    with pytest.raises(PhylosweepError, match='cannot test "F81"'):
        run({"F81": np.nan})


@pytest.mark.parametrize(
    ("hierarchy", "message"),
    [
        ({"alpha": 0}, "between 0 and 1"),
        ({"direction": "backwards"}, 'Did you mean "backward"'),
        ({"order": ("titv",)}, 'Did you mean "ti_tv"'),
        ({"order": ORDER[:-1]}, 'lacks "invariable"'),
        ({"order": (*ORDER, "gamma")}, 'repeats "gamma"'),
    ],
)
def test_bad_hierarchies_are_refused(hierarchy, message):
    with pytest.raises(PhylosweepError, match=message):
        Hierarchy(**hierarchy)


@given(st.just(0.0) | st.floats(1e-9, 3000), st.integers(1, 400))
def test_the_chi_square_tail_agrees_with_scipy(statistic, df):
    expected = special.chdtrc(df, statistic)
    assert chi_square_tail(statistic, df) == pytest.approx(expected, rel=1e-10, abs=1e-300)
