"""The workers of a Dask cluster that someone else has started, and that is left running."""

import asyncio
import logging
import ssl
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from distributed import Client, Security
from distributed.comm.addressing import parse_address
from distributed.comm.core import connect
from distributed.comm.registry import get_backend
from distributed.utils import silence_logging_cmgr
from distributed.versions import VersionMismatchWarning

from phylosweep.sweep.workers import Workers
from phylosweep_core.errors import PhylosweepError

_CONNECT_SECONDS = 5
_LAST_TRY_SECONDS = 3


class ExistingWorkers(Workers):
    is_local = False

    def __init__(self, scheduler: str | Client) -> None:
        super().__init__(1)
        self._scheduler = scheduler

    def __enter__(self) -> "ExistingWorkers":
        """Connects at once, so that a wrong address leaves the store as it was."""
        client: Any = self._scheduler
        if isinstance(client, str):
            client = self._connected(client)
        if getattr(client, "status", None) != "running" or client.asynchronous:
            raise PhylosweepError("Give an address, or a Client that is open and not asynchronous.")
        self._client = client
        self.count = max(2, sum(client.nthreads().values()))
        return self

    def _start(self, n_wanted: int) -> None:
        """Its owner decides how many there are."""

    def _connected(self, address: str) -> Any:
        # Dask logs tracebacks for troubles that we report in a sentence.
        self.enter_context(silence_logging_cmgr(logging.CRITICAL))
        try:
            with ThreadPoolExecutor(1) as thread:  # A notebook's own thread has a loop already.
                thread.submit(asyncio.run, _reach(address)).result()
            with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
                client: Any = Client(  # type: ignore[no-untyped-call]
                    address, timeout=2 * _CONNECT_SECONDS, set_as_default=False
                )
        except Exception as error:
            self.close()
            cause = error.__cause__ or error
            cause = cause.__cause__ or cause
            is_tls = address.startswith("tls") or isinstance(cause, ssl.SSLError)
            raise PhylosweepError(
                f'The scheduler at "{address}" cannot be reached: {str(cause) or "no answer"}. '
                "Check that it is running, and its address, such as tcp://HOST:8786."
                + " TLS needs its key files in Dask's configuration."
                * is_tls
            ) from None

        @self.callback
        def close() -> None:
            with suppress(OSError, TimeoutError):
                client.close(timeout=2)

        return client


async def _reach(address: str) -> None:
    """A `Client` that fails to connect hangs for a while as it is cleared away."""
    keys = Security().get_connection_args("client")  # type: ignore[no-untyped-call]
    try:
        connection = await connect(address, timeout=_CONNECT_SECONDS, **keys)  # type: ignore[no-untyped-call]
    except OSError:
        # Dask's deadline can cut its last try short, and a refusal then looks like silence.
        scheme, location = parse_address(address)
        last_try = get_backend(scheme).get_connector().connect(location, **keys)  # type: ignore[no-untyped-call]
        connection = await asyncio.wait_for(last_try, _LAST_TRY_SECONDS)
    await connection.close()
