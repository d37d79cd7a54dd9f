"""Run by each local worker as it starts."""

import signal
import threading


def dask_setup(worker: object) -> None:
    """Ctrl-C reaches every process of the terminal, but the driver is to stop the workers."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
