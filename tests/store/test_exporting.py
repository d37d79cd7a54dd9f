import csv
import json
import tracemalloc
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import phylosweep
from phylosweep import PhylosweepError
from phylosweep_store import console, streaming
from phylosweep_store.column_types import COLUMN_TYPES
from phylosweep_store.columns import VIEW_COLUMNS
from phylosweep_store.location import environment
from phylosweep_store.spreadsheets import distinct
from tests.store.generated import analysis, condition, rows, run, study

pytestmark = pytest.mark.usefixtures("folder")

COUNT = "WITH RECURSIVE c (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < {})"


def exported(store, *view, **options):
    n_rows = phylosweep.export("out.parquet", *view, db=store.location, **options)
    table = parquet.read_table("out.parquet")
    assert table.num_rows == n_rows
    return table


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream))


def comparable(found):
    def cell(name, value):
        if name == "factors":
            return sorted(json.loads(value).items())
        # PostgreSQL may add up a mean in another order for a cursor.
        return round(float(value), 7) + 0.0 if isinstance(value, int | float) else value

    return sorted(repr([cell(*each) for each in row.items()]) for row in found)


def test_every_view_has_the_rows_that_sql_gives_and_always_the_same_types(varied, monkeypatch):
    monkeypatch.setattr(streaming, "ROWS_PER_BATCH", 200)
    for view, columns in VIEW_COLUMNS.items():
        table = exported(varied, view)
        assert table.schema.names == list(columns)
        assert table.schema.types == [streaming._ARROW[COLUMN_TYPES[x]] for x in columns]
        assert table.num_rows, view
        assert comparable(table.to_pylist()) == comparable(rows(varied, f"SELECT * FROM {view}"))


def test_the_declared_types_are_those_that_postgresql_infers(postgres_url):
    query = "SELECT table_name, column_name, data_type FROM information_schema.columns"
    holds = {
        str: {"text", "json", "jsonb"},
        bool: {"boolean"},
        int: {"integer", "bigint", "numeric"},
        float: {"double precision", "numeric", "integer"},
    }
    found = [row for row in console.run_query(postgres_url, query).rows if row[0] in VIEW_COLUMNS]
    assert len(found) == sum(map(len, VIEW_COLUMNS.values()))
    assert [row for row in found if row[2] not in holds[COLUMN_TYPES[row[1]]]] == []


def test_a_study_and_levels_narrow_a_view(sweep, command, monkeypatch):
    for name, value in environment(sweep.store.location).items():
        monkeypatch.setenv(name, value)
    line = "export task_failures --study simulated --only model=JC"
    assert command(line) == (0, "", "Wrote 2 rows to task_failures.csv\n")
    header, *body = read_csv("task_failures.csv")
    assert sorted(row[header.index("factors")] for row in body) == [
        '{"frequencies": "counted", "model": "JC"}',
        '{"frequencies": "ml", "model": "JC"}',
    ]
    for view in VIEW_COLUMNS:
        table = exported(sweep.store, view, study="simulated", only={"frequencies": "ml"})
        assert all("frequencies=ml" in label for label in table["condition"].to_pylist())


def test_a_query_is_typed_by_all_of_its_rows(store):
    query = f"""{COUNT.format(20_001)}
        SELECT i, CASE WHEN i > 20000 THEN 0.5 ELSE 1 END AS late, NULL AS aic, i > 1 AS correct,
               i AS converged, i > 1 AS other, CASE WHEN i > 20000 THEN 'x' END AS word, i
        FROM c"""
    table = exported(store, query=query)
    assert table.schema.names[-1] == "i:1"
    whole, real = pa.int64(), pa.float64()
    assert table.schema.types == [whole, real, real, pa.bool_(), whole, whole, pa.string(), whole]
    assert table["i"].to_pylist() == list(range(1, 20_002))
    assert list(table.to_pylist()[-1].values()) == [20_001, 0.5, None, True, 20_001, 1, "x", 20_001]
    assert exported(store, query="SELECT study, n FROM aic_bias").schema.types == [
        pa.string(),
        whole,
    ]


def test_a_column_of_mixed_kinds_loses_nothing(file_store):
    query = "SELECT 9007199254740993 AS a, 1 AS b, x'ff' AS c UNION ALL SELECT 0.5, 'one', NULL"
    assert exported(file_store, query=query).to_pydict() == {
        "a": ["9007199254740993", "0.5"],
        "b": ["1", "one"],
        "c": ["ff", None],
    }


def test_text_stays_text_in_a_spreadsheet(store):
    names = ["=1+1", "@x", "-2", "a\r=cmd()", 'é,"q"\n']
    run(store, study(condition(analysis(n_tasks=5, files={x: x for x in names}))))
    query = 'SELECT DISTINCT dataset AS "=h", -1.5 AS x, TRUE AS correct FROM study_tasks'
    phylosweep.export("a.csv", query=query, db=store.location)
    header, *body = read_csv("a.csv")
    assert header == ["'=h", "x", "correct"]
    assert sorted(body) == sorted([x, "-1.5", "1"] for x in ["'=1+1", "'@x", "'-2", *names[3:]])
    assert set(exported(store, "study_tasks")["dataset"].to_pylist()) == set(names)


def test_memory_does_not_grow_with_the_rows(file_store, monkeypatch):
    monkeypatch.setattr(console, "_ROWS_PER_FETCH", 200)
    query = f"{COUNT.format(20_000)} SELECT printf('%0500d', i) AS wide FROM c"
    exported(file_store, query="SELECT 1")
    tracemalloc.start()
    assert phylosweep.export("a.csv", query=query, db=file_store.location) == 20_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < Path("a.csv").stat().st_size / 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"view": "model_fit"}, "model_fits"),
        ({"view": "model_fits", "study": "nope"}, 'no study "nope"'),
        ({"view": "model_fits", "only": {"a": 1}}, "name the study"),
        ({"view": "model_fits", "query": "SELECT 1"}, "either"),
        ({"query": "SELECT 1", "study": "real"}, "WHERE"),
        ({"query": "DELETE FROM fits"}, "read-only"),
        ({"query": f"{COUNT.format(2 * 10**9)} SELECT i FROM c", "timeout": 0.1}, "stopped"),
    ],
)
def test_a_failed_export_leaves_the_old_file_and_no_other(sweep, folder, options, message):
    Path("a.csv").write_text("precious")
    with pytest.raises(PhylosweepError, match=message):
        phylosweep.export("a.csv", db=sweep.store.location, **options)
    assert {each.name: each.read_text() for each in folder.iterdir()} == {"a.csv": "precious"}


def test_the_store_is_never_written_over(file_store, command):
    Path("link.csv").symlink_to(file_store.location)
    assert "is the store" in command("export aic_bias --output link.csv --db store.db").err
    assert ".csv or .parquet" in command("export aic_bias --output store.db --db store.db").err
    assert "folder is missing" in command("export aic_bias --output no/a.csv --db store.db").err


@given(st.lists(st.sampled_from(["a", "a:1", "a:2", "b"])))
def test_repeated_names_become_distinct_and_the_others_stay(columns):
    names = distinct(columns)
    assert len(set(names)) == len(columns)
    assert all(names[columns.index(name)] == name for name in columns)
