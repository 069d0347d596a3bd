"""A worker thread that runs jobs in order and delivers their results on the GUI thread."""

import gc
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from PyQt6.QtCore import QObject, pyqtSignal

from smearscan.app.io.logs import sentence_for

T = TypeVar("T")
Callback = Callable[[T], object] | None
ErrorCallback = Callable[[BaseException], object] | None
_GC_THRESHOLDS, _NEVER = gc.get_threshold(), 10**9
_loaded: set[str] = set()


@contextmanager
def loading(libraries: str) -> Iterator[None]:
    """A full garbage collection, in any thread, stops the window while it walks every library.

    So none runs while `libraries` first load, and later ones pass over what was loaded.
    """
    if libraries in _loaded:
        yield
        return
    gc.set_threshold(*_GC_THRESHOLDS[:2], _NEVER)
    try:
        yield
        _loaded.add(libraries)
        gc.freeze()
    finally:
        gc.set_threshold(*_GC_THRESHOLDS)


class BackgroundWorker(QObject):
    failed = pyqtSignal(str)
    """The message of a failed job that had no `on_error`."""
    _ended = pyqtSignal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.closed = False
        self._pending: deque[Future[Any]] = deque()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=name)
        self._ended.connect(self._deliver)

    @property
    def pending(self) -> int:
        return len(self._pending)

    def run(
        self, job: Callable[[], T], then: Callback[T] = None, on_error: ErrorCallback = None
    ) -> None:
        outcome: Future[T] = Future()

        def work() -> None:
            try:
                outcome.set_result(job())
            except Exception as error:
                outcome.set_exception(error)
            self._ended.emit(partial(self._conclude, outcome, then, on_error))

        if not self.closed:
            self._pending.append(outcome)
            self._thread.submit(work)

    def close(self) -> list[BaseException]:
        """Wait for all queued jobs, drop their callbacks, and return their errors."""
        self.closed = True
        self._thread.shutdown()
        return list(filter(None, map(Future.exception, self._pending)))

    def _deliver(self, conclude: Callable[[], None]) -> None:
        self._pending.popleft()
        if not self.closed:
            conclude()

    def _conclude(self, outcome: Future[Any], then: Callback[Any], on_error: ErrorCallback) -> None:
        if (error := outcome.exception()) is None:
            if then:
                then(outcome.result())
        elif on_error:
            on_error(error)
        else:
            self.failed.emit(sentence_for(error))
