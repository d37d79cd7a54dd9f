"""Each view against a slow and obvious computation on the records that were written."""

import math
import re
from itertools import combinations
from statistics import fmean, pstdev

import pytest

from phylosweep_store import rows as light
from phylosweep_store.columns import DESCRIPTIONS, VIEW_COLUMNS, VIEW_ROWS
from phylosweep_store.console import run_query
from phylosweep_store.schema.views import VIEWS, comparison
from tests.store.generated import CRITERIA, rows, values

N_ANALYSES = 9  # With all four criteria; one more has BIC alone.


def tasks_behind(sweep, row):
    place = row["study"], row["condition"], row["analysis"]
    return [task for task in sweep.tasks if (task.study, task.condition, task.analysis) == place]


def task_behind(sweep, row):
    (task,) = (
        each
        for each in tasks_behind(sweep, row)
        if (each.result.task.dataset, each.result.task.replicate)
        == (row["dataset"], row["replicate"])
    )
    return task


def choices(sweep, row, *criteria):
    """The selections where all of these criteria chose. Checks the counts of the rest."""
    tasks = tasks_behind(sweep, row)
    scored = [[task.chosen[name] for name in criteria] for task in tasks if not task.failed]
    defined = [each for each in scored if all(x.selected_model for x in each)]
    assert row["true_model"] == tasks[0].result.dataset.true_model
    assert row["n_failed"] == len(tasks) - len(scored) == 1
    assert row["n_undefined"] == len(scored) - len(defined)
    assert row["n_unconverged"] == sum(not all(x.converged for x in each) for each in defined)
    return defined


def mean_and_error(sample):
    if not sample:
        return None, None
    return pytest.approx((fmean(sample), pstdev(map(float, sample)) / math.sqrt(len(sample))))


def test_the_dictionary_matches_the_views(sweep):
    found = {
        view: run_query(sweep.store.location, f"SELECT * FROM {view} LIMIT 0") for view in VIEWS
    }
    assert {view: each.columns for view, each in found.items()} == VIEW_COLUMNS
    assert set(VIEW_ROWS) == set(VIEWS)
    assert set(DESCRIPTIONS) == {name for names in VIEW_COLUMNS.values() for name in names}


def test_rows_from_records_equal_rows_from_the_store(sweep):
    task = sweep.tasks[0]
    dataset, fit_set = task.result.dataset, task.result.fit_set
    where = f"WHERE study = 'simulated' AND condition = '{task.condition}' AND replicate = 1"
    fits = rows(sweep.store, f"SELECT * FROM model_fits {where}")
    known = {name: fits[0][name] for name in VIEW_COLUMNS["model_fits"][:5]}
    assert fits == light.model_fits("simulated", dataset, fit_set, **known)
    assert min(row["bic_delta"] for row in fits) == 0
    assert fits[-1]["aicc"] is fits[-1]["aicc_delta"] is None
    selections = rows(sweep.store, f"SELECT * FROM model_selections {where} ORDER BY criterion")
    chosen = dict(sorted(task.chosen.items()))
    assert selections == light.model_selections("simulated", dataset, chosen, **known)


def test_accuracy_and_precision(sweep):
    found = rows(sweep.store, "SELECT * FROM criterion_accuracy")
    assert len(found) == N_ANALYSES * 4 + 1
    assert any(row["n_undefined"] for row in found)
    for row in found:
        made = [x for (x,) in choices(sweep, row, row["criterion"])]
        assert row["n"] == len(made)
        assert row["distinct_models"] == len({x.selected_model for x in made})
        hits = [x.selected_model == row["true_model"] for x in made if row["true_model"]]
        assert (row["accuracy"], row["mcse"]) == mean_and_error(hits)


def test_agreement(sweep):
    found = rows(sweep.store, "SELECT * FROM criterion_agreement")
    pairs = [(row["criterion_a"], row["criterion_b"]) for row in found]
    assert sorted(pairs) == sorted([*combinations(sorted(CRITERIA), 2)] * N_ANALYSES)
    for row, pair in zip(found, pairs, strict=True):
        same = [a.selected_model == b.selected_model for a, b in choices(sweep, row, *pair)]
        assert row["n"] == len(same)
        assert (row["agreement"], row["mcse"]) == mean_and_error(same)
        assert row["dissimilarity"] == pytest.approx(1 - fmean(same))


def test_paired_differences(sweep):
    found = rows(sweep.store, "SELECT * FROM criterion_differences")
    assert len(found) == N_ANALYSES * 6
    for row in found:
        made = choices(sweep, row, row["criterion_a"], row["criterion_b"])
        differences = [a.correct - b.correct for a, b in made if row["true_model"]]
        assert row["n"] == len(differences)
        assert (row["difference"], row["mcse"]) == mean_and_error(differences)


def test_concordance(sweep):
    found = rows(sweep.store, "SELECT * FROM criterion_concordance")
    assert len(found) == N_ANALYSES * 4 + 1
    for row in found:
        tasks = [task for task in tasks_behind(sweep, row) if not task.failed]
        named = [{x.selected_model for x in task.chosen.values()} for task in tasks]
        hits = [len(models - {None}) == row["n_models"] for models in named]
        assert (row["n"], row["n_datasets"], row["n_failed"]) == (len(hits), sum(hits), 1)
        assert row["n_partial"] == sum(None in models for models in named)
        assert (row["share"], row["mcse"]) == mean_and_error(hits)


