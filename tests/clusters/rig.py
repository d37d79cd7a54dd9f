"""A tiny study, the processes that run it, and what an undisturbed run of it stores."""

import os
import sys
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Thread

import psutil

import phylosweep
from tests.servers.processes import PATIENCE, started, until
from tests.sweep.samples import stored

ROOT = Path(__file__).parents[2]
STUDY = """
name = "small"
replicates = 14

[data]
model = "K80{4}"
tree = "yule"
taxa = 4
height = 0.3
sites = 80

[analyses.select]
models = "JC,K80,F81,HKY,TN,SYM,GTR"
criteria = ["aic", "bic"]

[analyses.jackknife]
kind = "support"
method = "jackknife"
replicates = 5
"""
N_TASKS, GATE = 28, 6
DRIVER = [sys.executable, "-c", "from tests.clusters.gated import main; main()"]
_TABLES = ("datasets", "fit_sets", "fits", "selections", "supports", "clades", "tasks")


def results(db):
    """The views' rows, and the tables' sizes, in which anything doubled would show."""
    views = [stored(db, view) for view in ("model_fits", "model_selections", "clade_support")]
    counts = ", ".join(f"(SELECT count(*) FROM {each}) AS {each}" for each in _TABLES)
    return views, phylosweep.sql(f"SELECT {counts}", db=db).to_dict("records")


def n_done(db):
    return phylosweep.status("small", db=db)["done"].item()


def environment(**changes):
    """For a process that has been told no password."""
    ours = {name: value for name, value in os.environ.items() if name != "PGPASSWORD"}
    quiet = {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
    return ours | quiet | {"PYTHONPATH": str(ROOT)} | changes


@contextmanager
def driver(*arguments, log="driver.log"):
    own = os.environ | {"PYTHONPATH": str(ROOT)}
    with started([*DRIVER, "run", "study.toml", *arguments], Path(log), env=own) as process:
        yield process


def in_thread(**options):
    """A driver in this process, which saves starting one."""
    future = Future()

    def run():
        try:
            future.set_result(phylosweep.run("study.toml", **options))
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def gate(kind, replicate=GATE):
    (path := Path("gates", f"{kind}-{replicate}")).touch()
    return path


def held(run, count=1):
    """The processes that have come to the closed gate, once so many have."""

    def arrived():
        assert not run.done() if isinstance(run, Future) else run.poll() is None, _last_words(run)
        files = sorted(Path("gates").glob("held-*"))
        return len(files) >= count and files

    files = until(arrived)
    for each in files:
        each.unlink()
    return [psutil.Process(int(each.name.removeprefix("held-"))) for each in files]


def _last_words(run):
    return run.result(PATIENCE) if isinstance(run, Future) else Path("driver.log").read_text()


class Dask(ExitStack):
    """A scheduler and workers, as a user would start them."""

    _PAGES = ("--dashboard-address", "127.0.0.1:0", "--no-dashboard")

    def __init__(self, folder, host="127.0.0.1", **variables):
        super().__init__()
        self.folder, self.host, self.variables, self.n_started = folder, host, variables, 0

    def start_scheduler(self, port=0, protocol="tcp"):
        options = ["--host", self.host, "--port", port, "--protocol", protocol]
        self.scheduler, log = self._start("scheduler", options)
        text = until(lambda: "dashboard at" in (text := log.read_text()) and text)
        self.address = text.partition("Scheduler at:")[2].split()[0]
        return self

    def start_worker(self, *options, host=None, prefix=(), **variables):
        own = [self.address, "--nthreads", 1, "--host", host or self.host, *options]
        process, log = self._start("worker", own, prefix, **variables)
        until(lambda: "Registered to" in log.read_text())
        return process

    def logs(self):
        return "".join(each.read_text() for each in self.folder.glob("dask-*.log"))

    def _start(self, role, options, prefix=(), **variables):
        self.n_started += 1
        log = self.folder / f"dask-{role}-{self.n_started}.log"
        command = [*prefix, sys.executable, "-m", f"distributed.cli.dask_{role}", *self._PAGES]
        own = environment(**self.variables | variables)
        return self.enter_context(started([*command, *options], log, env=own, cwd=self.folder)), log
