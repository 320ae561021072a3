"""Running many like jobs at once: on this machine's cores, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
Handle = Any
"""Stands for a value that a pool holds. A job that is given one receives the value."""

_MOST_THREADS = 8


class Pool:
    """Threads of this process. The jobs spend their time in numpy and clingo, without the GIL."""

    remote = False
    """Whether arguments and results are copied to and from other processes."""

    def map(self, job: Callable[..., T], *arguments: Iterable[Any]) -> Iterator[T]:
        """As the built-in `map`, taking arguments only a little ahead of the results."""
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        count = min(cores or 1, _MOST_THREADS)
        with ThreadPoolExecutor(count) as threads:
            futures = (threads.submit(job, *each) for each in zip(*arguments, strict=False))
            yield from results(futures, count + 1)

    def share(self, value: Any) -> Handle:
        """A value that many jobs need, to be sent only once."""
        return value


def results(futures: Iterable[Any], ahead: int) -> Iterator[Any]:
    """The results in order, with at most `ahead` jobs started and not yet collected."""
    waiting: deque[Any] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) >= ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
