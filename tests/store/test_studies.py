import pytest

from phylosweep_core.errors import PhylosweepError
from phylosweep_store.plans import Archived
from phylosweep_store.records import TaskFailure
from phylosweep_store.studies import register_study
from phylosweep_store.writes import write_tasks
from tests.store.generated import CRITERIA, analysis, condition, results, run, study, values


def progress(store):
    query = "SELECT study, condition, done, failed, pending FROM study_progress ORDER BY 1, 2"
    return values(store, query)


def files(criteria=CRITERIA, level="a", **checksums):
    planned = analysis(level, n_tasks=len(checksums), files=checksums, criteria=criteria)
    return study(condition(planned, x=level))


def names(store):
    return values(store, "SELECT DISTINCT study, dataset FROM model_selections ORDER BY 1, 2")


def test_growing_or_shrinking_the_replicates_archives_nothing(store):
    run(store, study(condition(analysis(), x="a")))
    grown = study(condition(analysis(n_tasks=5), x="a"), condition(analysis("b"), x="b"))
    assert register_study(store, grown).archive is None
    assert progress(store) == [("study", "x=a", 2, 0, 3), ("study", "x=b", 0, 0, 2)]
    assert run(store, study(condition(analysis(n_tasks=1), x="a"))).archive is None
    assert progress(store) == [("study", "x=a", 2, 0, 0)]
    assert values(store, "SELECT level FROM condition_factors") == [("a",)]


def test_changed_and_dropped_analyses_move_to_numbered_archives(store):
    kept = condition(analysis("kept"), x="kept")
    old = [condition(analysis(level), x=level) for level in ("changed", "dropped")]
    run(store, study(kept, *old, definition="first"))
    choices = (
        "SELECT condition, factors, replicate, criterion, selected_model FROM model_selections"
    )
    before = values(store, f"{choices} WHERE condition <> 'x=kept'")

    registration = run(store, study(kept, condition(analysis("new"), x="changed")))
    assert registration.archive == "study@1"
    assert registration.archived == (
        Archived("x=changed", "select", "its settings changed", ("simulated",), 2),
        Archived("x=dropped", "select", "the study no longer has it", ("simulated",), 2),
    )
    assert sorted(values(store, f"{choices} WHERE study = 'study@1'"), key=str) == sorted(
        before, key=str
    )
    assert values(store, "SELECT definition FROM studies WHERE archived") == [("first",)]

    assert register_study(store, study(kept)).archive == "study@2"
    assert progress(store) == [
        ("study", "x=kept", 2, 0, 0),
        ("study@1", "x=changed", 2, 0, 0),
        ("study@1", "x=dropped", 2, 0, 0),
        ("study@2", "x=changed", 2, 0, 0),
    ]
    with pytest.raises(PhylosweepError, match="archive"):
        register_study(store, study(kept, name="study@1"))


def test_only_changed_and_removed_files_move(store):
    run(store, files(same="1", edited="2", removed="3"))
    registration = register_study(store, files(same="1", edited="4", added="5"))
    assert registration.archived[0].datasets == ("edited", "removed")
    assert names(store) == [("study", "same"), ("study@1", "edited"), ("study@1", "removed")]
    assert progress(store) == [("study", "x=a", 1, 0, 2), ("study@1", "x=a", 2, 0, 0)]


@pytest.mark.parametrize("changed", [files(gene="mended"), files(level="b", gene="broken")])
def test_stale_failures_are_deleted_without_an_archive(store, changed):
    plan = files(gene="broken")
    ((_, _, result),) = results(plan, register_study(store, plan))
    write_tasks(store, [TaskFailure(result.task, "ragged")])
    assert register_study(store, changed).archive is None
    assert not values(store, "SELECT * FROM task_failures")


def test_accumulating_keeps_what_a_call_does_not_mention(store):
    run(store, files(one="1", two="2"), accumulate=True)
    run(store, files({"mine": "my-key"}, three="3"), accumulate=True)
    assert register_study(store, files(two="2", four="4"), accumulate=True).archive is None
    assert progress(store) == [("study", "x=a", 3, 0, 1)]
    assert values(store, "SELECT count(DISTINCT criterion) FROM model_selections") == [(5,)]

    assert run(store, files(level="b", one="edited"), accumulate=True).archive == "study@1"
    assert [row[:3] for row in progress(store)] == [
        ("study", "x=a", 2),
        ("study", "x=b", 1),
        ("study@1", "x=a", 1),
    ]


def test_a_criterion_with_new_settings_is_not_pooled_with_the_old(store):
    run(store, study(condition(analysis(criteria={"hlrt": "alpha=0.01"}))))
    run(store, study(condition(analysis(n_tasks=1, criteria={"hlrt": "alpha=0.05"}))))
    assert values(store, "SELECT n FROM criterion_accuracy") == [(1,)]
    assert progress(store) == [("study", "", 1, 0, 1)]
