"""A picture of a slide that is panned and zoomed, by mouse or keyboard."""

from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QTransform, QWheelEvent

from smearscan.app.window import theme
from smearscan.app.window.draggable import CLICK_PX
from smearscan.app.window.graphics import draw_scale_bar, write
from smearscan.app.window.picture_view import PaintedWidget
from smearscan.app.window.widgets import not_none

ZOOM_STEP, PAN_PX = 1.4, 60
MOST_MAGNIFIED = 16
SHARP_FROM = 6
"""From this many screen pixels to one of the camera's, they are drawn as squares."""
_Key = Qt.Key
_ARROWS: dict[int, tuple[int, int]] = {
    _Key.Key_Left: (-1, 0),
    _Key.Key_Right: (1, 0),
    _Key.Key_Up: (0, -1),
    _Key.Key_Down: (0, 1),
}
_ZOOMS: dict[int, int] = {_Key.Key_Plus: 1, _Key.Key_Equal: 1, _Key.Key_Minus: -1}


class ZoomView(PaintedWidget):
    """A subclass sets `bounds`, `home` and `camera_um`, and implements `draw_slide`.

    Places on the slide are in µm.
    """

    moved = pyqtSignal()
    clicked = pyqtSignal(QPointF)
    """A place on the slide."""

    def __init__(self, min_height_px: int) -> None:
        super().__init__(min_height_px)
        self.bounds = self.home = QRectF(-1, -1, 2, 2)
        """All there is to see, and what is in view until the user zooms."""
        self.camera_um = 1.0
        self.centre = QPointF()
        self.chosen_scale: float | None = None
        self._pressed: QPointF | None = None
        self._grip, self._dragged = QPointF(), False
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    @property
    def scale(self) -> float:
        """The widget's pixels to a µm."""
        return self.chosen_scale or self._scale_for(self.home)

    @property
    def magnification(self) -> float:
        """The screen's pixels to one of the camera's."""
        return self.scale * self.devicePixelRatioF() * self.camera_um

    @property
    def to_widget(self) -> QTransform:
        middle = QTransform.fromTranslate(self.width() / 2, self.height() / 2)
        return middle.scale(self.scale, self.scale).translate(-self.centre.x(), -self.centre.y())

    @property
    def in_view(self) -> QRectF:
        return self.to_widget.inverted()[0].mapRect(QRectF(self.rect()))

    def look_at(self, centre: QPointF, scale: float | None) -> None:
        """No scale fits `home`, whatever the widget's size."""
        box = self.bounds
        x, y = min(max(centre.x(), box.left()), box.right()), centre.y()
        self.centre, self.chosen_scale = QPointF(x, min(max(y, box.top()), box.bottom())), scale
        self.update()
        self.moved.emit()

    def fit(self) -> None:
        self.look_at(self.home.center(), None)

    def show_camera_pixels(self) -> None:
        self.zoom(1 / self.magnification)

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        """`about` is the point of the widget that stays where it is."""
        one_to_one = self.scale / self.magnification
        fitted = self._scale_for(self.bounds), self._scale_for(self.home)
        scale = max(self.scale * factor, min(one_to_one, *fitted))
        scale = min(scale, max(MOST_MAGNIFIED * one_to_one, *fitted))
        offset = QPointF() if about is None else about - QRectF(self.rect()).center()
        self.look_at(self.centre + offset / self.scale - offset / scale, scale)

    def draw_slide(self, painter: QPainter) -> None:
        """The painter takes places on the slide."""
        raise NotImplementedError

    def draw(self, painter: QPainter, box: QRectF) -> None:
        painter.save()
        smooth = 1.001 < self.magnification < SHARP_FROM or self.magnification < 0.999
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setTransform(self.to_widget)
        self.draw_slide(painter)
        painter.restore()
        draw_scale_bar(painter, box, self.scale)
        words, metrics = (
            f"{100 * self.magnification:.{int(self.magnification < 0.1)}f} %",
            painter.fontMetrics(),
        )
        plate = QRectF(0, 0, metrics.horizontalAdvance(words) + 10, metrics.height() + 4)
        plate.moveBottomRight(box.bottomRight() - QPointF(4, 4))
        painter.fillRect(plate, QColor(23, 27, 33, 190))
        write(painter, plate, words, theme.TEXT)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        event = not_none(event)
        self.zoom(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self._pressed, self._grip, self._dragged = not_none(event).position(), self.centre, False

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if self._pressed is not None:
            way = not_none(event).position() - self._pressed
            self._dragged |= way.manhattanLength() >= CLICK_PX
            if self._dragged:
                self.look_at(self._grip - way / self.scale, self.chosen_scale)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        pressed, self._pressed = self._pressed, None
        if pressed is not None and not self._dragged:
            self.clicked.emit(self.to_widget.inverted()[0].map(pressed))

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if self.chosen_scale:
            self.fit()
        else:
            self.zoom(max(2, 1 / self.magnification), not_none(event).position())

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        key = not_none(event).key()
        if key in _ARROWS:
            step = QPointF(*_ARROWS[key]) * PAN_PX / self.scale
            self.look_at(self.centre + step, self.chosen_scale)
        elif key in _ZOOMS:
            self.zoom(ZOOM_STEP ** _ZOOMS[key])
        elif key == _Key.Key_0:
            self.fit()
        elif key == _Key.Key_1:
            self.show_camera_pixels()
        else:
            not_none(event).ignore()

    def _scale_for(self, box: QRectF) -> float:
        return min(max(1, self.width()) / box.width(), max(1, self.height()) / box.height())
