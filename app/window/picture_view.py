"""Custom-painted widgets."""

from PyQt6.QtCore import QRectF, QSizeF, QTimer
from PyQt6.QtGui import QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from smearscan.app.window import theme
from smearscan.app.window.graphics import fitted, painting, write


class PaintedWidget(QWidget):
    """An expanding widget whose subclass implements `draw`."""

    def __init__(self, min_height_px: int) -> None:
        super().__init__()
        self.setMinimumHeight(min_height_px)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._painted = False

    def draw(self, painter: QPainter, box: QRectF) -> None:
        raise NotImplementedError

    def first_drawn(self) -> None:
        """Long background work begins here. Begun earlier, it slows the drawing of a new page."""

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self._painted:
            self._painted = True
            QTimer.singleShot(0, self.first_drawn)
        with painting(self) as painter:
            self.draw(painter, QRectF(self.rect()))


class PictureView(PaintedWidget):
    def __init__(self, min_height_px: int, absent: str = "") -> None:
        super().__init__(min_height_px)
        self.image: QImage | None = None
        self._absent = absent

    def set_image(self, image: QImage | None) -> None:
        self.image = image
        self.update()

    def draw(self, painter: QPainter, box: QRectF) -> None:
        if self.image is None:
            write(painter, box, self._absent, theme.QUIET)
        else:
            painter.drawImage(fitted(QSizeF(self.image.size()), box), self.image)
