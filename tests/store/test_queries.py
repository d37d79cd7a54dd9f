import math
from collections import defaultdict
from statistics import fmean, stdev, variance

import pytest

from phylosweep_core.errors import PhylosweepError
from phylosweep_store.database import open_writer
from phylosweep_store.queries import pooled, progress
from phylosweep_store.queries.scope import factor_levels
from phylosweep_store.studies import register_study
from tests.store import kept
from tests.store.generated import analysis, condition, run, study, values

POOLED = [
    pooled.accuracy,
    pooled.agreement,
    pooled.differences,
    pooled.verdicts,
    pooled.concordance,
]


def naive(tasks, measure):
    """Generating models are the strata, and a dataset counts once."""
    strata = defaultdict(lambda: defaultdict(list))
    for task in tasks:
        if not task.failed and (value := measure(task.chosen)) is not None:
            strata[task.factors["model"]][task.result.dataset.key].append(value)
    samples = [[fmean(each) for each in stratum.values()] for stratum in strata.values()]
    n = sum(map(len, samples))
    error = math.sqrt(sum(len(sample) * variance(sample) for sample in samples)) / n
    return pytest.approx((n, sum(map(sum, samples)) / n, error))


def paired(row, compare):
    def measure(chosen):
        a, b = chosen[row.criterion_a], chosen[row.criterion_b]
        return compare(a, b) if a.selected_model and b.selected_model else None

    return measure


def accuracy(row):
    return lambda chosen: chosen[row.criterion].correct


def agreement(row):
    return paired(row, lambda a, b: a.selected_model == b.selected_model)


def differences(row):
    return paired(row, lambda a, b: a.correct - b.correct)


def verdicts(row):
    return lambda chosen: (made := chosen[row.criterion].verdict) and made == row.verdict


def concordance(row):
    return lambda chosen: len({x.selected_model for x in chosen.values()} - {None}) == row.n_models


@pytest.mark.parametrize(
    ("measure", "column", "n_rows"),
    [
        (accuracy, "accuracy", 4),
        (agreement, "agreement", 6),
        (differences, "difference", 6),
        (verdicts, "share", 16),
        (concordance, "share", 4),
    ],
)
@pytest.mark.parametrize("by", [None, "model", "frequencies"])
def test_pooled_rates(sweep, measure, column, n_rows, by):
    kept = ["HKY+G4", "JC"]
    found = getattr(pooled, measure.__name__)(sweep.store, "simulated", {"model": kept}, by)
    assert len(found) == n_rows * (2 if by else 1)
    for row in found.itertuples():
        tasks = [t for t in sweep.tasks if t.study == "simulated" and t.factors["model"] in kept]
        tasks = [t for t in tasks if by is None or t.factors[by] == row.level]
        assert (row.n, getattr(row, column), row.mcse) == naive(tasks, measure(row))
        assert row.n_failed == sum(task.failed for task in tasks)


def test_analysing_the_same_data_twice_adds_no_information(store):
    run(store, study(*(condition(analysis(n_tasks=9), copy=copy) for copy in "ab")))
    columns = ["n", "accuracy", "mcse"]
    once = pooled.accuracy(store, "study", {"copy": "a"})
    assert pooled.accuracy(store, "study")[columns].equals(once[columns])


def test_one_replicate_of_each_condition_still_has_an_error(store):
    models = ["JC", "K80+I", "HKY+G4", "F81", "GTR+I+G4"]
    run(store, study(*(condition(analysis(n_tasks=1), model=model) for model in models)))
    hits = [
        hit
        for (hit,) in values(
            store, "SELECT correct FROM selections WHERE criterion_key = 'bic-key'"
        )
    ]
    found = pooled.accuracy(store, "study").set_index("criterion")
    assert 0 < found.mcse["bic"] == pytest.approx(stdev(hits) / math.sqrt(5))
    by_model = pooled.accuracy(store, "study", by="model")
    assert by_model.mcse.isna().all()
    assert list(by_model.level.unique()) == models


def test_real_data_have_agreement_but_no_accuracy(sweep):
    assert pooled.accuracy(sweep.store, "real").accuracy.isna().all()
    assert pooled.agreement(sweep.store, "real").n.max() == 8


@pytest.mark.parametrize("query", POOLED)
def test_a_study_that_has_not_run_gives_empty_frames(store, sweep, query):
    register_study(store, study(condition(analysis(), model="JC")))
    found = query(store, "study", by="model")
    assert found.empty
    assert list(found) == list(query(sweep.store, "simulated", by="model"))


def test_odd_names_stay_text(store):
    odd = "a.b' OR 1 --:x %é"
    run(store, study(*(condition(analysis(x), **{odd: x}) for x in (odd, "plain")), name=odd))
    assert set(pooled.accuracy(store, odd, {odd: odd}, by=odd).level) == {odd}


@pytest.mark.parametrize(
    ("arguments", "meant"),
    [
        (("simulate",), "simulated"),
        (("simulated", {"modle": "JC"}), "model"),
        (("simulated", {"model": "HKY+G"}), r"HKY\+G4"),
        (("simulated", None, "frequency"), "frequencies"),
    ],
)
def test_unknown_names_get_a_suggestion(sweep, arguments, meant):
    with pytest.raises(PhylosweepError, match=f'Did you mean "{meant}"'):
        pooled.accuracy(sweep.store, *arguments)


def test_progress_failures_and_factors(sweep, store):
    found = progress.studies(sweep.store)[["study", "conditions", "done", "failed", "pending"]]
    assert found.values.tolist() == [
        ["real", 1, 8, 1, 0],
        ["searches", 1, 57, 3, 0],
        ["simulated", 6, 66, 6, 0],
    ]
    assert progress.studies(store).empty
    assert progress.failures(sweep.store, "real").values.tolist() == [
        ["real", "ragged", 1, "gene3"]
    ]
    assert factor_levels(sweep.store, "simulated").values.tolist() == [
        ["model", "JC", 2],
        ["model", "K80+I", 2],
        ["model", "HKY+G4", 2],
        ["frequencies", "ml", 3],
        ["frequencies", "counted", 3],
    ]


@pytest.mark.parametrize(
    ("name", "table"), [("adequacy", "adequacy_tests"), ("disagreement", "disagreements")]
)
def test_an_unconverged_task_of_any_kind_is_counted(name, table, tmp_path):
    with open_writer(kept.unpacked(kept.RELEASES[-1], tmp_path)) as store:
        before = progress.task_counts(store, name)["unconverged"]
        with store.writing() as connection:
            connection.exec_driver_sql(f"UPDATE {table} SET converged = FALSE")
        assert (before, progress.task_counts(store, name)["unconverged"]) == (0, 1)
