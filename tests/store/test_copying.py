import tracemalloc
from collections import Counter
from dataclasses import replace

import pytest
import sqlalchemy as sa

import phylosweep
from phylosweep_core.errors import PhylosweepError
from phylosweep_store.columns import VIEW_COLUMNS
from phylosweep_store.copying import copy_store, results
from phylosweep_store.database import open_reader, open_writer
from phylosweep_store.deleting import Deleted, delete_study
from phylosweep_store.reads import done_tasks, stored_fits
from phylosweep_store.records import InputRecord, TaskFailure
from phylosweep_store.runs import finish_run, start_run
from phylosweep_store.schema.tables import metadata
from phylosweep_store.studies import register_study
from phylosweep_store.writes import write_tasks
from tests.store import kept
from tests.store.generated import analysis, condition, result, run, study, values

FILE = InputRecord.of(b">a\nACGT\n")
PLAN = analysis(n_tasks=4)
PROGRESS = (
    "SELECT study, sum(planned), sum(done), sum(failed) FROM study_progress GROUP BY 1 ORDER BY 1"
)


def select(store, query):
    with store.reading() as connection:
        return connection.exec_driver_sql(query).all()


def sizes(store):
    return {name: select(store, f"SELECT count(*) FROM {name}")[0][0] for name in metadata.tables}


def contents(store):
    return {
        x: sorted(map(str, map(tuple, select(store, f"SELECT * FROM {x}"))))
        for x in metadata.tables
    }


def views(store):
    """Without row ids, and the last digits of sums, which depend on the order of the rows."""
    found = {}
    for view, columns in VIEW_COLUMNS.items():
        names = ", ".join(f'"{name}"' for name in columns if not name.endswith("_id"))
        found[view] = Counter(
            tuple(round(x, 6) if isinstance(x, float) else x for x in row)
            for row in select(store, f"SELECT {names} FROM {view}")
        )
    return found


def shard(store, replicates, plan=PLAN, failing=(), name="study"):
    """Run some of a study's tasks as a sweep would, and give the id of its analysis."""
    registration = register_study(store, study(condition(plan), name=name))
    (analysis_id,) = registration.analysis_ids.values()
    run_id = start_run(store, registration.study_id, definition=plan.key, workers=1)
    outcomes = [result(analysis_id, plan, each) for each in replicates]
    outcomes = [replace(x, dataset=replace(x.dataset, input=FILE)) for x in outcomes]
    outcomes += [TaskFailure(result(analysis_id, plan, each).task, "ragged") for each in failing]
    write_tasks(store, outcomes, run_id)
    finish_run(store, run_id, 1.5)
    return analysis_id


def fill(store, folder):
    """Something in every table and view, and two archives with equal settings."""
    for key in ("old", "new", "old", "new"):
        shard(store, [1, 2], analysis(key, n_tasks=4), failing=[3])
    sms = analysis("sms", "sms", 3, settings={"models": "five", "heuristic": "sms"})
    both = condition(analysis("all", "exhaustive", 3), sms, zebra="1", ox="é")
    run(store, study(both, name="searches"))
    phylosweep.copy(kept.unpacked(kept.RELEASES[-1], folder), store.location)


@pytest.fixture
def files(tmp_path, empty_file):
    """Makes further stores, which are files."""
    opened = []

    def make():
        path = tmp_path / f"{len(opened)}.db"
        path.write_bytes(empty_file.read_bytes())
        opened.append(open_writer(path))
        return opened[-1]

    yield make
    for each in opened:
        each.close()


def test_a_round_trip_keeps_everything_and_deleting_leaves_nothing(store, files, tmp_path):
    first, back = files(), files()
    fill(first, tmp_path)
    assert all(sizes(first).values()) and all((expected := views(first)).values())
    copied = copy_store(first, store)
    assert copied.n_new == copied.n_tasks == sizes(first)["tasks"]
    assert copy_store(store, back).studies == {name: name for name in copied.studies}
    assert sizes(first) == sizes(store) == sizes(back)
    assert views(back) == expected
    keys = [key for (key,) in select(first, "SELECT key FROM fit_sets")]
    assert stored_fits(back, keys) == stored_fits(first, keys)
    provenance = """
        SELECT f.key, s.name, r.definition, versions, host, started_at, ended_at, r.cpu_seconds
        FROM fit_sets f JOIN runs r ON r.id = f.run_id JOIN studies s ON s.id = r.study_id
        ORDER BY 1
    """
    assert select(back, provenance) == select(first, provenance) != []

    before = contents(store)
    assert copy_store(back, store).n_new == 0
    assert contents(store) == before
    for name in copied.studies:
        delete_study(store, name)
    assert not any(sizes(store).values())


def test_a_table_that_is_added_later_cannot_be_left_out(file_store, files):
    added = sa.Table("added", metadata, sa.Column("id", sa.Integer, primary_key=True))
    try:
        with pytest.raises(NotImplementedError, match="added"):
            copy_store(files(), file_store)
    finally:
        metadata.remove(added)


@pytest.mark.parametrize("order", [1, -1])
def test_shards_add_up_and_a_success_beats_a_failure(store, files, order):
    one, other = files(), files()
    shard(one, [1, 2], failing=[3, 4])
    shard(other, [3], failing=[2, 4])
    phylosweep.copy([one.location, other.location][::order], store.location)
    assert values(store, PROGRESS) == [("study", 4, 3, 1)]
    assert values(store, "SELECT count(*), sum(cpu_seconds) FROM runs") == [(2, 3)]
    analysis_id = shard(store, [])
    [done] = done_tasks(store, {analysis_id: PLAN.criteria_hash}).values()
    assert {n for _, n in done} == {1, 2, 3}


