"""The film itself: a case's fields where they lie on the slide, with places ringed on request."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PyQt6 import sip
from PyQt6.QtCore import QPointF, QRectF, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QColor, QHideEvent, QPainter, QResizeEvent, QTransform

from smearscan.app.case.reader import Case
from smearscan.app.exports.layout import lay_out
from smearscan.app.window import theme
from smearscan.app.window.graphics import write
from smearscan.app.window.micrographs import draw_outline, draw_ring
from smearscan.app.window.review.film.fields import FieldPictures, Level
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.zoom_view import ZoomView
from smearscan.pipelines.field import Image

REDRAW_MS = 80
SMOOTH_FIELDS = 500
"""With more in view, they are drawn with no smoothing, which is quicker."""
LEAST_RING_PX = 9
UNREAD, UNREADABLE = QColor(theme.EDGE), QColor(theme.FAULT)


@dataclass(frozen=True)
class Highlight:
    field_id: int
    x_px: float
    y_px: float
    radius_um: float


@dataclass(frozen=True)
class FilmLayout:
    """The fields in the order of painting, so that sharp ones cover retakes and blurred ones."""

    to_film: dict[int, QTransform]
    """From a field's pixels to the film's µm."""
    frames: dict[int, QRectF]
    """In the field's pixels."""
    boxes: Image
    """(N, 4): left, top, right and bottom on the film."""
    camera_um: float


def film_layout(case: Case, retakes: bool) -> FilmLayout | None:
    fields = {key: each for key, each in case.fields().items() if retakes or each.kind == "field"}
    if not fields:
        return None
    layout, to_film, frames, boxes = lay_out(fields, whole_fields=True), {}, {}, []
    order = {key: (each.focus != "blurred", each.kind == "field") for key, each in fields.items()}
    for key in sorted(fields, key=order.__getitem__):
        placed = layout.transforms[key]
        numbers = np.vstack([placed.linear.T, placed.corner]) * layout.pixel_um
        to_film[key] = QTransform(*numbers.ravel().tolist())
        frames[key] = QRectF(0, 0, fields[key].width_px, fields[key].height_px)
        boxes.append(placed.bounds.ravel() * layout.pixel_um)
    return FilmLayout(to_film, frames, np.array(boxes), layout.pixel_um)


class FilmView(ZoomView):
    """Until `ready`, it has no `film`, and places cannot be asked for."""

    ready = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self, session: ReviewSession, retakes: bool = True) -> None:
        """A retake is focused on one object, so the cells around that may be blurred in it."""
        super().__init__(120)
        self._session, self._retakes = session, retakes
        self.film: FilmLayout | None = None
        self.pictures, self.outlined = FieldPictures(session), False
        self.highlights: list[Highlight] = []
        self._visible: list[int] = []
        self._absent = "Reading…"
        self._redraw = QTimer(self)
        self._redraw.setSingleShot(True)
        self._redraw.timeout.connect(self.update)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.pictures.arrived.connect(self._redraw_soon)
        self.pictures.failed.connect(self.failed)
        self.moved.connect(self._fetch)
        session.display.changed.connect(self._fetch)

    def first_drawn(self) -> None:
        self._session.read(partial(film_layout, retakes=self._retakes), self._laid_out)

    def place_of(self, field_id: int, x_px: float, y_px: float) -> QPointF:
        assert self.film
        return self.film.to_film[field_id].map(QPointF(x_px + 0.5, y_px + 0.5))

    def fields_at(self, place: QPointF) -> list[int]:
        return self._fields_in(QRectF(place, place))

    def highlight(self, highlights: Iterable[Highlight]) -> None:
        self.highlights = list(highlights)
        self.update()

    def go_to(self, spot: Highlight, span_um: float) -> None:
        """Bring a place to the middle, with `span_um` of the film across the view."""
        self.look_at(self.place_of(spot.field_id, spot.x_px, spot.y_px), self.width() / span_um)

    def set_outlined(self, outlined: bool) -> None:
        self.outlined = outlined
        self.update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fetch()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self.pictures.want([], Level.TINY)

    def showEvent(self, event: object) -> None:
        self._fetch()

    def draw(self, painter: QPainter, box: QRectF) -> None:
        if self.film is None:
            write(painter, box, self._absent, theme.QUIET)
            return
        super().draw(painter, box)
        visible, to_widget = set(self._visible), self.to_widget
        for spot in (each for each in self.highlights if each.field_id in visible):
            centre = to_widget.map(self.place_of(spot.field_id, spot.x_px, spot.y_px))
            draw_ring(painter, centre, max(LEAST_RING_PX, spot.radius_um * self.scale))

    def draw_slide(self, painter: QPainter) -> None:
        film, to_widget = self.film, painter.transform()
        assert film
        if len(self._visible) > SMOOTH_FIELDS:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        pictures = {key: self.pictures.get(key) for key in self._visible}
        for key, picture in pictures.items():
            painter.setTransform(film.to_film[key] * to_widget)
            if picture:
                painter.drawImage(film.frames[key], picture.image)
            else:
                blank = UNREADABLE if key in self.pictures.unreadable else UNREAD
                painter.fillRect(film.frames[key], blank)
        detailed = {key: each for key, each in pictures.items() if each and each.findings}
        for key, picture in detailed.items():
            painter.setTransform(film.to_film[key] * to_widget)
            for corner, crop in picture.crops:
                painter.drawImage(corner, crop)
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for key, picture in detailed.items() if self.outlined else ():
            for finding in picture.findings:
                draw_outline(painter, finding, film.to_film[key] * to_widget, nucleus=False)

    def _laid_out(self, film: FilmLayout | None) -> None:
        if sip.isdeleted(self):
            return
        self.film, self._absent = film, "This case has no field yet."
        if film:
            right, bottom = film.boxes[:, 2:].max(axis=0).tolist()
            self.bounds = self.home = QRectF(0, 0, right, bottom)
            self.camera_um = film.camera_um
            self.fit()
            self.ready.emit()
        self.update()

    def _redraw_soon(self) -> None:
        if not self._redraw.isActive():
            self._redraw.start(REDRAW_MS)

    def _fields_in(self, box: QRectF) -> list[int]:
        assert self.film
        left, top, right, bottom = self.film.boxes.T
        met = (left <= box.right()) & (right >= box.left())
        met &= (top <= box.bottom()) & (bottom >= box.top())
        return list(np.array(list(self.film.to_film))[met].tolist())

    def _fetch(self) -> None:
        if (film := self.film) is None:
            return
        self._visible = self._fields_in(self.in_view)
        sides_um = film.boxes[:, 2:] - film.boxes[:, :2]
        side_px = np.median(sides_um.max(axis=1)) * self.scale * self.devicePixelRatioF()
        level = next(each for each in Level if 1.2 * each >= side_px)
        if self.magnification > 0.99:
            level = Level.BEST
        middles = (film.boxes[:, :2] + film.boxes[:, 2:]) / 2
        off_centre = np.abs(middles - (self.centre.x(), self.centre.y())).sum(axis=1)
        distances = dict(zip(film.to_film, off_centre.tolist(), strict=True))
        self.pictures.want(sorted(self._visible, key=distances.__getitem__), level)
