"""Threads that hand their work to processes, once those have started."""

import gc
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


class SpreadingExecutor(ThreadPoolExecutor):
    """A process takes a second to start, so no field waits for one.

    A task that fails in a process is run again on its thread, and so is one whose process died.
    """

    def __init__(self, threads: int, processes: int) -> None:
        super().__init__(threads, thread_name_prefix="analyse")
        self._process_count = processes
        self._started: list[tuple[Any, threading.Thread]] = []
        self._free: SimpleQueue[Connection] = SimpleQueue()

    def submit(self, task: Callable[..., T], /, *args: Any, **named: Any) -> Future[T]:
        return super().submit(self._run, partial(task, *args, **named))

    def spread(self, task: Callable[..., object], *args: Any) -> None:
        """Start the processes, once. Each rehearses this task, which loads all that it needs."""
        # Unlike multiprocessing, loky does not run the caller's script again in each process.
        from loky.backend import get_context

        while len(self._started) < self._process_count:
            ours, theirs = (context := get_context("loky")).Pipe()
            with theirs:
                process = context.Process(target=_serve, args=(theirs,), env=_ONE_THREAD)
                process.start()
            rehearsal = threading.Thread(target=self._ask, args=(ours, partial(task, *args)))
            self._started.append((process, rehearsal))
            rehearsal.start()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        for process, rehearsal in self._started:
            process.terminate()  # It may still be starting.
            process.join()
            rehearsal.join()

    def _run(self, task: Callable[[], T]) -> T:
        with suppress(Empty):
            if results := self._ask(self._free.get_nowait(), task):
                return results[0]
        return task()

    def _ask(self, pipe: Connection, task: Callable[[], T]) -> list[T]:
        """The result, or nothing. A process that answers is free for the next task."""
        from loky import wrap_non_picklable_objects

        try:
            pipe.send(wrap_non_picklable_objects(task))
            results: list[T] = pipe.recv()
        except (EOFError, OSError):
            return []
        self._free.put(pipe)
        return results


def _serve(pipe: Connection) -> None:
    """Ends when the program does, even if that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C lets the fields under way finish.
    gc.disable()  # Nothing that is imported is garbage, and looking takes a fifth of the start.
    with suppress(EOFError, OSError):
        pipe.send(_attempt(pipe.recv()))
        gc.freeze()
        gc.enable()
        while True:
            pipe.send(_attempt(pipe.recv()))


def _attempt(task: Callable[[], T]) -> list[T]:
    with suppress(Exception):
        return [task()]
    return []
