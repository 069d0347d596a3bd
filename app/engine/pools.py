"""Where the fields of files are analysed: on threads, in local processes or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from smearscan.configs.errors import UserError

MOST_THREADS = 4
"""Beyond this, threads mostly wait for Python's lock."""
FIELDS_A_PROCESS = 50
"""Fewer do not repay a process's start."""
LONG_JOB_FIELDS = 500
"""From here on processes win even on a few cores, as crowded fields hold Python's lock."""


@dataclass(frozen=True)
class Pool:
    executor: Executor
    workers: int


@contextmanager
def open_pool(fields: int, scheduler: str | None = None) -> Iterator[Pool]:
    if scheduler:
        with _cluster(scheduler) as pool:
            yield pool
        return
    import loky

    cores = loky.cpu_count()
    processes = min(cores, fields // FIELDS_A_PROCESS)
    if processes > (1 if fields >= LONG_JOB_FIELDS else MOST_THREADS):
        # Unlike multiprocessing, loky does not run the caller's script again in each process.
        executor = loky.ProcessPoolExecutor(processes, env={"OPENBLAS_NUM_THREADS": "1"})
        workers = processes
    else:
        workers = min(cores, MOST_THREADS)
        executor = ThreadPoolExecutor(workers, thread_name_prefix="analyse")
    with executor:
        yield Pool(executor, workers)


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError as error:
        raise UserError("A cluster needs Dask. Install the [cluster] extra.") from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}. Check the address.") from error
    with client:
        yield Pool(client.get_executor(pure=False), max(1, sum(client.nthreads().values())))
