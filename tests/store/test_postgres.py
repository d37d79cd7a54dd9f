"""What only a server can do, or do wrong."""

import json
import pickle
import socket
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import psutil
import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from phylosweep_core.errors import PhylosweepError
from phylosweep_store import database, postgres_console
from phylosweep_store.console import run_query
from phylosweep_store.database import open_reader, open_writer
from phylosweep_store.queries.changes import change_token
from phylosweep_store.remote import deliver, destination
from phylosweep_store.retries import Unavailable
from phylosweep_store.runs import start_run
from phylosweep_store.schema.revisions import VERSION_TABLE
from phylosweep_store.schema.tables import metadata
from phylosweep_store.studies import register_study
from phylosweep_store.writes import write_tasks
from tests.servers.postgres import ADMIN, OWNER, free_port
from tests.servers.processes import until
from tests.store.generated import analysis, condition, results, study, values

PLAN = study(condition(analysis(n_tasks=4, settings={"shape": float("inf")})))
DONE = "SELECT done FROM study_progress"
WAITING = "SELECT 1 FROM pg_locks WHERE NOT granted"
TINY = """
name = "tiny"
replicates = 3
data = { source = "simulated", model = "JC", tree = "yule", taxa = 5, height = 0.4, sites = 100 }
analyses.select = { models = ["JC", "K80"], criteria = ["aic", "bic"] }
"""
OPENERS = [open_reader, open_writer, lambda url: run_query(url, "SELECT 1")]


def started(store):
    registration = register_study(store, PLAN)
    run_id = start_run(store, registration.study_id, definition="", workers=1)
    return destination(store, run_id), [each for _, _, each in results(PLAN, registration)]


@pytest.fixture
def sweeping(postgres_url):
    """A driver's store, where its workers write, and their results."""
    with open_writer(postgres_url) as store:
        yield store, *started(store)


@pytest.fixture(scope="module")
def shared_url(postgres):
    return postgres.url(postgres.database())


def name_of(url):
    return str(url).rpartition("/")[2]


def test_the_migrations_build_the_declared_tables(shared_url):
    with open_reader(shared_url).reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []


def test_a_worker_writes_and_keeps_no_connection(postgres, sweeping):
    store, to, outcomes = sweeping
    assert postgres.password.encode() not in pickle.dumps(to) and len(pickle.dumps(to)) < 300
    token = change_token(store)
    assert change_token(store) == token
    for _ in range(2):
        deliver(pickle.loads(pickle.dumps(to)), outcomes)
    assert change_token(store) != token
    assert values(store, "SELECT run_id, count(*) FROM study_datasets GROUP BY 1") == [(1, 4)]
    store.close()
    sessions = f"SELECT count(*) FROM pg_stat_activity WHERE datname = '{name_of(to.url)}'"
    until(lambda: postgres.execute(sessions) == [(0,)])


def test_only_the_driver_writes_a_file(file_store):
    assert started(file_store)[0] is None


def test_a_worker_refuses_another_store_or_schema(postgres, sweeping):
    _, to, outcomes = sweeping
    empty = postgres.database(empty=True)
    with pytest.raises(PhylosweepError, match="no store"):
        deliver(replace(to, url=postgres.url(empty, password=False)), outcomes)
    assert postgres.execute("SELECT * FROM pg_tables WHERE schemaname = 'public'", empty) == []
    with pytest.raises(PhylosweepError, match="another store"):
        deliver(replace(to, started_at=to.started_at.replace(year=2000)), outcomes)
    postgres.execute(f"UPDATE {VERSION_TABLE} SET version_num = '9999'", name_of(to.url))
    with pytest.raises(PhylosweepError, match="newer"):
        deliver(to, outcomes)
    assert postgres.execute(DONE, name_of(to.url)) == [(0,)]


def test_writes_outlast_a_crash_of_the_server(postgres, sweeping):
    store, to, outcomes = sweeping
    with ThreadPoolExecutor(2) as pool, closing(psycopg.connect(to.url)) as obstacle:
        obstacle.execute("LOCK tasks")  # The crash comes with both batches half written.
        writes = [
            pool.submit(deliver, to, outcomes[:2]),
            pool.submit(write_tasks, store, outcomes[2:]),
        ]
        until(lambda: postgres.execute(WAITING))
        postgres.stop(crash=True)
        try:
            with pytest.raises(Unavailable, match="refused"):
                deliver(to, [], patience=0.1)
        finally:
            postgres.start()
        assert [each.result() for each in writes] == [outcomes[:2], outcomes[2:]]
    assert values(store, "SELECT count(*) FROM model_fits") == [(20,)]


