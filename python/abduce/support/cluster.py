"""A Dask cluster as a pool.

Values reach the workers as arguments of tasks, never by `scatter`, so that the scheduler can make
again whatever a lost worker held.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from abduce.support.errors import InputError, require
from abduce.support.pools import Handle, Pool, T, results

log = logging.getLogger(__name__)

PATIENCE = 20
"""Seconds to wait for the scheduler, and then for its first worker."""

_LOCAL = {
    # Dask's setting hands every large array back to the system, at a page fault for each reuse.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    "distributed.worker.profile.enabled": False,
}


class Cluster(Pool):
    remote = True

    def __init__(self, client: Any) -> None:
        self.client = client

    def map(self, job: Callable[..., T], *arguments: Iterable[Any]) -> Iterator[T]:
        lost = require("distributed", "dask").KilledWorker
        threads = sum(self.client.nthreads().values())
        shared = self.share(job)
        futures = (self._submit(_call, shared, *each) for each in zip(*arguments, strict=False))
        try:
            yield from results(futures, 2 * threads + 1)
        except lost:
            raise InputError(
                "one job has taken down several workers in turn; give them more memory"
            ) from None

    def share(self, value: Any) -> Handle:
        return self._submit(_Sealed.open, _Sealed(value))

    def _submit(self, job: Callable[..., Any], *arguments: Any) -> Handle:
        with require("dask", "dask").config.set(
            {"distributed.admin.large-graph-warning-threshold": "1TB"}
        ):
            return self.client.submit(job, *arguments, pure=False)


def pool_of(client: Any = None) -> Pool:
    """The workers of a `dask.distributed.Client`, or threads if there is none."""
    return Pool() if client is None else Cluster(client)


class _Sealed:
    """Keeps Dask from searching a value for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def _call(job: Callable[..., T], *arguments: Any) -> T:
    if require("distributed", "dask").get_worker().nanny:  # The client has given these warnings.
        logging.getLogger("abduce").setLevel(logging.ERROR)
    return job(*arguments)


@contextmanager
def connect(workers: int | None = None, scheduler: str | None = None) -> Iterator[Any]:
    """A client of the scheduler at an address, or of new workers that listen on loopback."""
    distributed = require("distributed", "dask")
    with ExitStack() as stack:
        if scheduler is None:
            stack.enter_context(require("dask", "dask").config.set(_LOCAL))
            cluster = distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )
            client = distributed.Client(stack.enter_context(cluster), set_as_default=False)
            stack.enter_context(client)
        else:
            try:
                client = distributed.Client(scheduler, timeout=PATIENCE, set_as_default=False)
            except (OSError, ValueError, RuntimeError) as error:
                raise InputError(f"{scheduler}: no Dask scheduler answers ({error})") from None
            _check_workers(stack.enter_context(client), scheduler)
        yield client


def _check_workers(client: Any, address: str) -> None:
    import importlib.metadata

    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        raise InputError(f"{address}: has no workers; start some with `dask worker`") from None
    own = importlib.metadata.version("abduce")
    versions = client.run(importlib.metadata.version, "abduce", on_error="return")
    for worker, version in versions.items():
        if version != own:
            found = f"abduce {version}" if isinstance(version, str) else "no abduce"
            raise InputError(f"worker {worker} has {found}; install version {own} there")
