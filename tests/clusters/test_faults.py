"""After any fault, the same command leaves exactly the results of an undisturbed run."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from distributed import Client

import phylosweep
from phylosweep.sweep import isolation
from phylosweep_core.errors import PhylosweepError
from tests.clusters.rig import (
    GATE,
    N_TASKS,
    Dask,
    driver,
    gate,
    held,
    in_thread,
    n_done,
    results,
)
from tests.servers.lacking import lacking
from tests.servers.postgres import OWNER
from tests.servers.processes import PATIENCE, have_ended, until
from tests.sweep.samples import write_alignment, write_study

pytestmark = pytest.mark.slow


def finish(db, undisturbed, **options):
    """Some tasks must have been done before, and some not."""
    summary = phylosweep.run("study.toml", db=db, **options)
    assert summary.n_already_done and summary.n_computed and not summary.failures
    assert results(db) == undisturbed


def test_a_worker_is_killed(dask, db, undisturbed):
    hold, run = gate("hold"), in_thread(db=db, scheduler=dask.address)
    [task] = held(run)
    task.parent().kill()
    until(lambda: have_ended([task]))
    hold.unlink()
    summary = run.result(PATIENCE)
    assert (summary.n_computed, summary.n_failed) == (N_TASKS, 0)
    assert summary.n_written_by_workers == (N_TASKS if db.startswith("postgres") else 0)
    assert results(db) == undisturbed


def test_the_driver_is_killed(dask, db, undisturbed):
    hold = gate("hold")
    with driver("--db", db, "--scheduler", dask.address) as run:
        tasks = held(run)
        until(lambda: n_done(db))
        run.kill()
    until(lambda: have_ended(tasks))
    hold.unlink()
    finish(db, undisturbed, scheduler=dask.address)


def test_the_scheduler_is_killed(folder, db, undisturbed):
    with Dask(folder) as dask:
        dask.start_scheduler().start_worker("--no-nanny")
        hold, run = gate("hold"), in_thread(db=db, scheduler=dask.address)
        held(run)
        until(lambda: n_done(db))
        dask.scheduler.kill()
        with pytest.raises(PhylosweepError, match=f"scheduler at {dask.address} has stopped"):
            run.result(30)
        hold.unlink()
        dask.start_scheduler(dask.address.rpartition(":")[2]).start_worker("--no-nanny")
        finish(db, undisturbed, scheduler=dask.address)


def test_postgres_restarts(dask, postgres, postgres_url, undisturbed):
    hold, run = gate("hold"), in_thread(db=postgres_url, scheduler=dask.address)
    held(run)
    until(lambda: n_done(postgres_url))
    postgres.stop(crash=True)
    try:
        hold.unlink()
        # Standing in for the server shows that a write has met the outage.
        with socket.create_server(("127.0.0.1", postgres.port)) as absent:
            absent.settimeout(PATIENCE)
            absent.accept()[0].close()
    finally:
        postgres.start()
    assert run.result(PATIENCE).n_computed == N_TASKS
    assert results(postgres_url) == undisturbed


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory(prefix="phylosweep-disk-") as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder]
        if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
            lacking("mounting a small disk needs root")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(params=["sqlite", "postgres"])
def cramped_db(request, small_disk):
    if request.param == "sqlite":
        yield str(small_disk / "results.db")
        return
    postgres = request.getfixturevalue("postgres")
    (space := small_disk / "space").mkdir()
    os.chown(space, postgres.folder.stat().st_uid, -1)
    postgres.execute(f"CREATE TABLESPACE small LOCATION '{space}'")
    postgres.execute(f"CREATE DATABASE cramped OWNER {OWNER} TEMPLATE store TABLESPACE small")
    yield postgres.url("cramped")
    postgres.execute("DROP DATABASE cramped WITH (FORCE)")
    postgres.execute("DROP TABLESPACE small")


def test_the_disk_fills_up(dask, small_disk, cramped_db, undisturbed):
    holds = [gate("hold", replicate) for replicate in range(3, 15)]
    run = in_thread(db=cramped_db, scheduler=dask.address)
    held(run)
    until(lambda: n_done(cramped_db))
    with suppress(OSError):
        (small_disk / "ballast").write_bytes(bytes(25 * 2**20))
    for each in holds:
        each.unlink()
    with pytest.raises(PhylosweepError, match="disk"):
        run.result(PATIENCE)
    (small_disk / "ballast").unlink()
    finish(cramped_db, undisturbed, scheduler=dask.address)


def test_two_drivers_at_once(dask, db, undisturbed):
    hold, first = gate("hold"), in_thread(db=db, scheduler=dask.address)
    with driver("--db", db, "--workers", 1) as second:
        held(second, count=2)
        hold.unlink()
        assert second.wait(PATIENCE) == 0
    assert not first.result(PATIENCE).failures
    assert results(db) == undisturbed


def the_one_failure(db):
    [row] = phylosweep.sql(
        "SELECT analysis, replicate, reason FROM task_failures", db=db
    ).to_numpy()
    assert (*row[:2], n_done(db)) == ("select", GATE, N_TASKS - 1)
    return row[2]


def test_a_task_that_always_crashes_fails_alone(dask, db, undisturbed):
    crash = gate("crash")
    assert phylosweep.run("study.toml", db=db, scheduler=dask.address).n_failed == 1
    assert "died each time that it was tried (killed)" in the_one_failure(db)
    crash.unlink()
    assert phylosweep.run("study.toml", db=db, workers=1, skip_failed=True).n_skipped == 1
    finish(db, undisturbed, scheduler=dask.address)


def test_a_task_that_always_kills_the_dask_worker_fails_alone():
    gate("kill-worker")
    assert phylosweep.run("study.toml", workers=2).n_failed == 1
    assert "The worker died each time" in the_one_failure(None)


def test_a_task_that_overruns_fails_alone(command, monkeypatch):
    answer = isolation._Calculator.answer

    def forgiving(*arguments):
        """On a busy machine any task may overrun, and only the one at the gate is meant to."""
        while True:
            try:
                return answer(*arguments)
            except TimeoutError:
                for held_there in Path("gates").glob("held-*"):
                    held_there.unlink()
                    raise

    monkeypatch.setattr(isolation._Calculator, "answer", forgiving)
    gate("hold")
    finished = command("run study.toml --workers 1 --time-limit 0.005")
    assert finished.status == 1
    assert "time limit of 0.005 minute(s)" in the_one_failure(None)


def test_a_killed_driver_leaves_no_local_worker_behind():
    gate("hold")
    with driver("--workers", 2) as run:
        held(run)
        family = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        until(lambda: have_ended(family))


def test_a_client_runs_files_that_its_workers_cannot_see_and_stays_open(dask):
    for seed in (1, 2, 3):
        write_alignment(f"loci/{seed}.fasta", n_taxa=4, n_sites=50, seed=seed)
    loci = 'name = "small"\n[data]\nfiles = "loci"\n[analyses.select]\nmodels = "JC,K80"\n'
    with Client(dask.address, set_as_default=False) as client:
        assert phylosweep.run(write_study(text=loci), client=client).n_computed == 3
        until(lambda: not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))


def test_a_password_in_the_url_reaches_no_task_log_process_or_record(dask, postgres):
    database, secret = postgres.database(), postgres.password
    hold, run = gate("hold"), in_thread(db=postgres.url(database), scheduler=dask.address)
    [task] = held(run)

    def everything_held(dask_scheduler):
        import pickle

        state = [each.run_spec for each in dask_scheduler.tasks.values()]
        return pickle.dumps([state, dask_scheduler.worker_plugins, dask_scheduler.get_events()])

    with Client(dask.address, set_as_default=False) as client:
        on_the_scheduler = client.run_on_scheduler(everything_held)
    seen = [(each.cmdline(), each.environ()) for each in (task, task.parent())]
    hold.unlink()
    assert run.result(PATIENCE).n_written_by_workers == N_TASKS
    records = [postgres.execute(f"TABLE {each}", database) for each in ("runs", "analyses")]
    assert database.encode() in on_the_scheduler
    assert secret not in f"{on_the_scheduler}{seen}{records}{dask.logs()}"

    def still_held():
        from phylosweep.sweep.remote import _access
        from phylosweep_store.remote import _engine

        return any(database.encode() in each for each in _access), _engine.cache_info().currsize

    with Client(dask.address, set_as_default=False) as client:
        assert set(client.run(still_held).values()) == {(False, 0)}


def test_a_worker_beyond_a_local_scheduler_gets_no_password_and_the_driver_writes_for_it(
    folder, postgres, undisturbed, caplog
):
    db = postgres.url(postgres.database())
    with Dask(folder) as dask:
        dask.start_scheduler().start_worker("--no-nanny", host="127.0.0.2")  # As if another host.
        assert phylosweep.run("study.toml", db=db, scheduler=dask.address).n_written_by_workers == 0
    assert "cannot write its results, so the driver does" in caplog.text
    assert results(db) == undisturbed


def test_workers_come_late_or_never_and_another_version_is_refused(folder):
    (other := folder / "other" / "phylosweep-9.9.dist-info").mkdir(parents=True)
    (other / "METADATA").write_text("Metadata-Version: 2.1\nName: phylosweep\nVersion: 9.9\n")
    with Dask(folder) as dask:
        address = dask.start_scheduler().address
        with pytest.raises(PhylosweepError, match=f"No worker came to {address} in 0.005 minute"):
            phylosweep.run("study.toml", scheduler=address, wait=0.005)
        run = in_thread(scheduler=address)
        dask.start_worker("--no-nanny", PYTHONPATH=str(other.parent))
        with pytest.raises(PhylosweepError, match=r"is refused: it has phylosweep 9\.9"):
            run.result(PATIENCE)
    assert phylosweep.status()[["done", "failed"]].to_numpy().tolist() == [[0, 0]]


def test_an_unreachable_scheduler_is_named_and_nothing_is_made(command, monkeypatch):
    monkeypatch.setattr("phylosweep.sweep.existing._CONNECT_SECONDS", 1e-4)  # Cuts a try short.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        finished = command(f"run study.toml --scheduler {address}")
    assert (finished.status, finished.err.count("\n")) == (2, 1)
    assert address in finished.err and "refused" in finished.err
    assert "'port'" in command("run study.toml --scheduler tcp://127.0.0.1:port").err
    assert "key files" in command(f"run study.toml --scheduler tls{address[3:]}").err
    assert not Path("phylosweep.db").exists()
