"""The pictures of a film's fields, read in the background at the detail that is needed."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial

import pandas as pd
from PyQt6.QtCore import QObject, QPointF, pyqtSignal
from PyQt6.QtGui import QImage

from smearscan.app.case.pictures import REDUCED_SIDE_PX
from smearscan.app.case.reader import Case
from smearscan.app.io.logs import sentence_for
from smearscan.app.window.graphics import resized, to_qimage
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.tone import Tone
from smearscan.pipelines.field import Finding

KEPT_BYTES = 300_000_000
TINY_AT_ONCE = 16


class Level(IntEnum):
    """The longer side of a field's picture, in pixels."""

    TINY = 64
    SMALL = 256
    REDUCED = REDUCED_SIDE_PX
    BEST = 1 << 30
    """The camera's pixels: of the whole field if it was kept, and else around each object."""


FINEST_FIRST = tuple(reversed(Level))


@dataclass(frozen=True)
class FieldPicture:
    tone: Tone
    image: QImage
    """It spans the field, whatever its size."""
    crops: tuple[tuple[QPointF, QImage], ...] = ()
    """Each with its corner in the field's pixels."""
    findings: tuple[Finding, ...] = ()

    @property
    def size_bytes(self) -> int:
        return self.image.sizeInBytes() + sum(crop.sizeInBytes() for _, crop in self.crops)


def read_field(
    case: Case, field_id: int, level: Level, tone: Tone, reasons: pd.Series
) -> FieldPicture:
    """`reasons` are the objects' reject reasons after review."""
    whole = level == Level.BEST and case.info.keep_whole_fields
    rgb = case.field_image(field_id) if whole else case.preview(field_id)
    if max(rgb.shape) > level:
        rgb = resized(rgb, level / max(rgb.shape))
    image = to_qimage(tone.of_field(rgb, case, field_id))
    if level == Level.TINY:
        return FieldPicture(tone, image)
    findings, crops = case.findings_in(field_id), []
    # A retake lies under the sharp fields, and only its objects are better than theirs.
    cropped = (level == Level.BEST and not whole) or case.field(field_id).kind == "retake"
    for object_id in findings if cropped else ():
        crop = case.crop(object_id)
        rgb = tone.of_crop(crop, case, field_id)
        crops.append((QPointF(crop.x0_px, crop.y0_px), to_qimage(rgb)))
    reviewed = (
        replace(each, reject_reason=reasons.get(key, each.reject_reason))
        for key, each in findings.items()
    )
    return FieldPicture(tone, image, tuple(crops), tuple(reviewed))


class FieldPictures(QObject):
    arrived = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self.unreadable: set[int] = set()
        self._session, self._level, self._reading = session, Level.TINY, False
        self._kept: OrderedDict[tuple[int, Level], FieldPicture] = OrderedDict()
        self._kept_bytes = 0
        self._wanted: list[int] = []
        session.back.connect(self._forget_unreadable)

    @property
    def busy(self) -> bool:
        return self._reading

    def get(self, field_id: int) -> FieldPicture | None:
        """At the level that is wanted or, until that has arrived, at another."""
        for level in (self._level, *FINEST_FIRST):
            if held := self._kept.get((field_id, level)):
                return held
        return None

    def want(self, field_ids: Sequence[int], level: Level) -> None:
        """Read these in order. This cancels earlier requests."""
        self._level, self._wanted, tone = level, [], self._session.display.tone
        for field_id in field_ids:
            if (held := self._kept.get((field_id, level))) and held.tone == tone:
                self._kept.move_to_end((field_id, level))
            elif field_id not in self.unreadable:
                self._wanted.append(field_id)
        self._read_next()

    def _forget_unreadable(self) -> None:
        self.unreadable.clear()

    def _read_next(self) -> None:
        """A few at a time, so that a move is soon followed and other pictures get their turn."""
        if self._wanted and not self._reading:
            self._reading, level = True, self._level
            batch = self._wanted[: max(1, TINY_AT_ONCE * Level.TINY // level)]
            reasons = self._session.state.table["reject_reason"]
            job = partial(_read_fields, batch, level, self._session.display.tone, reasons)
            self._session.read(job, partial(self._store, level))

    def _store(self, level: Level, found: dict[int, FieldPicture | str]) -> None:
        for field_id, picture in found.items():
            if isinstance(picture, str):
                self.unreadable.add(field_id)
                self.failed.emit(picture)
            else:
                old = self._kept.pop((field_id, level), None)
                self._kept[field_id, level] = picture
                self._kept_bytes += picture.size_bytes - (old.size_bytes if old else 0)
            current = isinstance(picture, str) or picture.tone == self._session.display.tone
            if current and level == self._level and field_id in self._wanted:
                self._wanted.remove(field_id)
        while self._kept_bytes > KEPT_BYTES and len(self._kept) > 1:
            self._kept_bytes -= self._kept.popitem(last=False)[1].size_bytes
        self._reading = False
        self._read_next()
        self.arrived.emit()


def _read_fields(
    field_ids: list[int], level: Level, tone: Tone, reasons: pd.Series, case: Case
) -> dict[int, FieldPicture | str]:
    found: dict[int, FieldPicture | str] = {}
    for field_id in field_ids:
        try:
            found[field_id] = read_field(case, field_id, level, tone, reasons)
        except Exception as error:
            found[field_id] = sentence_for(error)
    return found
