"""Where fields are analysed: on threads, in local processes or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from smearscan.app.engine.processes import Processes, take_processes
from smearscan.configs.errors import UserError

T = TypeVar("T")
MOST_THREADS = 4
"""Beyond this, threads mostly wait for Python's lock."""
FIELDS_A_PROCESS = 25
"""Fewer do not repay a process's start, however crowded they are."""
SPARE_FIELDS = 2
"""Queued beyond one for each worker, so that none is idle while a field is stored."""


@dataclass(frozen=True)
class Pool:
    executor: Executor
    depth: int
    """How many fields may be queued before the source has to wait."""
    spread: Callable[..., None] = lambda *task: None
    """Starts any processes that the pool may use, given a task and its arguments to rehearse."""


def open_pool(fields: int, scheduler: str | None = None) -> AbstractContextManager[Pool]:
    """The quickest pool for this many fields, or the Dask cluster at the address `scheduler`."""
    if scheduler:
        return _cluster(scheduler)
    import loky

    cores = loky.cpu_count()
    processes = min(cores - 1, fields // FIELDS_A_PROCESS)
    threads = max(min(cores, MOST_THREADS), processes + 1)
    return thread_pool(threads, threads + SPARE_FIELDS, processes)


@contextmanager
def thread_pool(threads: int, depth: int, processes: int | None = None) -> Iterator[Pool]:
    """By default, all threads but one may hand their fields to processes."""
    count = threads - 1 if processes is None else processes
    with closing(take_processes()) as others, _Threads(threads, others) as executor:
        yield Pool(executor, depth, lambda task, *args: others.start(count, partial(task, *args)))


class _Threads(ThreadPoolExecutor):
    """Each hands its task to a process, if one is free."""

    def __init__(self, threads: int, processes: Processes) -> None:
        super().__init__(threads, thread_name_prefix="analyse")
        self._processes = processes

    def submit(self, task: Callable[..., T], /, *args: Any, **named: Any) -> Future[T]:
        return super().submit(self._processes.run, partial(task, *args, **named))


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
