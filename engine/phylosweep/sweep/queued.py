"""Workers in the jobs of a batch queue. dask-jobqueue writes, submits and cancels the jobs."""

import asyncio
import getpass
import logging
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

from distributed import Security
from distributed.comm.addressing import get_address_host
from distributed.utils import get_ip, get_ip_interface

from phylosweep.sweep.census import Census, in_background
from phylosweep.sweep.cluster import own_cluster
from phylosweep.sweep.cluster_file import read_cluster_file
from phylosweep.sweep.workers import Workers
from phylosweep_core.errors import PhylosweepError
from phylosweep_store.location import ENVIRONMENT_VARIABLE

_LISTINGS = {
    "slurm": ["squeue", "--all", "--noheader", "--format=%i", "--user"],
    "pbs": ["qstat", "-u"],
    "sge": ["qstat", "-u"],
    "lsf": ["bjobs", "-u"],
}
"""Each prints a line for every unfinished job of a user, which starts with its number."""

_POLL_SECONDS, _HURRIED_SECONDS = 30, 2
_SUBMISSIONS_AT_ONCE = 20
_FALSE_STARTS = 3
_NO_PAGES = "export DASK_DISTRIBUTED__WORKER__HTTP__ROUTES='[]'"
_OWN_ADDRESS = (
    "import socket, sys; way = socket.socket(type=socket.SOCK_DGRAM); "
    "way.connect((sys.argv[1], 1)); print(way.getsockname()[0])"
)
"""Prints the address from which a node reaches a host. It sends nothing."""

log = logging.getLogger("phylosweep")


