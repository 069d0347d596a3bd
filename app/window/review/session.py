"""An open review. Edits are saved in order on a worker thread, and each yields a new state."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from smearscan.app.case.files import INDEX
from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from smearscan.app.io.logs import sentence_for
from smearscan.app.laboratory.reviewing import OutageBridge, open_review
from smearscan.app.window.background import BackgroundWorker, Callback, ErrorCallback
from smearscan.app.window.review.selection import is_in
from smearscan.app.window.review.state import ReviewState
from smearscan.app.window.tone import Display
from smearscan.pipelines.protocol import Ids

T = TypeVar("T")
FOLLOW_MS = 2000


class ReviewSession(QObject):
    changed = pyqtSignal()
    failed = pyqtSignal(str)
    waiting = pyqtSignal(str)
    """Why edits wait to be saved, or "" once they no longer do."""
    back = pyqtSignal(str)
    """The case is in reach again, so what could not be read is worth another try.

    It carries the last sentence of `failed` that the outage caused.
    """

    state: ReviewState
    """Set once `open` has succeeded."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.blind = False
        """Whether the gallery in view is one whose measurements are kept out of sight."""
        self.display = Display()
        self._review: Review | None = None
        self._bridge = OutageBridge(path, self.waiting.emit)
        self.waiting.connect(self._catch_up)
        self._reported: set[int] = set()
        self._edits, self._reads = BackgroundWorker("review"), BackgroundWorker("reading")
        self.searches = BackgroundWorker("searching")
        """For long jobs, which must end soon after it is `closed`."""
        self._edits.failed.connect(self.failed)
        self._reads.failed.connect(self.failed)
        self._lost = ""
        self.failed.connect(self._look_for_case)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._await_case)
        self._timer.timeout.connect(self._follow_scan)

    def open(self, reviewer: str, then: Callable[[], object], on_error: ErrorCallback) -> None:
        def job() -> ReviewState:
            # Pictures have their own reader, so they never wait for a result to be worked out.
            self.pictures = Case.open(self.path)
            self._review = open_review(self.path, reviewer)
            return ReviewState.of(self._review)

        def opened(state: ReviewState) -> None:
            self.state = state
            self._timer.start(FOLLOW_MS)
            then()

        self._edits.run(job, opened, on_error)

    @property
    def busy(self) -> bool:
        return self._edits.pending > 0

    def edit(
        self,
        change: Callable[[Review], T],
        then: Callback[T] = None,
        on_error: ErrorCallback = None,
    ) -> None:
        review = self._review
        assert review is not None

        def job() -> tuple[T, ReviewState]:
            value = self._bridge.change(review, change)
            return value, self._bridge.read(lambda: ReviewState.of(review))

        def done(outcome: tuple[T, ReviewState]) -> None:
            value, self.state = outcome
            self.changed.emit()
            if then:
                then(value)

        self._edits.run(job, done, on_error)

    def read(
        self, job: Callable[[Case], T], then: Callback[T], on_error: ErrorCallback = None
    ) -> None:
        self._reads.run(lambda: job(self.pictures), then, on_error)

    def unseen(self) -> Ids:
        """Ids still to be shown, less those whose shown mark is being saved."""
        unseen = self.state.unseen
        return unseen[~is_in(unseen, np.fromiter(self._reported, np.int64))]

    def mark_shown(self, ids: Iterable[int]) -> None:
        state = self.state
        new = {key for key in ids if key not in self._reported and not state.value(key, "shown")}

        def unsaved(error: BaseException) -> None:
            self._reported -= new
            self.failed.emit(sentence_for(error))

        if new and not state.read_only:
            self._reported |= new
            self.edit(lambda review: review.mark_shown(new), on_error=unsaved)

    def close(self) -> list[BaseException]:
        """Wait for pending edits, close the case, and return the errors of edits that failed."""
        self._timer.stop()
        self._bridge.give_up()
        self.searches.close()
        self._reads.close()
        unsaved = self._edits.close()
        if self._review:
            self._review.close()
        return unsaved

    def _catch_up(self, cause: str) -> None:
        if not cause and not self._edits.closed:
            self.edit(Review.refresh)  # A change that was cut short may have been saved.

    def _await_case(self) -> None:
        if self._lost and not self._reads.pending:
            self._look_for_case(self._lost)

    def _look_for_case(self, sentence: str) -> None:
        def looked(present: bool) -> None:
            lost, self._lost = self._lost, "" if present else sentence
            if present and lost:
                self.back.emit(lost)

        self._reads.run(partial(os.path.isfile, self.path / INDEX), looked)

    def _follow_scan(self) -> None:
        if self.state.status in ("scanning", "interrupted") and not self.busy:
            self.edit(Review.refresh)
