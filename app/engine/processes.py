"""Processes that run tasks for this one. They import only what their tasks need."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
_ahead: list["Processes"] = []


class Processes:
    """One takes a second to start, so no task ever waits for one."""

    def __init__(self) -> None:
        self._started: list[tuple[Any, Connection, threading.Thread]] = []
        self._free: SimpleQueue[Connection] = SimpleQueue()

    def start(self, count: int, rehearsal: Callable[[], object]) -> None:
        """Until there are this many. Each is free once it has run `rehearsal`, to load its code."""
        # Unlike multiprocessing, loky does not run the caller's script again in each process.
        from loky.backend import get_context

        while len(self._started) < count:
            ours, theirs = (context := get_context("loky")).Pipe()
            with theirs:
                process = context.Process(target=_serve, args=(theirs,), env=_ONE_THREAD)
                process.start()
            waiting = threading.Thread(target=self._rehearse, args=(process, ours, rehearsal))
            self._started.append((process, ours, waiting))
            waiting.start()

    def run(self, task: Callable[[], T]) -> T:
        """In a free process. If there is none, or it dies or the task fails, on this thread."""
        with suppress(Empty):
            if results := self._ask(self._free.get_nowait(), task):
                return results[0]
        return task()

    def close(self) -> None:
        """No task may be under way."""
        started, self._started = self._started, []
        for process, pipe, waiting in started:
            if waiting.is_alive():
                process.terminate()
            waiting.join()
            pipe.close()
        for process, _, _ in started:
            process.join()

    def _rehearse(self, process: Any, pipe: Connection, task: Callable[[], object]) -> None:
        # On Windows the pipe stays open if the process ends before it has taken its end of it.
        if pipe in wait([pipe, process.sentinel]):
            with suppress(EOFError, OSError):
                pipe.recv()
                self._ask(pipe, task)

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


@contextmanager
def started_ahead(rehearsal: Callable[[], object]) -> Iterator[None]:
    """Start a process on a core that is idle while this one loads its libraries."""
    with closing(Processes()) as processes:
        processes.start(min((os.cpu_count() or 1) - 1, 1), rehearsal)
        _ahead.append(processes)
        try:
            yield
        finally:
            _ahead.clear()


def take_processes() -> Processes:
    """With the one that was started ahead, if any. The caller closes them."""
    return _ahead.pop() if _ahead else Processes()


def _serve(pipe: Connection) -> None:
    """Ends when the pipe closes, so also when the program is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C lets the fields under way finish.
    gc.disable()  # Nothing that is imported is garbage, and looking would slow the start.
    with suppress(EOFError, OSError):
        pipe.send("begun")
        pipe.send(_attempt(pipe.recv()))
        gc.freeze()
        gc.enable()
        while True:
            pipe.send(_attempt(pipe.recv()))


def _attempt(task: Callable[[], T]) -> list[T]:
    with suppress(Exception):
        return [task()]
    return []
