"""Work that must not hold up the window: done in order on one thread, answered on the window's."""

import gc
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from typing import Any, TypeVar

from PyQt6.QtCore import QObject, pyqtSignal

from smearscan.app.io.logs import sentence_for

T = TypeVar("T")
Callback = Callable[[T], object] | None
ErrorCallback = Callable[[BaseException], object] | None


@cache
def freeze_gc(libraries: str) -> None:
    """Once `libraries` have loaded, spare the collector their objects: walking them is a stall."""
    gc.freeze()


class BackgroundWorker(QObject):
    failed = pyqtSignal(str)
    """The sentence for a failure that the caller did not take on itself."""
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
        """Waits for all that was asked, answers none of it, and gives the failures among it."""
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
