import math
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from phylosweep_core.errors import PhylosweepError
from phylosweep_core.fitting.fit import Fit
from phylosweep_core.models.strings import parse_model
from phylosweep_store.reads import done_tasks, stored_fit_keys, stored_fits
from phylosweep_store.records import FitRecord, InputRecord, TaskFailure
from phylosweep_store.runs import finish_run, start_run
from phylosweep_store.schema.tables import metadata
from phylosweep_store.studies import register_study
from phylosweep_store.writes import write_tasks
from tests.store.generated import (
    MODELS,
    TREE,
    analysis,
    condition,
    fit,
    result,
    rows,
    study,
    values,
)

PLAN = analysis()


def register(store, plan=PLAN, name="study"):
    return register_study(store, study(condition(plan), name=name)).analysis_ids["", "select"]


def contents(store):
    return {table: set(values(store, f"SELECT * FROM {table}")) for table in metadata.tables}


def progress(store):
    return values(store, "SELECT done, failed, pending FROM study_progress")


def test_fits_come_back_as_they_were_written(store):
    written = pickle.loads(pickle.dumps(result(register(store), PLAN)))
    write_tasks(store, [written])
    keys = [*map(str, range(1200)), written.fit_key]
    (found,) = stored_fits(store, keys).values()
    assert (found.dataset, found.fit_set) == (written.dataset, written.fit_set)
    assert stored_fit_keys(store, keys) == {written.fit_key}
    [done] = done_tasks(store, {written.task.analysis_id: PLAN.criteria_hash}).values()
    assert done == {("simulated", 1)}


@pytest.mark.parametrize("model", MODELS.values(), ids=str)
def test_a_record_gives_its_fit_back(model):
    original = fit(model, np.random.default_rng(1))
    again = FitRecord.of(original, {}).to_fit(model, TREE)
    for name, value in vars(original.parameters).items():
        assert getattr(again.parameters, name) == pytest.approx(value)
    assert again.log_likelihood == original.log_likelihood
    assert (again.tree.branch_lengths == original.tree.branch_lengths.astype("f4")).all()


def test_a_protein_fit_has_no_dna_estimates():
    model = parse_model("LG+F+G4")
    true = parse_model("LG+G4{0.5}").parameters()
    record = FitRecord.of(Fit(model, true, TREE, -math.inf, 25, False), {})
    assert record.estimated == ("shape", "inverse_shape", "tree_length")
    assert record.estimates.rate_ac is record.estimates.freq_a is record.log_likelihood is None
    assert record.to_fit(model, TREE).parameters.frequencies.shape == (20,)


def test_numpy_scalars_are_stored_as_numbers(file_store):
    write_tasks(file_store, [result(register(file_store), PLAN)])
    query = (
        "SELECT DISTINCT typeof(n_sites), typeof(n_parameters), typeof(converged) FROM model_fits"
    )
    assert values(file_store, query) == [("integer",) * 3]


def test_writing_twice_changes_nothing(store):
    batch = [result(register(store), PLAN, replicate) for replicate in (1, 2, 1)]
    write_tasks(store, batch)
    before = contents(store)
    write_tasks(store, batch)
    write_tasks(store, [])
    assert contents(store) == before
    assert (len(before["fits"]), len(before["texts"])) == (10, 4)


def test_a_batch_lands_whole_or_not_at_all(store):
    good, bad = (result(register(store), PLAN, replicate) for replicate in (1, 2))
    before = contents(store)
    with pytest.raises(KeyError):
        write_tasks(store, [good, replace(bad, fit_key="not its fits' key")])
    assert contents(store) == before


def test_success_replaces_failure_and_not_the_reverse(store):
    success = result(register(store), PLAN)
    write_tasks(store, [TaskFailure(success.task, "first")])
    write_tasks(store, [TaskFailure(success.task, "bad \0 \udcff")])
    assert values(store, "SELECT reason FROM task_failures") == [(r"bad \0 \udcff",)]
    assert not any(done_tasks(store, {success.task.analysis_id: PLAN.criteria_hash}).values())
    write_tasks(store, [success])
    write_tasks(store, [TaskFailure(success.task, "late")])
    assert progress(store) == [(1, 0, 1)]


def test_a_new_criterion_is_scored_from_stored_fits(store):
    first = analysis(n_tasks=1, criteria={"aic": "aic-key"})
    second = replace(first, criteria={"aic": "aic-key", "mine": "new-key"})
    write_tasks(store, [result(register(store, first), first)])
    rescored = result(register(store, second), second)
    counts = "SELECT criterion, n, n_failed FROM criterion_accuracy ORDER BY 1"
    assert progress(store) == [(0, 0, 1)]

    write_tasks(store, [TaskFailure(rescored.task, "the criterion raised")])
    assert progress(store) == [(0, 1, 0)]
    assert values(store, counts) == [("aic", 1, 0), ("mine", 0, 1)]

    write_tasks(store, [rescored])
    assert progress(store) == [(1, 0, 0)]
    assert values(store, counts) == [("aic", 1, 0), ("mine", 1, 0)]


def test_studies_share_results_and_can_add_missing_trees(store):
    write_tasks(store, [result(register(store), PLAN)])
    second = result(register(store, name="second"), PLAN)
    fits = tuple(replace(each, tree="(new);", fitted_model=None) for each in second.fit_set.fits)
    write_tasks(store, [replace(second, fit_set=replace(second.fit_set, fits=fits))])
    assert values(store, "SELECT count(*) FROM fits") == [(5,)]
    query = "SELECT count(*), count(tree), count(fitted_model) FROM model_fits"
    assert values(store, query) == [(10, 10, 2)]


def test_an_input_file_is_stored_once(store):
    file = InputRecord.of(b">a\nACGT\n" * 100)
    batch = [result(register(store), PLAN, replicate) for replicate in (1, 2)]
    write_tasks(store, [replace(each, dataset=replace(each.dataset, input=file)) for each in batch])
    assert values(store, "SELECT count(*), max(length(compressed)) < 99 FROM inputs") == [(1, 1)]
    [found] = stored_fits(store, [batch[0].fit_key]).values()
    assert found.dataset.input.content == b">a\nACGT\n" * 100


def test_results_of_a_redefined_study_are_refused(store):
    late = result(register(store), PLAN)
    register(store, analysis("changed"))
    with pytest.raises(PhylosweepError, match="redefined"):
        write_tasks(store, [late])


def test_a_run_records_its_provenance(store):
    study_id = register_study(store, study(condition(PLAN))).study_id
    run_id = start_run(store, study_id, definition="text", workers=2)
    finish_run(store, run_id, np.float32(1.5))
    (run,) = rows(store, "SELECT *, versions ->> 'numpy' AS numpy FROM runs")
    assert (run["numpy"], run["cpu_seconds"], run["workers"]) == (np.__version__, 1.5, 2)
    assert run["started_at"] <= run["ended_at"]


def test_heavy_libraries_load_only_when_needed(empty_file):
    script = """
import sys
from phylosweep_store import columns, console, plans, records, rows
assert not {"sqlalchemy", "pandas"} & set(sys.modules)
from phylosweep_store import database, reads, runs, studies, writes
database.open_writer(sys.argv[1]).close()
assert not {"alembic", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, empty_file], check=True)
