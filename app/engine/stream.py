"""The bounded queue between a source of fields and the case."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
from threadpoolctl import threadpool_limits

from smearscan.app.case.packed_field import PackedField
from smearscan.app.engine.recorder import Recorder, Standing
from smearscan.app.io.images.reader import UnreadableImage


class Stream:
    """Fields are analysed side by side and stored in the order in which they were put.

    `standing` is that after the field `depth` places back, never a later one that happened
    to be ready: where a scan stops does not depend on the computer's speed.
    """

    def __init__(self, recorder: Recorder, depth: int) -> None:
        self._recorder, self._depth, self._backlog = recorder, depth, 0
        self.standing = recorder.standing(exactly=True)
        self._waiting: deque[Future[Standing]] = deque()
        self._storing = ThreadPoolExecutor(1, thread_name_prefix="store")
        # Fields already fill the cores, and the libraries' idle threads would spin on them.
        self._blas, self._opencv_threads = threadpool_limits(1, "blas"), cv2.getNumThreads()
        cv2.setNumThreads(1)

    def put(self, key: str, work: Future[PackedField], retaken: int | None = None) -> None:
        """Blocks while the queue is full, so no field is ever dropped."""
        self._waiting.append(self._storing.submit(self._store, key, work, retaken))
        self._backlog = max(0, self._backlog - 1)
        while not self._backlog and len(self._waiting) > self._depth:
            self.standing = self._waiting.popleft().result()

    def expect_backlog(self, fields: int) -> None:
        """Take so many at once without blocking, and half as many more while those are stored."""
        self._backlog = fields + fields // 2

    def catch_up(self) -> None:
        """Take in what has been stored, without waiting for the rest."""
        while self._waiting and self._waiting[0].done():
            self.standing = self._waiting.popleft().result()

    def drain(self) -> None:
        while self._waiting:
            self._waiting.popleft().result()
        self.standing = self._recorder.standing(exactly=True)

    def close(self) -> None:
        """Fields that are under way are still stored, whatever ended the scan."""
        self._storing.shutdown()
        self._blas.restore_original_limits()
        cv2.setNumThreads(self._opencv_threads)

    def _store(self, key: str, work: Future[PackedField], retaken: int | None) -> Standing:
        try:
            self._recorder.store(work.result(), retaken)
        except UnreadableImage as error:
            self._recorder.store_problem(key, str(error))
        return self._recorder.standing()