@pytest.mark.parametrize(
    "theirs",
    [
        study(condition(analysis("other"))),
        study(condition(analysis(criteria={"aic": "other"}))),
        study(condition(analysis(), sites="9")),
    ],
    ids=["settings", "criterion", "factor"],
)
def test_a_namesake_with_other_settings_stays_apart(store, files, theirs, caplog):
    source = files()
    run(source, theirs)
    shard(store, [1])
    before = views(store)
    for _ in range(2):
        (copied,) = phylosweep.copy(source.location, store.location)
        assert copied.studies == {"study": "study@1"}
    assert '"study" was copied as "study@1"' in caplog.text
    assert values(store, PROGRESS) == [("study", 4, 1, 0), ("study@1", 2, 2, 0)]
    delete_study(store, "study@1")
    assert views(store) == before


def test_copying_to_and_fro_comes_to_rest(files):
    one, other = files(), files()
    shard(one, [1])
    shard(other, [1], analysis("other"))
    new = [copy_store(a, b).n_new for _ in range(4) for a, b in ((one, other), (other, one))]
    assert new[0] and not any(new[4:])


def test_files_of_one_name_are_merged_only_if_they_are_the_same(store, files):
    def loci(**checksums):
        source = files()
        run(source, study(condition(analysis(n_tasks=len(checksums), files=checksums))))
        return copy_store(source, store).studies["study"]

    assert [loci(a="1", b="1"), loci(b="1", c="1"), loci(c="2")] == ["study", "study", "study@1"]
    assert values(store, PROGRESS) == [("study", 3, 3, 0), ("study@1", 1, 1, 0)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_study_that_has_grown_is_merged(store, files, order):
    few, more = (
        analysis(n_tasks=n, criteria={c: c for c in names}) for n, names in ((3, "a"), (2, "ba"))
    )
    small, large = files(), files()
    run(small, study(condition(few, sites="2")))
    run(large, study(condition(more, sites="1"), condition(more, sites="2")))
    phylosweep.copy([small.location, large.location][::order], store.location)
    assert values(store, PROGRESS) == [("study", 5, 4, 0)]
    query = "SELECT position, level FROM condition_factors ORDER BY 1"
    assert values(store, query) == [(1, "1"), (2, "2")]
    query = "SELECT criterion, count(*) FROM model_selections GROUP BY 1 ORDER BY 1"
    assert values(store, query) == [("a", 5), ("b", 4)]


def test_accumulating_studies_are_joined(store, files):
    for name in "ab":
        source = files()
        plan = analysis(name, n_tasks=1, files={name: name})
        run(source, study(condition(plan, models=name)), accumulate=True)
        copy_store(source, store)
    assert values(store, PROGRESS) == [("study", 2, 2, 0)]
    assert values(store, "SELECT count(DISTINCT position) FROM conditions") == [(2,)]


def test_a_run_that_has_gone_on_is_brought_up_to_date(store, files):
    source, stale = files(), files()
    shard(source, [1])
    copy_store(source, stale)
    finish_run(source, 1, 9.0)
    for each in (stale, source, stale):
        copy_store(each, store)
    assert values(store, "SELECT cpu_seconds FROM runs") == [(9.0,)]


def test_a_copy_that_was_cut_short_is_completed(store, files, monkeypatch):
    source = files()
    shard(source, [1, 2, 3])
    with monkeypatch.context() as patch:
        patch.setattr(results, "append", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            copy_store(source, store)
    assert sizes(store)["datasets"] == 3 and sizes(store)["fit_sets"] == 0
    copy_store(source, store)
    assert sizes(store) == sizes(source)


def test_memory_does_not_grow_with_the_store(files):
    def peak(n_tasks):
        source, target = files(), files()
        task = result(shard(source, []), PLAN).task
        write_tasks(
            source, [TaskFailure(replace(task, replicate=n), "x" * 999) for n in range(n_tasks)]
        )
        tracemalloc.start()
        copy_store(source, target)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(6000) < 1.5 * peak(1500)


def test_a_bad_source_changes_nothing(file_store, tmp_path):
    target = tmp_path / "target.db"
    with pytest.raises(PhylosweepError, match="no store"):
        phylosweep.copy([file_store.location, tmp_path / "absent.db"], target)
    with pytest.raises(PhylosweepError, match="no store"):
        phylosweep.delete("study", db=target)
    with pytest.raises(PhylosweepError, match="both a source and the target"):
        phylosweep.copy(file_store.location, file_store.location)
    assert not target.exists()


def test_deleting_keeps_what_another_study_uses(store, files):
    shard(store, [1, 2, 3], name="first")
    shard(store, [1, 2], name="second")
    assert phylosweep.delete("first", db=store.location) == Deleted("first", 3, 1)
    alone = files()
    shard(alone, [1, 2], name="second")
    assert sizes(store) == sizes(alone) | {"runs": 2}
    query = "SELECT count(*) FROM study_datasets JOIN runs ON runs.id = run_id"
    assert values(store, query) == [(2,)]
    with pytest.raises(PhylosweepError, match='Did you mean "second"'):
        delete_study(store, "secnd")


def test_the_command_deletes_only_after_confirmation(file_store, command, monkeypatch):
    shard(file_store, [1])
    line = f"delete study --db {file_store.location}"
    assert 'Add --yes to delete "study", with 1 finished' in command(line).err
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    for answer, status, n_left in (("", 1, 1), ("y", 0, 0)):
        monkeypatch.setattr("builtins.input", lambda *_, answer=answer: answer)
        monkeypatch.setattr("sys.stdin.readline", lambda answer=answer: answer + "\n")
        assert command(line).status == status
        assert sizes(open_reader(file_store.location))["studies"] == n_left
