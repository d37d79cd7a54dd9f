"""What the store costs: writing `luo2010` tasks from workers, resuming, copying and deleting.

python -m benchmarks.store [--tasks N]

It starts a PostgreSQL server of its own, as the tests do. Times are CPU time.
"""

import argparse
import os
import select
import socket
import tempfile
import threading
import time
import tracemalloc
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, cycle, islice
from pathlib import Path

import psutil

import phylosweep
from phylosweep.study.loading import load_study
from phylosweep.sweep.planning import pending_work, slots_of
from phylosweep.sweep.tasks import run_here
from phylosweep_store.database import open_writer
from phylosweep_store.reads import done_tasks
from phylosweep_store.remote import deliver, destination
from phylosweep_store.runs import start_run
from phylosweep_store.studies import register_study
from phylosweep_store.writes import write_tasks
from tests.servers.postgres import running_postgres


def endless_results(study, registration):
    """Four real results, again and again under new keys."""
    slots = slots_of(study, study.conditions[-4:], registration.analysis_ids, {})
    real = [each for work in pending_work(slots, 1) for each in run_here(work).outcomes]
    for number, each in zip(count(1), cycle(real)):
        key = f"{number * 2654435761 % 2**32:08x}{each.fit_key}"
        yield replace(
            each,
            task=replace(each.task, replicate=number, dataset_key=key),
            fit_key=key,
            dataset=replace(each.dataset, key=key),
            fit_set=replace(each.fit_set, key=key, topology=each.fit_set.topology + key),
        )


def server_seconds(server):
    time.sleep(0.2)  # For the sessions that have closed to end.
    main = psutil.Process(server.process.pid)
    return sum(main.cpu_times()[:4]) + sum(sum(x.cpu_times()[:2]) for x in main.children())


@contextmanager
def timed(title, n, server):
    theirs, ours = server_seconds(server), time.process_time()
    yield
    ours, theirs = time.process_time() - ours, server_seconds(server) - theirs
    print(f"{title}: {1000 * ours / n:.3g} ms here and {1000 * theirs / n:.3g} ms on the server")


def round_trips(to, batch, server):
    """Counted by a relay, as the times that the client speaks and the server answers."""
    speakers = []
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def relay():
            with listener.accept()[0] as near, socket.create_connection(far_end) as far:
                while data := (ready := select.select([near, far], [], [])[0][0]).recv(1 << 20):
                    speakers.append("c" if ready is near else "s")
                    (far if ready is near else near).sendall(data)

        far_end = "127.0.0.1", server.port
        url = to.url.replace(f":{server.port}/", f":{listener.getsockname()[1]}/")
        for outcomes in ([], batch):  # A worker's first connection also asks about the server.
            speakers.clear()
            (thread := threading.Thread(target=relay)).start()
            deliver(replace(to, url=url), outcomes)
            thread.join()
    return "".join(speakers).count("cs")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tasks", type=int, default=1000)
    n, study = parser.parse_args().tasks, load_study("luo2010")
    with running_postgres() as server, tempfile.TemporaryDirectory() as folder:
        server.restart(fsync="on", autovacuum="on", shared_buffers="128MB")
        os.environ["PGPASSWORD"] = server.password
        name, file = server.database(), Path(folder) / "copy.db"
        with open_writer(url := server.url(name)) as store:
            registration = register_study(store, study.plan())
            results = endless_results(study, registration)
            to = destination(
                store, start_run(store, registration.study_id, definition="", workers=1)
            )
        sample = next(results)
        print(f"Round trips for 100 tasks: {round_trips(to, list(islice(results, 100)), server)}")
        for size, total in ((1, n // 20), (10, n // 4), (30, n // 2), (100, n)):
            batches = [list(islice(results, size)) for _ in range(total // size)]
            with timed(f"A task, in batches of {size}", size * len(batches), server):
                for batch in batches:
                    deliver(to, batch)
        [[stored]] = server.execute("SELECT count(*) FROM tasks", name)
        [[size]] = server.execute(f"SELECT pg_database_size('{name}') - pg_database_size('store')")
        with timed("Copying a task to SQLite", stored, server):
            phylosweep.copy(url, file)
        sizes = [round(each / stored / 1000) for each in (size, file.stat().st_size)]
        print("A task takes {} kB in PostgreSQL and {} in SQLite".format(*sizes))
        with timed("Copying a task to PostgreSQL", stored, server):
            phylosweep.copy(file, server.url(server.database()))
        for kind, location in (("PostgreSQL", url), ("SQLite", file)):
            with timed(f"Deleting a task from {kind}", stored, server):
                phylosweep.delete("luo2010", db=location)
            with open_writer(location) as store:
                resume(store, study, sample, kind, server)


def resume(store, study, sample, kind, server):
    ids = list(register_study(store, study.plan()).analysis_ids.values())
    tasks = [
        replace(sample.task, analysis_id=each, dataset=f"replicate {n}", replicate=n)
        for each in ids
        for n in range(1, 299)
    ]
    write_tasks(store, [replace(sample, task=tasks[0])])
    write_tasks(store, (replace(sample, task=task, selections=()) for task in tasks))

    def read():
        return done_tasks(store, dict.fromkeys(ids, sample.task.criteria_hash)).values()

    with timed(f"Reading the {sum(map(len, read())):,} done tasks from {kind}", 1, server):
        read()
    tracemalloc.start()
    read()
    print(f"  in {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
    tracemalloc.stop()


if __name__ == "__main__":
    main()
