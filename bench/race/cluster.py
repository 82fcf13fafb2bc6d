"""The Dask cluster that the races share: two single-threaded worker processes on this machine."""

from collections.abc import Iterator
from contextlib import contextmanager

from distributed import Client, LocalCluster

from .cases import MIB

WORKERS = 2


@contextmanager
def small_workers(worker_mib: int) -> Iterator[None]:
    """Dask computes on the workers within the block. They get OMP_NUM_THREADS=1 from Dask, which tilereduce obeys."""
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=WORKERS, threads_per_worker=1, memory_limit=worker_mib * MIB, **local) as cluster,
        Client(cluster),
    ):
        yield
