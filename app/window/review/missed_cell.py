"""The fields of a case one by one, for adding a cell that the machine missed."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import dist, isnan

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt, pyqtSignal
from PyQt6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter
from PyQt6.QtWidgets import QWidget

from smearscan.app.case.review import Review
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.graphics import fitted, pen
from smearscan.app.window.message import Message
from smearscan.app.window.micrographs import field_picture
from smearscan.app.window.picture_view import PictureView
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.tone import Tone
from smearscan.app.window.widgets import (
    button,
    column,
    combo,
    message_row,
    not_none,
    row,
    set_message,
    shortcut,
    text,
)
from smearscan.configs.errors import UserError
from smearscan.pipelines.field import Finding, Image

HINT = (
    "Choose the class, click the cell that has no outline, and press Add. "
    "The arrow keys aim too, with Shift for small steps."
)
_ARROWS = {
    int(Qt.Key.Key_Left): QPointF(-1, 0),
    int(Qt.Key.Key_Right): QPointF(1, 0),
    int(Qt.Key.Key_Up): QPointF(0, -1),
    int(Qt.Key.Key_Down): QPointF(0, 1),
}


class FieldPicker(PictureView):
    """A click or the arrows only aim, so that a stray one adds nothing."""

    aimed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__(120)
        self.aim: QPointF | None = None
        """As fractions of the field's width and height."""
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)

    @property
    def frame(self) -> QRectF:
        return fitted(QSizeF(self.image.size()), QRectF(self.rect())) if self.image else QRectF()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self._aim_at(not_none(event).position())

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        event = not_none(event)
        if event.key() in _ARROWS:
            step = 3 if Qt.KeyboardModifier.ShiftModifier in event.modifiers() else 18
            self._aim_at((self._point or self.frame.center()) + _ARROWS[event.key()] * step)
        else:
            event.ignore()

    def draw(self, painter: QPainter, box: QRectF) -> None:
        super().draw(painter, box)
        painter.setPen(pen("#000000", 2))
        if point := self._point:
            for way in _ARROWS.values():
                painter.drawLine(QLineF(point + way * 5, point + way * 18))

    def set_aim(self, aim: QPointF | None) -> None:
        self.aim = aim
        self.update()
        self.aimed.emit()

    @property
    def _point(self) -> QPointF | None:
        if self.aim is None:
            return None
        frame = self.frame
        return frame.topLeft() + QPointF(
            self.aim.x() * frame.width(), self.aim.y() * frame.height()
        )

    def _aim_at(self, point: QPointF) -> None:
        if (frame := self.frame).contains(point):
            inside = point - frame.topLeft()
            self.set_aim(QPointF(inside.x() / frame.width(), inside.y() / frame.height()))


class AddCellDialog(Dialog):
    def __init__(self, session: ReviewSession, field_id: int, parent: QWidget) -> None:
        super().__init__("Add a missed cell", parent)
        self._session, self._fields = session, list[int]()
        self.field_id = field_id
        self.picker, self.label, self._place = FieldPicker(), combo(22), text(role="heading")
        for label in session.state.settings.classes:
            self.label.addItem(
                f"{label.title} ({label.key.upper()})".removesuffix(" ()"), label.name
            )
            shortcut(self, label.key, partial(self.label.setCurrentIndex, self.label.count() - 1))
        turns = []
        for title, key, way in (("Previous field", "PgUp", -1), ("Next field", "PgDown", 1)):
            turns.append(button(title, partial(self._turn, way), tip=key))
            shortcut(self, key, turns[-1].click)
        self.outcome = Message(HINT, "quiet")
        top = row(text("Add as"), self.label, None, self._place, *turns)
        self.add = button("Add (Enter)", self._add, "primary")
        self.add.setDefault(True)
        self.add.setEnabled(False)
        done = button("Done", self.accept)
        bottom = message_row(column(self.outcome, self.problem), self.add, done)
        self.setLayout(column(top, (self.picker, 1), bottom, margin=12))
        self.picker.aimed.connect(lambda: self.add.setEnabled(self.picker.aim is not None))
        self.picker.setFocus()
        self.fill_window()
        self._load(field_id)

    def _turn(self, way: int) -> None:
        if self._fields:
            self._load(self._fields[(self._fields.index(self.field_id) + way) % len(self._fields)])

    def _load(self, field_id: int) -> None:
        job = partial(_outlined, field_id=field_id, tone=self._session.display.tone)
        self._session.edit(job, self._loaded, self.show_error)

    def _loaded(self, loaded: tuple[int, list[int], QImage]) -> None:
        if not self.closed:
            self.field_id, self._fields, picture = loaded
            self.picker.set_image(picture)
            self.picker.set_aim(None)
            self._place.setText(
                f"Field {self._fields.index(self.field_id) + 1} of {len(self._fields)}"
            )

    def _add(self) -> None:
        share = not_none(self.picker.aim)
        self.picker.set_aim(None)
        field_id, label = self.field_id, self.label.currentData()

        def add(review: Review) -> int:
            record = review.case.field(field_id)
            x_px, y_px = share.x() * record.width_px - 0.5, share.y() * record.height_px - 0.5
            return review.add_object(field_id, x_px, y_px, label)

        set_message(self.problem, "")
        self._session.edit(add, self._added, self.show_error)

    def _added(self, object_id: int) -> None:
        if not self.closed:
            state = self._session.state
            outcome = f"now counts as {state.call(object_id)}"
            if (quantity := state.rules.quantity) and isnan(
                state.value(object_id, quantity.column)
            ):
                outcome = "is added, but could not be measured and is not in the histogram"
            self.outcome.setText(f"Cell {object_id} {outcome}. Undo works after Done.")
            self._load(self.field_id)


def _outlined(review: Review, field_id: int, tone: Tone) -> tuple[int, list[int], QImage]:
    """Return a field's id, all field ids and its outlined picture. A retake maps to a field."""
    case, records = review.case, review.case.fields()
    if not (fields := [key for key, record in records.items() if record.kind == "field"]):
        raise UserError("This case has no field yet.")
    if field_id not in fields:
        places = {key: (record.x_um, record.y_um) for key, record in records.items()}
        field_id = min(fields, key=lambda key: dist(places[key], places[field_id]))
    record, findings = case.field(field_id), _in_view(review, field_id)
    # A tag could cover the very cell that was missed.
    preview = tone.of_field(case.preview(field_id), case, field_id)
    scale = record.width_px, record.pixel_um
    return field_id, fields, field_picture(preview, *scale, findings, tags=False)


def _in_view(review: Review, field_id: int) -> Iterator[Finding]:
    """The objects that lie in a field, including those counted in an overlapping one."""
    case, objects = review.case, review.case.observations()
    here = case.field(field_id)
    size_px = np.array([here.width_px, here.height_px])

    def to_px(x_um: Image, y_um: Image) -> Image:
        steps = np.linalg.solve(here.pixel_to_um, [x_um - here.x_um, y_um - here.y_um])
        return np.asarray(steps.T + (size_px - 1) / 2, np.float32)

    places = to_px(objects["x_um"].to_numpy(), objects["y_um"].to_numpy())
    inside = objects[((places >= -0.5) & (places < size_px)).all(axis=1)]
    for key, field, reason in inside[["field", "reject_reason"]].itertuples():
        if (there := case.field(field)).sheet == here.sheet:
            finding = case.finding(key)
            outline_px = to_px(*there.to_um(*finding.outline_px.T.astype(float)))
            yield replace(finding, outline_px=outline_px, reject_reason=reason)
