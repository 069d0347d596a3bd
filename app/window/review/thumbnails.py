"""Thumbnails at one scale, read in the background in the order in which they are needed."""

from collections import OrderedDict
from collections.abc import Iterable
from functools import partial

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QImage

from smearscan.app.case.reader import Case
from smearscan.app.io.logs import sentence_for
from smearscan.app.window.review.gallery_cells import GalleryCells
from smearscan.app.window.tone import Tone

KEPT = 800
BATCH = 8
Look = tuple[float, int, Tone]
"""A thumbnail's side in µm and in pixels, and its tone."""


class Thumbnails(QObject):
    arrived = pyqtSignal()

    def __init__(self, cells: GalleryCells) -> None:
        super().__init__()
        self._cells, session = cells, cells.session
        self.unreadable: set[int] = set()
        self._session, self._side_px, self._reading = session, 0, False
        self._kept: OrderedDict[int, QImage] = OrderedDict()
        self._looks: dict[int, Look] = {}
        self._wanted: list[int] = []
        session.display.changed.connect(self._read_next)
        session.back.connect(self._try_again)

    @property
    def side_um(self) -> float:
        return self._cells.side_um

    def get(self, object_id: int) -> QImage | None:
        return self._kept.get(object_id)

    def want(self, ids: Iterable[int], side_px: int) -> None:
        """Load thumbnails of `side_px` for `ids`, in order. This cancels earlier requests."""
        self._wanted, self._side_px = list(ids)[:KEPT], side_px
        for key in self._kept.keys() & self._wanted:
            self._kept.move_to_end(key)
        self._read_next()

    def _try_again(self) -> None:
        self.unreadable.clear()
        self._read_next()

    def _is_missing(self, key: int) -> bool:
        fresh = key in self._kept and self._looks[key] == self._look
        return not (fresh or key in self.unreadable)

    @property
    def _look(self) -> Look:
        return self.side_um, self._side_px, self._session.display.tone

    def _read_next(self) -> None:
        if not self._reading and (batch := list(filter(self._is_missing, self._wanted))[:BATCH]):
            self._reading = True
            job = partial(self._read, batch, self._look)
            self._session.read(job, partial(self._store, self._look))

    def _read(self, batch: list[int], look: Look, case: Case) -> dict[int, QImage | str]:
        found: dict[int, QImage | str] = {}
        for key in batch:
            try:
                found[key] = self._cells.thumbnail(case, key, *look)
            except Exception as error:
                found[key] = sentence_for(error)
        return found

    def _store(self, look: Look, found: dict[int, QImage | str]) -> None:
        for key, picture in found.items():
            if isinstance(picture, str):
                self.unreadable.add(key)
                self._session.failed.emit(picture)
            else:
                self._kept[key], self._looks[key] = picture, look
        while len(self._kept) > KEPT:
            self._kept.popitem(last=False)
        self._reading = False
        self._read_next()
        self.arrived.emit()