def test_a_worker_waits_for_a_free_connection(postgres, sweeping, monkeypatch):
    store, to, outcomes = sweeping
    store.close()
    monkeypatch.setattr(database, "OPENING_PATIENCE", 0.1)
    with ThreadPoolExecutor(1) as pool:
        with psycopg.connect(to.url):
            postgres.execute(f"ALTER DATABASE {name_of(to.url)} CONNECTION LIMIT 1")
            writing = pool.submit(deliver, to, outcomes)
            with pytest.raises(PhylosweepError, match=r"too many.*max_connections"):
                open_reader(to.url)
            assert not wait([writing], 0.1).done
        writing.result()
    assert postgres.execute(DONE, name_of(to.url)) == [(4,)]


def test_a_worker_survives_a_deadlock(postgres, sweeping):
    store, to, outcomes = sweeping
    postgres.execute(f"ALTER DATABASE {name_of(to.url)} SET deadlock_timeout = '500ms'")
    admin = postgres.url(name_of(to.url), ADMIN)
    with ThreadPoolExecutor(1) as pool:
        with psycopg.connect(admin) as rival:
            rival.execute("SET deadlock_timeout = '1min'; LOCK fits")
            writing = pool.submit(deliver, to, outcomes)
            until(lambda: rival.execute(WAITING).fetchone())  # In time for the one deadlock check.
            rival.execute("LOCK datasets")
        writing.result()
    assert values(store, DONE) == [(4,)]


def test_a_full_disk_is_named_and_not_waited_for(postgres, sweeping):
    store, to, outcomes = sweeping
    postgres.execute(
        """CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS
           $$BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END$$;
           CREATE TRIGGER full_disk BEFORE INSERT ON tasks EXECUTE FUNCTION full_disk()""",
        name_of(to.url),
    )
    with pytest.raises(PhylosweepError, match=r"No space left on device\. Free some space"):
        deliver(to, outcomes)
    assert values(store, "SELECT count(*) FROM fits") == [(0,)]


@pytest.mark.parametrize("opener", OPENERS)
def test_a_server_that_cannot_be_used_says_why(postgres, opener, monkeypatch, tmp_path):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "absent"))
    bare = postgres.url("postgres", password=False)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        causes = {
            bare.replace("@", ":my@secret@"): "password authentication failed",
            f"{bare}?password=secret": "password authentication failed",
            bare: "no password supplied",
            postgres.url("absent"): 'database "absent" does not exist',
            f"postgresql://me:secret@127.0.0.1:{closed.getsockname()[1]}/db": "Connection refused",
        }
        for url, cause in causes.items():
            with pytest.raises(PhylosweepError, match=cause) as caught:
                opener(url)
            text = "".join(traceback.format_exception(caught.value))
            assert "secret" not in text and postgres.password not in text


def test_a_server_that_never_answers_is_given_up():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"postgresql://me@127.0.0.1:{mute.getsockname()[1]}/db?connect_timeout=2"
        with pytest.raises(PhylosweepError, match="timeout expired"):
            open_writer(url)


def test_other_databases_are_refused_and_left_alone(postgres):
    foreign, newer = postgres.database(empty=True), postgres.database()
    postgres.execute("CREATE TABLE mine (x int)", foreign)
    postgres.execute(f"UPDATE {VERSION_TABLE} SET version_num = '9999'", newer)
    postgres.execute(f"CREATE DATABASE ascii OWNER {OWNER} ENCODING SQL_ASCII TEMPLATE template0")
    for name, cause in {foreign: "not a phylosweep store", newer: "newer", "ascii": "UTF8"}.items():
        before = postgres.execute("SELECT oid FROM pg_class", name)
        for opener in OPENERS:
            with pytest.raises(PhylosweepError, match=cause):
                opener(postgres.url(name))
        assert postgres.execute("SELECT oid FROM pg_class", name) == before


def test_a_missing_driver_is_named(shared_url):
    script = "import sys; sys.modules['psycopg'] = None; from phylosweep.cli import main; main()"
    line = [sys.executable, "-c", script, "sql", "SELECT 1", "--db", shared_url]
    finished = subprocess.run(line, capture_output=True, text=True)
    assert finished.returncode == 2 and "psycopg[binary]" in finished.stderr


