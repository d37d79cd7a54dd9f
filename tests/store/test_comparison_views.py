"""The views of `fit` and `compare` analyses against obvious computations on the records."""

import math
from statistics import fmean, stdev

import pytest

from phylosweep_store import rows as light
from phylosweep_store.columns import VIEW_COLUMNS
from phylosweep_store.reads import stored_fits
from tests.store import compared
from tests.store.compared import FAMILIES, LABELS, in_scope
from tests.store.generated import condition, rows, study, values
from tests.store.test_views import mean_and_error, task_behind, tasks_behind

N_CONDITIONS, N_DONE = 6, 7


def mean_and_sample_error(sample):
    if not sample:
        return None, None
    return pytest.approx((fmean(sample), stdev(sample) / math.sqrt(len(sample))))


def fit_behind(task, row):
    named = row["model"], row["criterion"]
    (fit,) = (each for each in task.fits if (each.model, each.details.criterion) == named)
    return fit


def quality(task, label):
    """The rEKL excess, RF distance and branch score of a criterion's choice."""
    chosen = [x.details for x in task.fits if x.model == task.chosen[label].selected_model]
    if not chosen:
        return None, None, None
    rivals = [x.details.rekl for x in in_scope(task.fits, label.split(":")[1]) if x.details.rekl]
    (fit,) = chosen
    return fit.rekl and fit.rekl - min(rivals), fit.rf_distance, fit.branch_score


def deciding(comparison, row):
    """The label, and the tasks on which it chose. Checks the counts of the rest."""
    label = f"{row['criterion']}:{row['scope']}"
    done = [task for task in tasks_behind(comparison, row) if not task.failed]
    tasks = [task for task in done if task.chosen[label].selected_model]
    assert (row["n"], row["n_undefined"], row["n_failed"]) == (len(tasks), N_DONE - len(tasks), 1)
    assert row["n_unconverged"] == sum(not task.chosen[label].converged for task in tasks)
    return label, tasks


def test_fits_come_back_with_their_details(comparison):
    written = {x.result.fit_key: x.result.fit_set for x in comparison.tasks if not x.failed}
    found = stored_fits(comparison.store, written)
    assert {key: each.fit_set for key, each in found.items()} == written


@pytest.mark.parametrize("view", ["model_fits", "fit_components"])
@pytest.mark.parametrize("analysis", ["compare", "trees"])
def test_rows_from_records_equal_rows_from_the_store(comparison, view, analysis):
    where = "WHERE condition = 'edges=long,moved=5' AND replicate = 2 AND analysis = ?"
    found = rows(comparison.store, f"SELECT * FROM {view} {where}", analysis)
    known = {name: found[0][name] for name in VIEW_COLUMNS[view][:5]}
    result = task_behind(comparison, found[0]).result
    assert found == getattr(light, view)("long", result.dataset, result.fit_set, **known)
    assert all(row["family"] and row["n_short_edges"] is not None for row in found)


def test_preferences_stay_out_of_the_selection_views(comparison):
    for view in ("model_selections", "criterion_agreement", "criterion_concordance"):
        assert values(comparison.store, f"SELECT * FROM {view}") == []


def test_parameter_errors_are_by_component(comparison):
    expected = {}
    for task in (task for task in comparison.tasks if not task.failed):
        for fit in task.fits:
            for part in fit.details.components:
                place = task.condition, task.result.task.replicate, fit.model
                place += fit.details.criterion, part.name
                for name in part.estimated:
                    expected[*place, name] = vars(part.truth)[name], vars(part.estimates)[name]
                if fit.details.family == "mixture":
                    expected[*place, "weight"] = 0.5, part.weight
    query = """SELECT condition, replicate, model, criterion, component, parameter, truth, estimate
        FROM parameter_errors"""
    found = values(comparison.store, query)
    assert len(found) == len(expected)
    assert {row[:6]: row[6:] for row in found} == expected


