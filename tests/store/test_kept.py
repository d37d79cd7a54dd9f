"""Today's code on the stores that each release wrote."""

import json
from collections import Counter

import pytest

import phylosweep
from phylosweep.sweep.replaying import regenerated
from phylosweep_store.columns import VIEW_COLUMNS
from phylosweep_store.database import open_reader, open_writer
from phylosweep_store.deleting import delete_study
from phylosweep_store.plans import StudyPlan
from phylosweep_store.studies import register_study
from tests.store import kept
from tests.store.generated import values
from tests.store.test_copying import sizes
from tests.sweep.conftest import tasks_in_this_process

__all__ = ["tasks_in_this_process"]

SCHEMA = "SELECT name, sql FROM sqlite_master ORDER BY name"


@pytest.fixture(params=kept.RELEASES)
def release(request):
    return request.param


@pytest.fixture
def old(release, folder):
    with open_writer(kept.unpacked(release, folder)) as opened:
        yield opened


def require_recorded_rows(store, release, with_ids):
    """Sums may be taken in another order, and PostgreSQL orders the factors in its own way."""

    def in_order(rows, columns, names):
        picked = [[cell(name, row[columns.index(name)]) for name in names] for row in rows]
        return sorted(picked, key=lambda row: [(x is None, rounded(x)) for x in row])

    def rounded(value):
        return round(value, 5) if isinstance(value, float) else value

    def cell(name, value):
        return sorted(json.loads(value).items()) if name == "factors" else value

    for view, record in kept.recorded(release).items():
        columns = record["columns"]
        names = [name for name in columns if with_ids or not name.endswith("_id")]
        found = values(store, f"SELECT {', '.join(columns)} FROM {view}")
        assert len(found) == len(record["rows"]) > 0, view
        pairs = zip(*(in_order(x, columns, names) for x in (found, record["rows"])), strict=True)
        for row, expected in pairs:
            assert row == expected or row == pytest.approx(expected, abs=1e-7), view


def test_the_latest_has_something_in_every_table_and_view(tmp_path):
    assert kept.recorded(kept.RELEASES[-1]).keys() == VIEW_COLUMNS.keys()
    assert all(sizes(open_reader(kept.unpacked(kept.RELEASES[-1], tmp_path))).values())


def test_it_is_upgraded_to_the_schema_of_a_new_store(old, file_store):
    """So a change to a table or a view fails here until it has a revision."""
    assert values(old, SCHEMA) == values(file_store, SCHEMA)


def test_it_gives_the_recorded_rows(old, release):
    require_recorded_rows(open_reader(old.location), release, with_ids=True)


def test_a_copy_gives_them_on_either_database(old, release, store):
    phylosweep.copy(old.location, store.location)
    require_recorded_rows(store, release, with_ids=False)


def test_archives_keep_every_result_of_every_kind(old):
    def results(suffix):
        names = tuple(name + suffix for name in studies)
        return {
            view: Counter(values(old, f"SELECT {columns} FROM {view} WHERE study IN {names}"))
            for view, columns in of_results.items()
        }

    of_results = {
        view: ", ".join(columns[1:])
        for view, columns in VIEW_COLUMNS.items()
        if "dataset_id" in columns and "task" not in view
    }
    studies = [
        "adequacy",
        "comparing",
        "disagreement",
        "own-data",
        "select",
        "selecting",
        "support",
    ]
    before = results("")
    for name in studies:
        register_study(old, StudyPlan(name=name, conditions=()))
        assert delete_study(old, name).n_fit_sets == 0
    assert results("@1") == before


def test_its_datasets_are_made_again_while_its_studies_are_deleted_in_turn(old):
    names = [name for (name,) in values(old, "SELECT name FROM studies ORDER BY name")]
    for name in names:
        query = f"SELECT DISTINCT dataset_id FROM study_datasets WHERE study = '{name}'"
        for (dataset_id,) in values(old, query):
            assert regenerated(old, dataset_id).n_taxa >= 5  # It checks the checksum itself.
        delete_study(old, name)
    assert not any(sizes(old).values())


@pytest.mark.parametrize("study", ["heuristic", "own-data", "fitted", "subsampling@1", "select"])
def test_it_replays(old, study):
    [(dataset_id,)] = values(
        old, f"SELECT max(dataset_id) FROM study_tasks WHERE study = '{study}'"
    )
    replayed = phylosweep.replay(dataset_id, db=old.location)
    assert replayed.same_alignment
    assert study in {each.study for each in replayed.comparisons}


def test_its_fits_are_found_by_their_keys_and_unpack_to_their_likelihoods(old, folder):
    """Packed lengths are in the order in which the Newick reader numbers the branches."""
    (folder / "mine.py").write_text(
        "def again(site_log_likelihoods):\n    return site_log_likelihoods.sum(axis=1)\n"
    )
    [(text,)] = values(old, "SELECT definition FROM studies WHERE name = 'selecting'")
    (folder / "study.toml").write_text(text.replace("mine.py:quinn", "mine.py:again"))
    summary = phylosweep.run("study.toml", db=old.location, workers=1)
    assert summary.n_rescored == summary.n_computed == 4
    query = """
        SELECT count(*), max(abs(score - log_likelihood)) < 1e-3
        FROM model_scores s JOIN model_fits USING (study, analysis, dataset_id, model)
        WHERE s.criterion = 'again'
    """
    assert values(old, query) == [(4 * 56, 1)]
