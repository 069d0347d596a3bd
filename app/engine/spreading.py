"""Threads that hand their work to processes, once those have started."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from smearscan.configs.errors import UserError

T = TypeVar("T")
_IDLE_S = 60
"""An idle process ends after this, so none outlives a program that was killed."""


class SpreadingExecutor(ThreadPoolExecutor):
    """A process takes over a second to start, so no field waits for one."""

    def __init__(self, threads: int, processes: int) -> None:
        super().__init__(threads, thread_name_prefix="analyse")
        self._process_count = processes
        self._processes: Any = None
        self._free = threading.Semaphore(0)

    def submit(self, task: Callable[..., T], /, *args: Any, **named: Any) -> Future[T]:
        return super().submit(self._run, task, *args, **named)

    def spread(self, task: Callable[..., object], *args: Any) -> None:
        """Start the processes, once. Each rehearses this task, which loads all that it needs."""
        if self._processes or not self._process_count:
            return
        import loky

        # Unlike multiprocessing, loky does not run the caller's script again in each process.
        self._processes = loky.ProcessPoolExecutor(
            self._process_count,
            timeout=_IDLE_S,
            initializer=signal.signal,  # Ctrl+C reaches them too, and their fields must finish.
            initargs=(signal.SIGINT, signal.SIG_IGN),
            env={"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"},
        )
        for _ in range(self._process_count):
            self._processes.submit(_rehearse, task, *args).add_done_callback(self._enlist)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        if self._processes:
            self._processes.shutdown(kill_workers=True)  # Some may still be starting.

    def _enlist(self, rehearsal: Future[None]) -> None:
        if rehearsal.exception() is None:
            self._free.release()

    def _run(self, task: Callable[..., T], /, *args: Any, **named: Any) -> T:
        if not self._free.acquire(blocking=False):
            return task(*args, **named)
        try:
            result: T = self._processes.submit(task, *args, **named).result()
            return result
        finally:
            self._free.release()


def _rehearse(task: Callable[..., object], *args: Any) -> None:
    with suppress(UserError):
        task(*args)