def test_the_password_may_be_in_a_password_file(postgres, shared_url, tmp_path, monkeypatch):
    file = tmp_path / "pgpass"
    file.write_text(f"127.0.0.1:{postgres.port}:*:{OWNER}:{postgres.password}\n")
    file.chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", str(file))
    assert run_query(postgres.url(name_of(shared_url), password=False), "SELECT 1").rows == [(1,)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT 1; COMMIT; DELETE FROM tasks", "read-only"),
        ("WITH gone AS (DELETE FROM tasks RETURNING 1) SELECT * FROM gone", "read-only"),
        ("SELECT * INTO mine FROM tasks", "read-only"),
        ("SELECT * FROM tasks FOR UPDATE", "read-only"),
        ("SELECT nextval('runs_id_seq')", "read-only"),
        ("COPY tasks TO STDOUT", "read-only"),
        ("SELECT lo_create(0)", "may not use lo_create"),
        ("SELECT set_config('statement_timeout', '0', true)", "may not use set_config"),
        ('SELECT "pg_terminate_backend"(pg_backend_pid())', "may not use pg_terminate_backend"),
        ("SELECT query_to_xml('SELECT 1', true, true, '')", "may not use query_to_xml"),
        ('SELECT U&"\\0061bs"(1)', "may not use U&"),
        ("SELECT pg_read_file('PG_VERSION')", "permission denied"),
        ("SELECT lo_import('PG_VERSION')", "permission denied"),
        ("SELECT pg_sleep(30)", "stopped after"),
    ],
)
def test_a_query_by_the_owner_can_only_read(shared_url, query, message):
    with pytest.raises(PhylosweepError, match=message):
        run_query(shared_url, query, timeout=0.3 if "sleep" in query else 20)


def test_a_query_that_keeps_giving_rows_is_stopped(shared_url, monkeypatch):
    monkeypatch.setattr(postgres_console, "_ROWS_PER_FETCH", 1)
    with pytest.raises(PhylosweepError, match="stopped after"):
        run_query(shared_url, "SELECT pg_sleep(0.05) FROM generate_series(1, 600)", timeout=0.3)


@pytest.mark.parametrize("power", [ADMIN, "pg_read_server_files"])
def test_a_role_that_can_reach_files_may_not_query(postgres, shared_url, power):
    role = f"as_{power}"
    postgres.execute(
        f"CREATE ROLE {role} LOGIN PASSWORD '{postgres.password}' IN ROLE {power}, {OWNER}"
    )
    for user in (ADMIN, role):
        with pytest.raises(PhylosweepError, match="ordinary role"):
            run_query(postgres.url(name_of(shared_url), user), "SELECT 1")


def test_the_commands_work_and_never_show_the_password(postgres, command, monkeypatch):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    name = postgres.database(empty=True)
    db, transcript = postgres.url(name), []

    def output(line, status=0):
        transcript.append(finished := command(line))
        assert finished.status == status, finished.err
        warning, _, rest = finished.err.partition("\n")
        assert ("~/.pgpass" in warning) == (db in line and line != f"status {db}")
        return finished.out + (rest if "~/.pgpass" in warning else finished.err)

    Path("tiny.toml").write_text(TINY)
    output("run tiny.toml --workers 1 --replicates 2 --db shard.db")
    assert output(f"copy shard.db {db}").split()[-3:] == ["1", "2", "2"]
    assert postgres.url(name, password=False) in output(f"run tiny.toml --workers 1 --db {db}")
    made = "SELECT count(*) AS n FROM study_datasets GROUP BY run_id ORDER BY run_id"
    assert output(f"sql '{made}' --format csv --db {db}").split() == ["n", "2", "1"]
    output("run tiny.toml --workers 1 --db shard.db")
    for line in ("summary tiny", "summary tiny --table accuracy --format csv"):
        assert output(f"{line} --db {db}") == output(f"{line} --db shard.db")
    assert json.loads(output(f"status --format json --db {db}"))[0]["done"] == 3
    assert json.loads(output(f"sql 'SELECT * FROM runs' --format json --db {db}"))
    output(f"sql \"SELECT int4range(1, 2), '{{1}}'::int[], now()\" --format json --db {db}")
    Path("a.fasta").write_text(">a\nACGTAC\n>b\nACGTAA\n>c\nACCTAA\n>d\nTCCTAA\n")
    for line in ("select --models JC,K80", "fit --model JC", "support --method jackknife"):
        output(f"{line} a.fasta --db {db}")
    output(f"status {db}", 2)
    output(f"delete tiny --db {db}", 2)
    output(f"delete tiny --yes --db {db}")
    stored = [postgres.execute(f"SELECT t::text FROM {table} t", name) for table in metadata.tables]
    assert postgres.password not in f"{transcript} {stored}"


def test_the_dashboards_server_gets_the_password_but_not_on_its_command_line(postgres, shared_url):
    port = free_port()
    code = f"from phylosweep.serving import dashboard; dashboard(input(), port={port})"
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as parent:
        try:
            print(shared_url, file=parent.stdin, flush=True)
            message = parent.stderr.readline()
            (server,) = psutil.Process(parent.pid).children()
            assert f":{port}" in message and postgres.password not in f"{message}{server.cmdline()}"
            assert server.environ()["PGPASSWORD"] == postgres.password
        finally:
            parent.terminate()
