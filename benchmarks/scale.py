"""How large a study can be, and how many workers it can keep busy.

python -m benchmarks.scale start                 a million tasks: time to the first result, memory
python -m benchmarks.scale resume                the same, with 100,000 of them done
python -m benchmarks.scale speedup               two workers against one; needs two idle cores
python -m benchmarks.scale costs [--postgres]    CPU per task of driver, scheduler and database

All use luo2010. `--postgres` starts a server of its own; run it from the top of the checkout.
"""

import argparse
import pickle
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from itertools import islice
from pathlib import Path

import psutil

import phylosweep
from benchmarks.measuring import PHYLOSWEEP
from phylosweep.study.loading import load_study
from phylosweep.sweep import dispatch, recording, remote
from phylosweep.sweep.isolation import Finished
from phylosweep.sweep.planning import pending_work, slots_of
from phylosweep.sweep.summary import RunSummary
from phylosweep.sweep.tasks import run_here
from phylosweep_store.database import open_writer
from phylosweep_store.writes import write_tasks

MILLION = 2977
"""Replicates of the 336 conditions."""


def n_stored(db):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as file:
        return file.execute("SELECT count(*) FROM fit_sets").fetchone()[0]
    return 0


def start(folder, n_before=0):
    db, started = folder / "scale.db", time.monotonic()
    command = [*PHYLOSWEEP, "run", "luo2010", "--replicates", MILLION, "--workers", 2, "--db", db]
    with subprocess.Popen([*map(str, command)], stderr=subprocess.DEVNULL) as run:
        while n_stored(db) == n_before:
            assert run.poll() is None
            time.sleep(0.05)
        seconds, driver = time.monotonic() - started, psutil.Process(run.pid)
        cpu = sum(cpu_seconds(each) for each in (driver, *driver.children(recursive=True)))
        while n_stored(db) < n_before + 50:
            time.sleep(0.5)
        peak = Path(f"/proc/{run.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        run.terminate()
    [status] = phylosweep.status(db=db).itertuples()
    print(f"{status.planned:,} tasks, {status.done:,} done. The first new result was stored after")
    print(f"{seconds:.1f} s ({cpu:.1f} CPU s in all). The driver peaked at {int(peak) >> 10} MB.")


def resume(folder):
    """A resumed run reads only the tasks' rows, so these all link to one real result."""
    study = load_study("luo2010", {"replicates": MILLION})
    with open_writer(folder / "scale.db") as store:
        ids = recording.register(store, study).analysis_ids
        work = pending_work(slots_of(study, study.conditions, ids, {}), MILLION)
        write_tasks(store, run_here(next(work)).outcomes)
    rows = [vars(each.jobs[0].task) for each in islice(work, 99_999)]
    with closing(sqlite3.connect(folder / "scale.db")) as file, file:
        names = ", ".join(rows[0])
        values = ", ".join(f":{name}" for name in rows[0])
        insert = f"INSERT INTO tasks ({names}, dataset_id, fit_set_id) VALUES ({values}, 1, 1)"
        file.executemany(insert, rows)
    start(folder, n_before=1)


def speedup(folder, replicates):
    seconds = {}
    for workers in (1, 2):
        options = [
            "--replicates",
            replicates,
            "--workers",
            workers,
            "--db",
            folder / f"{workers}.db",
        ]
        started = time.monotonic()
        subprocess.run([*PHYLOSWEEP, "run", "luo2010", *map(str, options)], check=True)
        seconds[workers] = time.monotonic() - started
    print(f"{336 * replicates:,} tasks, start-up included: {seconds[1]:.1f} s on one worker,")
    print(f"{seconds[2]:.1f} s on two, which is {seconds[1] / seconds[2]:.2f} times as fast.")


def cpu_seconds(process):
    return sum(process.cpu_times()[:4])


def costs(folder, with_postgres, n_workers):
    study = load_study("luo2010", {"replicates": 1})
    with open_writer(folder / "sample.db") as store:
        ids = recording.register(store, study).analysis_ids
        work = list(pending_work(slots_of(study, study.conditions, ids, {}), 1))[3::7]
        run_here(work[0])
        reports = [run_here(each) for each in work]
        task = sum(each.cpu_seconds for each in reports) / len(reports)
        packed = [pickle.dumps(each.outcomes[0]) for each in reports]
        started = time.process_time()
        write_tasks(store, map(pickle.loads, packed))
        writing = (time.process_time() - started) / len(reports)
    size = int(dispatch.batch_seconds(n_workers, connects=True) / task)
    print(f"A task takes {1e3 * task:.0f} ms. With {n_workers:,} workers, a batch has {size}.")
    found = {"writing to SQLite, in the driver": writing}
    with ExitStack() as stack:
        db = folder / "costs.db"
        if with_postgres:
            from tests.servers.postgres import running_postgres

            server = stack.enter_context(running_postgres())
            server.restart(fsync="on", shared_buffers="128MB")
            found |= postgres_costs(server, study, reports, size)
            db = server.url(server.database())
        found |= dispatch_costs(folder, db, task, n_workers)
    for part, seconds in found.items():
        print(f"{1e3 * seconds:7.3f} ms a task, {task / seconds:7,.0f} workers a core: {part}")


def postgres_costs(server, study, reports, size):
    """Real results, under new keys, in batches that each make a connection as a worker's does."""
    from dataclasses import replace

    from phylosweep_store.remote import deliver, destination

    def renamed(number):
        result, key = reports[number % len(reports)].outcomes[0], f"{number:032}"
        task = replace(result.task, analysis_id=first, replicate=number, dataset_key=key)
        own = {"dataset": replace(result.dataset, key=key)}
        return replace(
            result, task=task, fit_key=key, fit_set=replace(result.fit_set, key=key), **own
        )

    def server_seconds():
        main = psutil.Process(server.process.pid)
        while any("idle" in " ".join(each.cmdline()) for each in main.children()):
            time.sleep(0.05)
        time.sleep(0.5)  # Until it has counted in the processes that have just ended.
        return sum(map(cpu_seconds, (main, *main.children())))

    with open_writer(server.url(server.database())) as store:
        registration = recording.register(store, study)
        with recording.recording(store, registration, study, 1) as record:
            to = destination(store, record.run_id)
    first, n_batches = min(registration.analysis_ids.values()), 8
    batches = [[*map(renamed, range(at * size, at * size + size))] for at in range(n_batches)]
    before, started = server_seconds(), time.process_time()
    for batch in batches:
        deliver(to, batch, password=server.password)
    own = time.process_time() - started
    return {
        "PostgreSQL": (server_seconds() - before) / (n_batches * size),
        "writing to PostgreSQL, in the worker": own / (n_batches * size),
    }


def answer_at_once(version, batch, time_limit, enough, destination, seconds):
    """What a worker that has written its results sends back, without the work."""
    n_tasks = sum(len(each.jobs) for each in pickle.loads(batch))
    return pickle.dumps(([Finished(b"", seconds, False, True, []) for _ in range(n_tasks)], None))


def dispatch_costs(folder, db, task, n_workers):
    """The real driver and scheduler, over TLS, with the batches of a cluster of `n_workers`."""
    from functools import partial

    from distributed import Client, Security

    from benchmarks import scale  # This file, under a name that the workers can import.

    keys, files = Security.temporary(), {}
    for name in ("key", "cert"):
        (folder / name).write_text(getattr(keys, f"tls_client_{name}"))
        files[f"--tls-{name}"] = str(folder / name)
    options = [word for pair in files.items() for word in pair]
    options += ["--tls-ca-file", str(folder / "cert"), "--scheduler-file", str(folder / "address")]
    options += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    seconds = dispatch.batch_seconds(n_workers, connects=True)
    dispatch.batch_seconds = lambda *_: seconds
    remote.run_remotely = partial(scale.answer_at_once, seconds=task)
    with ExitStack() as stack:

        def begin(role, *own):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *options, *own]
            process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return psutil.Process(process.pid)

        scheduler = begin("scheduler", "--port", "0", "--protocol", "tls")
        begin("worker", "--no-nanny", "--nthreads", "2", "--protocol", "tls")
        client = Client(scheduler_file=str(folder / "address"), security=keys, set_as_default=False)
        stack.enter_context(client).wait_for_workers(1)
        marks, add = [], RunSummary.add

        def add_and_mark(summary, report):
            add(summary, report)
            if summary.n_computed >= (40_000, 140_000)[len(marks)]:
                marks.append((summary.n_computed, time.process_time(), cpu_seconds(scheduler)))
                if len(marks) == 2:
                    raise KeyboardInterrupt

        RunSummary.add = add_and_mark
        with suppress(KeyboardInterrupt):
            phylosweep.run("luo2010", db=db, replicates=10 * MILLION, client=client)
        heartbeat = heartbeat_seconds(client, scheduler)
    n_tasks, driver, own = (after - before for before, after in zip(*marks, strict=True))
    print(f"A heartbeat takes {1e3 * heartbeat:.2f} ms of the scheduler.")
    return {"driver": driver / n_tasks, "scheduler, heartbeats aside": own / n_tasks}


def heartbeat_seconds(client, scheduler, count=2000):
    async def beat(dask_worker):
        for _ in range(count):
            await dask_worker.heartbeat()

    before = cpu_seconds(scheduler)
    client.run(beat)
    return (cpu_seconds(scheduler) - before) / count


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["start", "resume", "speedup", "costs"])
    parser.add_argument("--replicates", type=int, default=3, help="For speedup.")
    parser.add_argument("--workers", type=int, default=1000, help="For costs: the cluster's size.")
    parser.add_argument("--postgres", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.what == "costs":
            costs(Path(scratch), given.postgres, given.workers)
        elif given.what == "speedup":
            speedup(Path(scratch), given.replicates)
        else:
            {"start": start, "resume": resume}[given.what](Path(scratch))


if __name__ == "__main__":
    main()
