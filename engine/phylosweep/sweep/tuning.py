"""Process settings that many small array operations need."""

import ctypes
import platform
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tuned_for_fitting() -> AbstractContextManager[Any]:
    """One BLAS thread: more would only wait on each other, and would change the last digits."""
    limit: AbstractContextManager[Any] = _controller().limit(limits=1)
    return limit


@cache
def _controller() -> Any:
    """Made once NumPy has loaded its BLAS, which is the only one that fitting calls."""
    if platform.libc_ver()[0] == "glibc":
        # By default every large temporary is handed back to the system and faulted in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)
    return ThreadpoolController()
