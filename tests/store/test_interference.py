"""What another command, or another build, does to results that a run is building on."""

from dataclasses import replace
from pathlib import Path

import pytest

import phylosweep
from phylosweep_core.errors import PhylosweepError
from phylosweep_store import writes
from phylosweep_store.copying import copy_store
from phylosweep_store.database import open_writer
from phylosweep_store.deleting import delete_study
from phylosweep_store.runs import finish_run, start_run
from phylosweep_store.schema.revisions import VERSION_TABLE
from phylosweep_store.studies import register_study
from phylosweep_store.writes import write_tasks
from tests.store.generated import CRITERIA, analysis, condition, result, run, study, values
from tests.store.test_postgres import TINY
from tests.sweep.conftest import tasks_in_this_process
from tests.sweep.samples import write_alignment

__all__ = ["tasks_in_this_process"]

FIRST, SECOND = analysis("first", "first", 2), analysis("second", "second", 2)
SIMULATOR = """
def make(taxa, rng):
    return {name: "".join(rng.choice(list("ACGT"), 40)) for name in taxa}
"""


@pytest.mark.parametrize("models", ["JC,K80,F81", "JC,K80"], ids=["same", "subset"])
@pytest.mark.parametrize(
    "data",
    [
        'files = "a.fasta"',
        'simulator = "mine.py:make"\ntree = "yule"\ntaxa = 5\nheight = 1\nsites = 40',
    ],
    ids=["file", "simulator"],
)
def test_fits_that_are_deleted_while_they_are_rescored_come_back_whole(
    store, folder, monkeypatch, data, models
):
    def sweep(name, models):
        text = f'name = "{name}"\n[data]\n{data}\n[analyses.select]\nmodels = "{models}"'
        Path("study.toml").write_text(text)
        return phylosweep.run("study.toml", db=store.location, workers=1)

    def deleting_first(*arguments):
        assert delete_study(store, "first").n_fit_sets == 1
        return write(*arguments)

    write = writes._write
    write_alignment("a.fasta")
    Path("mine.py").write_text(SIMULATOR)
    sweep("first", "JC,K80,F81")
    monkeypatch.setattr(writes, "_write", deleting_first)
    assert sweep("second", models).n_rescored == 1
    [(dataset_id,)] = values(store, "SELECT dataset_id FROM study_datasets")
    assert phylosweep.replay(dataset_id, db=store.location).matches


def test_a_sweep_whose_study_was_deleted_leaves_the_next_one_alone(store):
    def start():
        registration = run(store, study(condition(FIRST)))
        run_id = start_run(store, registration.study_id, definition="", workers=1)
        [(dataset_id,)] = values(store, "SELECT max(dataset_id) FROM study_datasets")
        return registration.study_id, run_id, dataset_id

    study_id, run_id, dataset_id = start()
    delete_study(store, "study")
    assert start()[2] != dataset_id
    finish_run(store, run_id, 9.0)
    with pytest.raises(PhylosweepError, match="deleted this study"):
        start_run(store, study_id, definition="", workers=1)
    assert values(store, "SELECT ended_at, cpu_seconds FROM runs") == [(None, 0)]


def batches(store):
    """Of the two analyses. The second was given other data as its first replicate."""
    ids = register_study(store, study(condition(FIRST, SECOND))).analysis_ids
    first, second = ([result(ids["", x.name], x, n) for n in (1, 2)] for x in (FIRST, SECOND))
    second[0] = replace(second[0], dataset=replace(second[0].dataset, checksum="other"))
    return first, second


@pytest.mark.parametrize("is_one_batch", [True, False])
def test_results_are_never_linked_to_other_data_than_their_own(store, is_one_batch):
    first, second = batches(store)
    for batch in [first + second] if is_one_batch else [first, second]:
        stored = write_tasks(store, batch)
    [(*place, reason)] = values(store, "SELECT analysis, replicate, reason FROM task_failures")
    assert place == ["second", 1] and "other data" in reason and reason == stored[-2].reason
    assert values(store, "SELECT count(*) FROM fit_sets") == [(3,)]


def test_nor_are_they_by_a_copy(store, file_store):
    write_tasks(store, batches(store)[0])
    write_tasks(file_store, batches(file_store)[1])
    with pytest.raises(PhylosweepError, match="other data"):
        copy_store(file_store, store)
    assert values(store, "SELECT DISTINCT analysis FROM study_datasets") == [("first",)]


@pytest.mark.parametrize("is_copied", [True, False])
def test_nor_is_a_new_criterion_linked_to_fits_of_other_data(store, file_store, is_copied):
    def write(into, criterion, checksum):
        its = analysis("first", "first", 1, {criterion: CRITERIA[criterion]})
        [its_id] = register_study(into, study(condition(its), name=criterion)).analysis_ids.values()
        made = result(its_id, its, 1)
        write_tasks(into, [replace(made, dataset=replace(made.dataset, checksum=checksum))])

    write(store, "aic", "one")
    write(file_store if is_copied else store, "bic", "another")
    if is_copied:
        with pytest.raises(PhylosweepError, match="other data"):
            copy_store(file_store, store)
    assert values(store, "SELECT DISTINCT criterion FROM model_selections") == [("aic",)]


def test_a_run_counts_refused_results_as_failures(new_store, folder):
    db, study_file = new_store(), Path("study.toml")
    study_file.write_text(TINY)
    phylosweep.run(study_file, db=db, workers=1)
    with open_writer(db) as writer, writer.writing() as connection:
        connection.exec_driver_sql("UPDATE datasets SET checksum = 'other'")
    study_file.write_text(TINY + 'analyses.fit = { model = "F81", tree = "nj" }')
    summary = phylosweep.run(study_file, db=db, workers=1)
    assert (summary.n_computed, summary.n_failed) == (0, 3)


def test_a_writer_stops_once_a_later_release_has_upgraded_its_store(new_store):
    with open_writer(new_store()) as writer:
        first, _ = batches(writer)
        with writer.writing() as connection:
            connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
        with pytest.raises(PhylosweepError, match="newer"):
            write_tasks(writer, first)
