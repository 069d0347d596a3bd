"""Where fields are analysed: on threads, in local processes or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from smearscan.configs.errors import UserError

MOST_THREADS = 4
"""Beyond this, threads mostly wait for Python's lock."""
FIELDS_A_PROCESS = 50
"""Fewer do not repay a process's start."""
LONG_JOB_FIELDS = 500
"""From here on processes win even on a few cores, as crowded fields hold Python's lock."""
SPARE_FIELDS = 2
"""Queued beyond one for each worker, so that none is idle while a field is stored."""


@dataclass(frozen=True)
class Pool:
    executor: Executor
    depth: int
    """How many fields may be queued before the source has to wait."""


def open_pool(fields: int, scheduler: str | None = None) -> AbstractContextManager[Pool]:
    """The quickest pool for this many fields, or the Dask cluster at the address `scheduler`."""
    if scheduler:
        return _cluster(scheduler)
    import loky

    cores = loky.cpu_count()
    processes = min(cores, fields // FIELDS_A_PROCESS)
    if processes > (1 if fields >= LONG_JOB_FIELDS else MOST_THREADS):
        return _process_pool(processes)
    threads = min(cores, MOST_THREADS)
    return thread_pool(threads, threads + SPARE_FIELDS)


@contextmanager
def thread_pool(threads: int, depth: int) -> Iterator[Pool]:
    with ThreadPoolExecutor(threads, thread_name_prefix="analyse") as executor:
        yield Pool(executor, depth)


@contextmanager
def _process_pool(processes: int) -> Iterator[Pool]:
    import loky

    # Unlike multiprocessing, loky does not run the caller's script again in each process.
    with loky.ProcessPoolExecutor(processes, env={"OPENBLAS_NUM_THREADS": "1"}) as executor:
        yield Pool(executor, processes + SPARE_FIELDS)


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
        workers = max(1, sum(client.nthreads().values()))
        yield Pool(client.get_executor(pure=False), workers + SPARE_FIELDS)