class QueuedWorkers(Workers):
    is_local = False
    wait_minutes = 24 * 60.0

    def __init__(self, path: Path) -> None:
        super().__init__(1)
        self._path, self._file = path, (file := read_cluster_file(path))
        self.count = file.jobs * file.cores
        self._logs = Path(file.logs).expanduser().absolute()
        try:
            # Its import would make Ctrl-C exit in silence, and fails outside the main thread.
            with patch("signal.signal"):
                module = import_module(f"dask_jobqueue.{file.kind}")
        except ImportError:
            raise PhylosweepError(
                "A cluster file needs dask-jobqueue. Install it: pip install 'phylosweep[hpc]'"
            ) from None
        self._kind = getattr(module, f"{file.kind.upper()}Job")
        if not shutil.which(self._kind.submit_command):
            raise PhylosweepError(
                f"{path}: there is no {self._kind.submit_command} here. Run this on a machine "
                "from which jobs are submitted, or correct kind."
            )
        self._security: Any = None
        try:
            self._job("tcp://scheduler:1", "trial", None)
            self._host = file.host
            if file.interface and not file.host:
                self._host = get_ip_interface(file.interface)  # type: ignore[no-untyped-call]
        except (TypeError, ValueError) as error:
            raise PhylosweepError(f"{path}: {error}. Correct that setting.") from None
        self._jobs: list[Any] = []
        self._names = (f"phylosweep-{number}" for number in count(1))
        self._n_jobs = self._n_threads = self._n_joined = self._n_false_starts = 0
        self._polled = self._lost_one = self._refused = -math.inf
        self._submission: Future[Any] | None = None

    def _start(self, n_wanted: int) -> None:
        self._n_jobs = max(self._n_jobs, math.ceil(n_wanted / self._file.cores))
        if self._client is not None:
            return
        try:
            self._logs.mkdir(parents=True, exist_ok=True)
            self._security = self._shared_keys() if self._file.tls else None
            host = self._host or get_ip()  # type: ignore[no-untyped-call]
            cluster = own_cluster(0, host, self._file.port, self._security)
            self._client = self.enter_context(cluster)
        except (OSError, RuntimeError) as error:
            raise PhylosweepError(
                f"{self._path}: the scheduler cannot start: {error.__cause__ or error}. Check "
                "host, port and logs."
            ) from None
        self.callback(self._cancel)

    def _shared_keys(self) -> Security:
        """New for each run, in a folder that the jobs see and that only their owner can read."""
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(".keys", "", self._logs)))
        made: Any = Security.temporary()  # type: ignore[no-untyped-call]
        files = {"key": made.tls_worker_key, "cert": made.tls_worker_cert}
        for name, content in files.items():
            (folder / name).touch(0o600)
            (folder / name).write_text(content)
        made.tls_worker_key = str(folder / "key")
        made.tls_worker_cert = made.tls_ca_file = str(folder / "cert")
        keys: Security = made
        return keys

    def _job(self, address: str, name: str, logs: Path | None) -> Any:
        file, options = self._file, dict(self._file.options)
        arguments = ["--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        arguments += options.pop("worker_extra_args", ())
        python = file.python or shlex.quote(sys.executable)
        if not file.interface:  # Or the worker would listen on every one.
            asked = shlex.join(["-c", _OWN_ADDRESS, get_address_host(address)])
            arguments += ["--host", f'"$({python} {asked})"']
        if self._security:
            for flag, path in self._security.get_tls_config_for_role("worker").items():
                if flag != "ciphers":
                    arguments += [f"--tls-{flag.replace('_', '-')}", shlex.quote(path)]
        if file.account:
            options["account" if file.kind in ("slurm", "pbs") else "project"] = file.account
        job = self._kind(
            address,
            name=name,
            cores=file.cores,
            processes=file.cores,
            memory=file.memory,
            walltime=file.walltime,
            queue=file.queue,
            python=python,
            interface=file.interface,
            protocol="tls" if file.tls else "tcp",
            log_directory=logs and os.path.relpath(logs),
            job_extra_directives=[*file.directives],
            job_script_prologue=[*file.prologue, _NO_PAGES],
            worker_extra_args=arguments,
            **{"job_name": "phylosweep"} | options,
        )
        # A queue keeps a copy of the environment that a job was submitted from.
        submit = f"env -u PGPASSWORD -u {ENVIRONMENT_VARIABLE} {job.submit_command}"
        # If Ctrl-C ended it before it gave the job's number, the job could not be cancelled.
        job.submit_command = f"setsid {submit}"
        return job

    def _tend(self, census: Census) -> None:
        """The queue is asked seldom, as its admins wish, except just after a worker has left."""
        now = time.monotonic()
        if census.n_threads < self._n_threads or not self._jobs:
            self._lost_one = now
        if census.n_joined > self._n_joined:
            self._n_false_starts = 0
        self._n_threads, self._n_joined = census.n_threads, census.n_joined
        pause = _HURRIED_SECONDS if now - self._lost_one < _POLL_SECONDS else _POLL_SECONDS
        is_short = census.n_threads < len(self._jobs) * self._file.cores
        if is_short and now - self._polled > pause:
            self._polled = now
            self._forget_ended()
        if not census.n_threads and self._n_false_starts >= _FALSE_STARTS * self._n_jobs:
            raise PhylosweepError(
                f"{self._n_false_starts} jobs in a row ended before a worker had joined. Their "
                f"output in {self._logs} should say why."
            )
        for _ in range(min(self._n_jobs - len(self._jobs), _SUBMISSIONS_AT_ONCE)):
            if time.monotonic() - self._refused > _POLL_SECONDS:
                self._submit()

    def _forget_ended(self) -> None:
        """A queue that does not answer has lost no job."""
        command = [*_LISTINGS[self._file.kind], getpass.getuser()]
        with suppress(subprocess.TimeoutExpired):
            listing = subprocess.run(command, capture_output=True, text=True, timeout=60)
            if not listing.returncode or "No unfinished job" in listing.stderr:
                listed = set(re.findall(r"^\s*([0-9]+)", listing.stdout, re.MULTILINE))
                self._n_false_starts += sum(job.job_id not in listed for job in self._jobs)
                self._jobs = [job for job in self._jobs if job.job_id in listed]

    def _submit(self) -> None:
        job = self._job(self._client.scheduler.address, next(self._names), self._logs)
        self._jobs.append(job)  # Before it is submitted, so that Ctrl-C leaves none behind.
        self._submission = in_background(self._client, job.start())
        try:
            self._submission.result()
        except (RuntimeError, ValueError) as error:
            self._jobs.pop()
            refusal = " ".join(str(error).rpartition("stderr:")[2].split()).rstrip(".")
            if not self._jobs and not self._n_joined:
                raise PhylosweepError(
                    f"{self._path}: the queue refused a job: {refusal}."
                ) from None
            if self._refused == -math.inf:  # A site may limit the jobs that one user has.
                log.warning("The queue refused a job, which will be tried again: %s.", refusal)
            self._refused = time.monotonic()
        self._polled = time.monotonic()

    def _cancel(self) -> None:
        async def cancel() -> None:
            if self._submission:
                with suppress(RuntimeError, ValueError):
                    await asyncio.wrap_future(self._submission)
            for at in range(0, len(self._jobs), _SUBMISSIONS_AT_ONCE):
                some = self._jobs[at : at + _SUBMISSIONS_AT_ONCE]
                await asyncio.gather(*(job.close() for job in some))

        in_background(self._client, cancel()).result()
