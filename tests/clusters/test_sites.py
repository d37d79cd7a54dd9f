"""Real SLURM jobs, and workers on other hosts. All of it runs in network namespaces."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import dask
import psutil
import pytest
from distributed import Security

import phylosweep
from phylosweep_core.errors import PhylosweepError
from tests.clusters.rig import N_TASKS, ROOT, Dask, driver, gate, held, in_thread, results
from tests.servers.namespaces import namespace
from tests.servers.postgres import running_postgres
from tests.servers.processes import PATIENCE, until
from tests.servers.slurm import ask, jobs, running_slurm

pytestmark = pytest.mark.slow

HUB = "10.99.0.1"
CLUSTER = 'kind = "slurm"\njobs = 1\nmemory = "2GB"\nwalltime = "00:30:00"\nhost = "127.0.0.1"\n'


@pytest.fixture(scope="module")
def hub():
    with namespace() as made, made.entered():
        made.ip("link add hub type bridge", f"addr add {HUB}/24 dev hub", "link set hub up")
        yield made


@pytest.fixture(scope="module")
def server(hub):
    with running_postgres() as postgres:
        postgres.restart(also_on=HUB)
        yield postgres


@pytest.fixture(scope="module")
def slurm(hub):
    with running_slurm() as state:
        yield state


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_cancelled_job_is_replaced_and_its_task_is_not_failed(
    slurm, kind, request, monkeypatch, undisturbed
):
    monkeypatch.setattr("phylosweep.sweep.queued._HURRIED_SECONDS", 0.1)
    db, secret = "results.db", "none is needed"
    if kind == "postgres":
        server = request.getfixturevalue("server")
        db, secret = server.url(server.database(), password=False), server.password
        monkeypatch.setenv("PGPASSWORD", secret)
    Path("cluster.toml").write_text(CLUSTER)
    hold, run = gate("hold"), in_thread(db=db, cluster="cluster.toml")
    [task], [job] = held(run), jobs()
    script = ask("scontrol", "write", "batch_script", job, "-")
    kept = b"".join(each.read_bytes() for each in slurm.glob("state/hash.*/job.*/*"))
    assert " tls://127.0.0.1:" in script and b"SLURM_CONF" in kept
    assert secret not in f"{script}{kept}{task.environ()}"
    ours = [task.parent(), task.parent().parent()]
    sockets = [s for each in ours for s in each.net_connections() if s.status == "LISTEN"]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    ask("scancel", job)
    held(run)
    assert jobs() != [job]
    hold.unlink()
    summary = run.result(PATIENCE)
    assert summary.n_written_by_workers == (N_TASKS if kind == "postgres" else 0)
    assert results(db) == undisturbed
    until(lambda: not jobs())
    assert not list(Path("phylosweep-logs").glob("*.keys"))


def test_ctrl_c_cancels_the_jobs_that_are_waiting(slurm):
    Path("cluster.toml").write_text(CLUSTER + 'directives = ["--hold"]')
    with driver("--cluster", "cluster.toml") as run:
        until(jobs)
        pages = psutil.Process(run.pid).net_connections()
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(PATIENCE) == 130
    assert {each.laddr.ip for each in pages if each.status == "LISTEN"} == {"127.0.0.1"}
    assert Path("driver.log").read_text().strip().startswith("Stopped.")
    until(lambda: not jobs())


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('queue = "absent"', "the queue refused a job: .*invalid partition"),
        ('prologue = ["exit 1"]', "3 jobs in a row ended before a worker had joined"),
    ],
)
def test_jobs_that_cannot_run_are_explained(slurm, monkeypatch, setting, message):
    monkeypatch.setattr("phylosweep.sweep.queued._HURRIED_SECONDS", 0.1)
    Path("cluster.toml").write_text(CLUSTER + setting)
    with pytest.raises(PhylosweepError, match=message):
        phylosweep.run("study.toml", cluster="cluster.toml")


def test_the_example_job_array_and_its_merge(slurm, undisturbed):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    submit = [ROOT / "deploy" / "slurm" / "shards.sh", "study.toml", "2", "results.db"]
    subprocess.run(submit, check=True, env=os.environ | {"PATH": path})
    until(lambda: not jobs())
    assert results("results.db") == undisturbed


def test_workers_on_other_hosts_write_to_postgres(hub, server, folder, undisturbed):
    keys = Security.temporary()
    (folder / "key").write_text(keys.tls_client_key)
    (folder / "cert").write_text(keys.tls_client_cert)
    tls = {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(folder / "cert")} | {
        f"DASK_DISTRIBUTED__COMM__TLS__{role}__{part.upper()}": str(folder / part)
        for role in ("CLIENT", "SCHEDULER", "WORKER")
        for part in ("key", "cert")
    }
    own = {"ca-file": folder / "cert", "client.cert": folder / "cert", "client.key": folder / "key"}
    database = server.database()
    server.execute("ALTER TABLE tasks ADD writer inet DEFAULT inet_client_addr()", database)
    db = server.url(database, host=HUB)
    with (
        namespace() as first,
        namespace() as second,
        Dask(folder, HUB, **tls) as cluster,
        dask.config.set({f"distributed.comm.tls.{name}": str(path) for name, path in own.items()}),
    ):
        cluster.start_scheduler(protocol="tls")
        hold, run = gate("hold"), in_thread(db=db, scheduler=cluster.address)
        for number, host in enumerate((first, second), start=2):
            hub.ip(f"link add to{number} type veth peer name uplink netns {host.pid}")
            hub.ip(f"link set to{number} master hub up")
            host.ip(f"addr add 10.99.0.{number}/24 dev uplink", "link set uplink up")
            cluster.start_worker("--no-nanny", host=f"10.99.0.{number}", prefix=host.prefix)
            if host is first:
                held(run)
            query = f"SELECT 1 FROM tasks WHERE writer = '10.99.0.{number}'"
            until(lambda query=query: run.done() or server.execute(query, database))
        hold.unlink()
        run.result(PATIENCE)
    writers = server.execute("SELECT DISTINCT host(writer) FROM tasks ORDER BY 1", database)
    assert writers == [("10.99.0.2",), ("10.99.0.3",)]
    assert results(db) == undisturbed