def test_tree_accuracy(comparison):
    found = rows(comparison.store, "SELECT * FROM tree_accuracy")
    assert len(found) == N_CONDITIONS * N_DONE * (4 + 2)
    for row in found:
        fit = fit_behind(task_behind(comparison, row), row).details
        assert (row["rf_distance"], row["branch_score"]) == (fit.rf_distance, fit.branch_score)
        assert row["topology_recovered"] == (fit.rf_distance == 0)


def test_aic_bias(comparison):
    found = rows(comparison.store, "SELECT * FROM aic_bias")
    assert len(found) == N_CONDITIONS * 4
    assert any(row["n_undefined"] for row in found)
    for row in found:
        fits = [fit_behind(x, row) for x in tasks_behind(comparison, row) if not x.failed]
        fits = [fit for fit in fits if fit.details.rekl]
        assert (row["n"], row["n_undefined"], row["n_failed"]) == (len(fits), N_DONE - len(fits), 1)
        assert row["n_unconverged"] == sum(not fit.converged for fit in fits)
        assert row["n_flagged"] == sum(bool(fit.flags) for fit in fits)
        samples = {
            "mean_aic": [fit.scores["aic"].value for fit in fits],
            "mean_bic": [fit.scores["bic"].value for fit in fits],
            "rekl": [fit.details.rekl for fit in fits],
            "mean_short_edges": [fit.n_short_edges for fit in fits],
        }
        for name, sample in samples.items():
            assert row[name] == pytest.approx(fmean(sample))
        raw = [fit.details.rekl - fit.scores["aic"].value for fit in fits]
        luck = [fit.details.expected_true_deviance - fit.details.true_deviance for fit in fits]
        controlled = [a - b for a, b in zip(raw, luck, strict=True)]
        assert (row["raw_bias"], row["raw_mcse"]) == mean_and_sample_error(raw)
        assert (row["bias"], row["mcse"]) == mean_and_sample_error(controlled)


def test_model_preferences(comparison):
    found = rows(comparison.store, "SELECT * FROM model_preferences")
    assert len(found) == N_CONDITIONS * N_DONE * len(LABELS)
    for row in found:
        task, label = task_behind(comparison, row), f"{row['criterion']}:{row['scope']}"
        chosen = task.chosen[label]
        assert (row["selected_model"], row["note"]) == (chosen.selected_model, chosen.note)
        assert (row["rekl_excess"], row["rf_distance"], row["branch_score"]) == quality(task, label)


def test_criterion_preferences_have_a_row_for_every_model_in_the_scope(comparison):
    found = rows(comparison.store, "SELECT * FROM criterion_preferences")
    assert len(found) == N_CONDITIONS * (4 + 2 + 2 + 4 + 2)
    assert any(row["share"] == 0 for row in found)
    for row in found:
        label, tasks = deciding(comparison, row)
        assert row["scope"] in ("all", FAMILIES[row["model"]])
        hits = [task.chosen[label].selected_model == row["model"] for task in tasks]
        assert (row["share"], row["mcse"]) == mean_and_error(hits)


def test_criterion_performance(comparison):
    found = rows(comparison.store, "SELECT * FROM criterion_performance")
    assert len(found) == N_CONDITIONS * len(LABELS)
    for row in found:
        label, tasks = deciding(comparison, row)
        made = [quality(task, label) for task in tasks]
        for name, expected in {
            "rekl_excess": mean_and_sample_error([x[0] for x in made if x[0] is not None]),
            "topology_recovery": mean_and_error([x[1] == 0 for x in made]),
            "branch_score": mean_and_sample_error([x[2] for x in made]),
        }.items():
            assert (row[name], row[f"{name}_mcse"]) == expected


def test_a_condition_that_only_failed_keeps_a_row(store):
    compared.run(store, study(condition(compared.compare(n_tasks=2))), failing=(1, 2))
    for view in ("aic_bias", "criterion_preferences"):
        assert values(store, f"SELECT DISTINCT model, n, n_failed FROM {view}") == [(None, 0, 2)]
