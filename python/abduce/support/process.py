"""Settings that suit a process which runs one command and ends. The library never makes them."""

import atexit
import ctypes
import gc
import os
import sys
from collections.abc import Callable

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_KEPT_BYTES = 1 << 26


def run_alone(command: Callable[[], int]) -> int:
    """Run the command, and have the process end without freeing its objects one by one."""
    statuses: list[int] = []
    atexit.register(_end, statuses)  # The handlers that the command registers run before it.
    _tune()
    statuses.append(command())
    return statuses[0]


def _end(statuses: list[int]) -> None:
    if statuses:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(statuses[0])


def _tune() -> None:
    # Our matrices are small and our own threads fill the cores; OpenBLAS's would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # On virtual machines a fresh huge page can cost far more than the small ones that it saves.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    # Most objects are made by imports and live to the end, so looking for cycles finds few.
    gc.set_threshold(200_000)
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        # By default each large array is mapped afresh, at a page fault for every 4 kB of it.
        libc.mallopt(_M_MMAP_THRESHOLD, _KEPT_BYTES // 2)
        libc.mallopt(_M_TRIM_THRESHOLD, 4 * _KEPT_BYTES)
        libc.mallopt(_M_ARENA_MAX, 1)
