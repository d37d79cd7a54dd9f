import pytest

from phylosweep_core.errors import PhylosweepError
from phylosweep_store.console import run_query

COLUMN_LISTS = (
    "name FROM pragma_table_info('model_fits')",
    "attname FROM pg_attribute WHERE attrelid = 'model_fits'::regclass ORDER BY attnum",
)
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM tasks",
        "DELETE FROM model_fits",
        "DROP VIEW model_fits",
        "CREATE TEMP TABLE x (y)",
        "PRAGMA query_only = 0",
        "ATTACH '{other}' AS other",
        "VACUUM INTO '{other}'",
        "SELECT 1; DELETE FROM tasks",
    ],
)
def test_only_reading_is_allowed(store, tmp_path, query):
    other = tmp_path / "other.db"
    with pytest.raises(PhylosweepError, match="read-only"):
        run_query(store.location, query.format(other=other))
    assert not other.exists()


def test_limits(store):
    with pytest.raises(PhylosweepError, match="stopped after"):
        run_query(store.location, ENDLESS.format("count(*)"), timeout=0.02)
    capped = run_query(store.location, ENDLESS.format("i"), max_rows=2)
    assert (capped.columns, capped.rows, capped.truncated) == (("i",), [(1,), (2,)], True)
    assert not run_query(store.location, "SELECT 1", max_rows=1).truncated


def test_sqlite_limits_the_size_of_a_value(file_store):
    with pytest.raises(PhylosweepError, match="too big"):
        run_query(file_store.location, "SELECT zeroblob(20000000)")


def test_parameters_are_written_alike(store):
    named = "SELECT :a || ' :a ? ' || :b || :a /* :c */"
    assert run_query(store.location, named, {"a": "'", "b": "%"}).rows == [("' :a ? %'",)]
    assert run_query(store.location, "SELECT ? - ?, '?'", (5, 3)).rows == [(2, "?")]
    with pytest.raises(PhylosweepError, match=":b"):
        run_query(store.location, named, {"a": ""})


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("SELECT key FROM study_progress, json_each(factors)", "model"),
        ("SELECT name FROM pragma_table_info('model_fits')", "study"),
        ("SELECT ' :x %s ?';", " :x %s ?"),
    ],
)
def test_useful_things_work(sweep, backend, query, first):
    if backend == "postgresql":
        query = query.replace("json_each", "jsonb_each").replace(*COLUMN_LISTS)
    assert run_query(sweep.store.location, query).rows[0] == (first,)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * FROM model_fit", 'Did you mean "model_fits"'),
        ("SELECT a.acuracy FROM criterion_accuracy a", 'Did you mean "accuracy"'),
        ("SELEC 1", "syntax error"),
        ("SELECT '\0'", "null character"),
        (" -- nothing", "no query"),
    ],
)
def test_mistakes_are_explained(store, query, message):
    with pytest.raises(PhylosweepError, match=message):
        run_query(store.location, query)
