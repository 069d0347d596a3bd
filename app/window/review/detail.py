"""The selected cell: a close-up, its notes, its place in the field and its measurements."""

import math
from functools import partial

import numpy as np
from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QSizePolicy, QWidget

from smearscan.app.case.annotations import annotation_text
from smearscan.app.case.reader import Case
from smearscan.app.case.table import COLUMNS
from smearscan.app.io.logs import sentence_for
from smearscan.app.window.close_up import CellPicture, CloseUp, cell_picture
from smearscan.app.window.graphics import painting, resized, to_qimage
from smearscan.app.window.message import Message
from smearscan.app.window.micrographs import draw_ring, middle_px
from smearscan.app.window.picture_view import PictureView
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.review.state import ReviewState
from smearscan.app.window.review.view_buttons import ACTUAL_PIXELS
from smearscan.app.window.tone import Tone
from smearscan.app.window.widgets import (
    button,
    column,
    message_row,
    panel,
    row,
    scrolling,
    set_message,
    text,
    toggle,
)
from smearscan.app.window.wording import REASONS, display_name, title_and_unit
from smearscan.pipelines.field import RejectReason

FIELD_PX = 400
DetailRequest = tuple[int, RejectReason, Tone]


class Detail(QWidget):
    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self._session, self._reading = session, False
        self._wanted: DetailRequest | None = None
        self.object_id: int | None = None
        self.cell, self.field = CloseUp(150, "No cell is selected."), PictureView(60)
        self.title, self._origin = Message(role="heading"), Message(role="quiet")
        self.outlined = toggle("Outlines", self.cell.set_outlined)
        self.pixels = button("1:1", self._switch_zoom, tip=f"{ACTUAL_PIXELS}, and back")
        self.notes = Message(role="warning")
        self.under_cell = row(self.pixels, gap=4)
        self.names, self.values = text(role="quiet"), text(role="quiet")
        self.values.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop)
        self.names.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.names.setMinimumWidth(60)
        for message in (self.title, self._origin, self.notes):
            message.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.beside_field = column(gap=4)
        heading = message_row(column(self.title, self._origin, gap=0), self.outlined)
        measurements = scrolling(panel(row((self.names, 1), self.values, margin=2)))
        place = row((self.field, 1), self.beside_field)
        parts = heading, (self.cell, 14), self.under_cell, self.notes, (place, 3), (measurements, 4)
        self.setLayout(column(*parts, gap=6))
        session.display.changed.connect(self._show_again)
        session.back.connect(self._read)
        self.setProperty("role", "clear")

    def show_object(self, object_id: int | None) -> None:
        if object_id != self.object_id:
            self.cell.look_at(QPointF(), self.cell.chosen_scale)
        state, self.object_id = self._session.state, object_id
        set_message(self.notes, "" if object_id is None else _notes(state, object_id))
        if object_id is None:
            self._wanted = None
            for label in (self.title, self._origin, self.names, self.values):
                label.clear()
            self._show(None, None)
            return
        self.title.setText(display_name(state.call(object_id)))
        self._origin.setText(f"Cell {object_id}, {_origin(state, object_id)}")
        hidden = state.void or self._session.blind
        measurements = {} if hidden else _measurements(state, object_id)
        self.names.setText("\n".join(measurements))
        self.values.setText("\n".join(measurements.values()))
        wanted = object_id, state.value(object_id, "reject_reason"), self._session.display.tone
        if wanted != self._wanted:
            self._wanted = wanted
            self._read()

    def _show_again(self) -> None:
        self.show_object(self.object_id)

    def _switch_zoom(self) -> None:
        if self.cell.chosen_scale and math.isclose(self.cell.magnification, 1):
            self.cell.fit()
        else:
            self.cell.show_camera_pixels()

    def _read(self) -> None:
        """Load the wanted pictures. Only one read runs at a time, so a held key queues none."""
        if (asked := self._wanted) and not self._reading:
            self._reading, job = True, partial(_pictures, asked)
            self._session.read(job, partial(self._arrived, asked), partial(self._failed, asked))

    def _arrived(
        self, asked: DetailRequest, pictures: tuple[CellPicture | None, QImage | None]
    ) -> None:
        self._reading = False
        if asked == self._wanted:
            self._show(*pictures)
        else:
            self._read()

    def _failed(self, asked: DetailRequest, error: BaseException) -> None:
        self._session.failed.emit(sentence_for(error))
        self._arrived(asked, (None, None))

    def _show(self, cell: CellPicture | None, field: QImage | None) -> None:
        self.cell.show_cell(cell)
        self.field.set_image(field)


def _notes(state: ReviewState, object_id: int) -> str:
    value = partial(state.value, object_id)
    noted = annotation_text(value("tags"), value("comment"), state.settings.tags)
    choice = {1: "Chosen for the report", 0: "Left out of the report"}.get(value("pictured"))
    return "\n".join(filter(None, (noted, choice)))


def _origin(state: ReviewState, object_id: int) -> str:
    value = partial(state.value, object_id)
    if value("added"):
        return "added in review"
    name = value("machine_subtype") or value("machine_label")
    call = REASONS.get(value("machine_reject_reason")) or display_name(name).lower()
    if call != state.call(object_id).rstrip("?"):
        return f"was {call}"
    return "confirmed" if value("corrected") else "the machine's call"


def _measurements(state: ReviewState, object_id: int) -> dict[str, str]:
    found = {}
    features = (name for name in state.table.columns if name not in COLUMNS)
    for name in dict.fromkeys([*state.main_columns, *features]):
        (title, unit), value = title_and_unit(name, state.rules), state.value(object_id, name)
        if isinstance(value, bool | np.bool_):
            found[title] = "yes" if value else "no"
        elif math.isfinite(value):
            found[title] = f"{value:.{2 if abs(value) < 10 else 1}f} {unit}".rstrip()
    return found


def _pictures(asked: DetailRequest, case: Case) -> tuple[CellPicture, QImage]:
    object_id, _, tone = asked
    cell, finding = cell_picture(case, *asked), case.finding(object_id)
    field_id = case.crop_place(object_id)[0]
    preview = case.preview(field_id)
    field = to_qimage(
        tone.of_field(resized(preview, FIELD_PX / max(preview.shape)), case, field_id)
    )
    shrink = field.width() / case.field(field_id).width_px
    radius_px = max(20.0, 0.85 * shrink * float(np.ptp(finding.outline_px, axis=0).max()))
    with painting(field) as painter:
        draw_ring(painter, QPointF(*(middle_px(finding) * shrink)), radius_px)
    return cell, field
