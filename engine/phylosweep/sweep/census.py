"""Who is in a cluster: watched from the client's event loop, so that the driver never blocks."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import metadata
from typing import Any

from distributed.comm.addressing import get_address_host

from phylosweep.sweep import remote
from phylosweep_core.errors import PhylosweepError

_SILENT_SECONDS = 120
_QUIET_SECONDS = 10

log = logging.getLogger("phylosweep")


def in_background(client: Any, coroutine: Coroutine[Any, Any, Any]) -> Future[Any]:
    return asyncio.run_coroutine_threadsafe(coroutine, client.loop.asyncio_loop)


def _is_private(address: str) -> bool:
    """Whether a message can go there without crossing a network in the clear."""
    is_local = get_address_host(address) in ("127.0.0.1", "::1", "localhost")
    return is_local or address.startswith(("tls://", "inproc://"))


class Census:
    def __init__(self, client: Any, wait_minutes: float, tend: Callable[["Census"], None]) -> None:
        """`tend` is called often, to replace what the cluster has lost."""
        self._client, self._wait, self._tend = client, wait_minutes, tend
        self._address = str(client.scheduler.address)
        self.threads: dict[str, int] = {}
        """Of the workers that are there and have been checked, by address."""
        self.n_threads = self.most_threads = self.n_joined = 0
        self._successions: dict[str, list[str]] = {}
        """The workers that each nanny has started, in order."""

    @contextmanager
    def taken(self, admission: remote.Admission | None) -> Iterator[None]:
        self.threads, self.n_threads, self._has_warned = {}, 0, False
        self._heard = self._staffed = time.monotonic()
        self._silence = 0.0
        self._watch = in_background(self._client, self._watch_workers(admission))
        try:
            yield
        finally:
            self._watch.cancel()
            if admission and self._client.status == "running":
                with suppress(OSError, TimeoutError):
                    told = self._run(remote.dismiss, admission.destination, workers=None)
                    in_background(self._client, told).result(timeout=5)

    def check(self) -> None:
        """Raise if the cluster is of no more use."""
        now = time.monotonic()
        if self._client.status != "running":
            raise self.scheduler_lost()
        if self._watch.done():
            error = self._watch.exception()
            raise error if isinstance(error, PhylosweepError) else self.scheduler_lost()
        # A driver that was itself suspended must give the scheduler a chance to answer.
        self._silence += min(now - self._heard, 1)
        self._heard = now
        if self._silence > _SILENT_SECONDS:
            raise self.scheduler_lost()
        self._tend(self)
        if self.n_threads:
            self._staffed = now
        elif now - self._staffed > 60 * self._wait:
            raise PhylosweepError(
                f"No worker came to {self._address} in {self._wait:g} minute(s). Check that "
                "workers start and can reach that address, or raise --wait."
            )
        elif now - self._staffed > _QUIET_SECONDS and not self._has_warned:
            self._has_warned = True
            log.warning("Waiting for workers, for up to %g minute(s).", self._wait)

    def scheduler_lost(self) -> PhylosweepError:
        return PhylosweepError(
            f"The scheduler at {self._address} has stopped or is out of reach. Finished tasks are "
            "stored; start it again and run the same command to do the rest."
        )

    def note(self, nanny: str | None, worker: str) -> None:
        if nanny and worker not in (started := self._successions.setdefault(nanny, [])):
            started.append(worker)

    def was_restarted(self, nanny: str | None, worker: str) -> bool:
        """Then it crashed. The end of a job takes the nanny too."""
        return nanny is not None and self._successions[nanny][-1] != worker

    async def _watch_workers(self, admission: remote.Admission | None) -> None:
        checks: dict[str, asyncio.Task[bool]] = {}
        while True:
            present = await self._client.scheduler.ncores()
            self._silence = 0.0
            # Each is checked apart, so that one that hangs holds up no other.
            checks = {
                each: checks.get(each) or asyncio.create_task(self._admit(each, admission))
                for each in present
            }
            if unfinished := [each for each in checks.values() if not each.done()]:
                await asyncio.wait(unfinished, timeout=0.5)
            done = [each for each, check in checks.items() if check.done()]
            problems = [error for each in done if (error := checks[each].exception())]
            if problems:
                raise problems[0]
            threads = {each: present[each] for each in done if checks[each].result()}
            for each in set(done).difference(threads):
                del checks[each]
            self.n_joined += len(threads.keys() - self.threads.keys())
            self.threads, self.n_threads = threads, sum(threads.values())
            self.most_threads = max(self.most_threads, self.n_threads)
            await asyncio.sleep(1 if threads else 0.2)

    async def _admit(self, worker: str, admission: remote.Admission | None) -> bool:
        """False if it did not answer. The first question needs nothing but Python."""
        version = (await self._run(metadata.version, "phylosweep", workers=[worker])).get(worker)
        if isinstance(version, metadata.PackageNotFoundError):
            raise PhylosweepError(
                f"The worker {worker} is refused: it lacks phylosweep. Install version "
                f"{remote.own_version()} there."
            )
        if not isinstance(version, str):
            return False
        remote.require_version(worker, version, remote.own_version())
        # The scheduler passes it on, so a password takes both ways.
        if admission and not (_is_private(self._address) and _is_private(worker)):
            admission = replace(admission, password=None)
        nanny = (await self._run(remote.admit, admission, workers=[worker])).get(worker, OSError())
        if isinstance(nanny, Exception):
            return False
        self.note(nanny, worker)
        return True

    async def _run(self, *call: Any, workers: list[str] | None) -> Any:
        return await self._client.run(*call, workers=workers, on_error="return")
