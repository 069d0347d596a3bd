"""A strip of the latest objects, newest first."""

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QPainter

from smearscan.app.window.graphics import LEFT, pen, set_font, write
from smearscan.app.window.picture_view import PaintedWidget
from smearscan.app.window.scan.event_buffer import StripItem
from smearscan.app.window.wording import REASONS

TITLE_PX, GAP_PX, CAPTION_PX = 84, 4, 14
CAPTIONS = REASONS | {"overlapping": "overlap", "cut": "cut"}


class ThumbnailStrip(PaintedWidget):
    def __init__(self, title: str, colour: str) -> None:
        super().__init__(44)
        self.setMaximumHeight(96)
        self._title, self._colour = title, colour
        self.items: tuple[StripItem, ...] = ()
        self.total = 0

    def show_items(self, items: tuple[StripItem, ...], total: int) -> None:
        if items is not self.items or total != self.total:
            self.items, self.total = items, total
            self.update()

    def draw(self, painter: QPainter, box: QRectF) -> None:
        side = box.height()
        set_font(painter, 20, bold=True)
        write(
            painter, QRectF(0, side / 2 - 24, TITLE_PX, 28), f"{self.total:,}", self._colour, LEFT
        )
        set_font(painter, 12)
        write(painter, QRectF(0, side / 2 + 2, TITLE_PX, 18), self._title, self._colour, LEFT)
        set_font(painter, 10)
        room = int((box.width() - TITLE_PX + GAP_PX) // (side + GAP_PX))
        for place, item in enumerate(self.items[:room]):
            tile = QRectF(TITLE_PX + place * (side + GAP_PX), 0, side, side)
            painter.drawImage(tile, item.picture)
            if item.reject_reason:
                caption = tile.adjusted(0, side - CAPTION_PX, 0, 0)
                painter.fillRect(caption, QColor(self._colour))
                write(painter, caption, CAPTIONS[item.reject_reason], "#000000")
            painter.setPen(pen(self._colour, 2))
            painter.drawRect(tile.adjusted(1, 1, -1, -1))