def test_selection_errors(sweep):
    found = rows(sweep.store, "SELECT * FROM selection_errors")
    assert len(found) == N_ANALYSES * 4 + 1
    for row in found:
        verdicts = [x.verdict for (x,) in choices(sweep, row, row["criterion"]) if x.verdict]
        for name in ("correct", "too_simple", "too_rich", "not_nested"):
            expected = mean_and_error([verdict == name for verdict in verdicts])
            assert (row[f"share_{name}"], row[f"mcse_{name}"]) == expected


@pytest.mark.parametrize(
    ("view", "category"),
    [("rate_category_bias", "rate_category"), ("parameter_count_bias", "n_model_parameters")],
)
def test_bias(sweep, view, category):
    found = rows(sweep.store, f"SELECT * FROM {view}")
    total = values(sweep.store, "SELECT count(selected_model) FROM model_selections")
    assert total == [(sum(row["n_selected"] for row in found),)]
    for row in found:
        made = [x for (x,) in choices(sweep, row, row["criterion"])]
        hits = [getattr(x, category) == row[category] for x in made]
        recovered = [hit for hit, x in zip(hits, made, strict=True) if x.correct]
        assert (row["n"], row["n_selected"]) == (len(hits), sum(hits))
        assert (row["n_correct"], row["n_recovered"]) == (len(recovered), sum(recovered))
        assert (row["share"], row["mcse"]) == mean_and_error(hits)
        assert (row["recovered_share"], row["recovered_mcse"]) == mean_and_error(recovered)


def test_parameter_errors_cover_what_each_model_estimates(sweep):
    frequencies, shape = "freq_a freq_c freq_g freq_t", "shape inverse_shape"
    free = {
        "JC": "",
        "K80+I": "rate_ag rate_ct p_inv",
        "F81": frequencies,
        "HKY+G4": f"rate_ag rate_ct {frequencies} {shape}",
        "GTR+I+G4": f"rate_ac rate_ag rate_at rate_cg rate_ct {frequencies} p_inv {shape}",
    }
    expected = {
        (task.condition, task.result.task.replicate, fit.model, name): (
            getattr(task.result.dataset.truth, name),
            getattr(fit.estimates, name),
        )
        for task in sweep.tasks
        if task.study == "simulated" and not task.failed
        for fit in task.result.fit_set.fits
        for name in [*free[fit.model].split(), "tree_length"]
    }
    query = """SELECT condition, replicate, model, parameter, truth, estimate, error
        FROM parameter_errors WHERE study IN ('simulated', 'real')"""
    found = values(sweep.store, query)
    assert len(found) == len(expected)
    assert {row[:4]: row[4:6] for row in found} == expected
    assert all(row[6] == row[5] - row[4] for row in found if row[3] != "shape")
    infinite = {row[:3] for row in found if row[3] == "shape" and row[5] is None}
    assert infinite
    assert infinite == {row[:3] for row in found if row[3] == "inverse_shape" and row[5] == 0}


def test_heuristic_is_compared_only_with_its_twin(sweep):
    found = rows(sweep.store, "SELECT * FROM heuristic_comparison")
    assert [row["status"] for row in found].count("failed") == 1
    assert len(found) == 20
    for row in (row for row in found if row["status"] == "selected"):
        quick, full = task_behind(sweep, row), task_behind(sweep, row | {"analysis": "exhaustive"})
        ours, best = quick.chosen["bic"], full.chosen["bic"]
        assert row["same_model"] == (ours.selected_model == best.selected_model)
        assert row["loss_per_taxon_per_site"] == pytest.approx((ours.score - best.score) / 400)
        assert (row["heuristic_fits"], row["exhaustive_fits"]) == (3, 5)
        assert row["heuristic_cpu_seconds"] == quick.result.fit_set.cpu_seconds
        assert row["exhaustive_cpu_seconds"] == full.result.fit_set.cpu_seconds


def test_steps_and_failures(sweep):
    steps = rows(sweep.store, "SELECT * FROM hlrt_steps WHERE study = 'real'")
    assert sorted(row["step"] for row in steps) == [1] * 8 + [2] * 8
    for row in steps:
        step = task_behind(sweep, row).chosen[row["criterion"]].steps[row["step"] - 1]
        assert vars(step).items() <= (row | {"statistic": row["lr_statistic"]}).items()
    failures = values(sweep.store, "SELECT dataset, reason FROM task_failures WHERE study = 'real'")
    assert failures == [("gene3", "ragged")]


@pytest.mark.parametrize("view", VIEWS)
def test_sqlite_carries_a_filter_on_the_study_to_the_tables(file_store, view):
    plan = rows(file_store, f"EXPLAIN QUERY PLAN SELECT * FROM {view} WHERE study = 'real'")
    steps = "\n".join(row["detail"] for row in plan)
    if view not in ("criterion_concordance", "criterion_preferences"):  # They group twice.
        assert re.search(r"SEARCH s USING .*\(name=\?\)", steps)
        assert not re.search(r"SCAN (s|c|a|d|f|fs|k\w?|x\w?)\b", steps)
    of_fits = (
        "model_fits",
        "model_scores",
        "model_averages",
        "fit_components",
        "parameter_errors",
        *comparison.VIEWS,
    )
    assert view in of_fits or not re.search(r"\b(f|fits)\b", steps)
