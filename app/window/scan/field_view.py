"""The present field in the window, to pan and zoom."""

from PyQt6.QtCore import QRectF, QSizeF
from PyQt6.QtGui import QImage, QPainter

from smearscan.app.window.zoom_view import ZoomView


class FieldView(ZoomView):
    def __init__(self) -> None:
        super().__init__(120)
        self.setMinimumWidth(160)
        self.picture: QImage | None = None

    def show_field(self, picture: QImage, width_um: float) -> None:
        """The zoom holds from one field to the next, until the field's size changes."""
        self.picture, self.camera_um = picture, width_um / picture.width()
        size_um = QSizeF(picture.size()) * self.camera_um
        resized = size_um.toSize() != self.home.size().toSize()
        self.bounds = self.home = QRectF(0, 0, size_um.width(), size_um.height())
        if resized:
            self.fit()
        self.update()

    def clear(self) -> None:
        self.picture = None
        self.fit()

    def draw_slide(self, painter: QPainter) -> None:
        if self.picture:
            painter.drawImage(self.home, self.picture)

    def draw_scale(self, painter: QPainter, box: QRectF) -> None:
        """The picture has its own scale bar, and its pixels may not be the camera's."""
