"""Painting helpers and conversion between arrays and QImage. Safe to call from any thread."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import QColor, QImage, QPaintDevice, QPainter, QPen

from smearscan.app.window import theme
from smearscan.app.window.widgets import not_none
from smearscan.pipelines.field import Image

CENTRE = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@contextmanager
def painting(device: QPaintDevice, font_px: int = 11) -> Iterator[QPainter]:
    painter = QPainter(device)
    try:
        hint = QPainter.RenderHint
        painter.setRenderHints(hint.Antialiasing | hint.SmoothPixmapTransform)
        set_font(painter, font_px)
        yield painter
    finally:
        painter.end()


def set_font(painter: QPainter, size_px: int, bold: bool = False) -> None:
    font = painter.font()
    font.setPixelSize(size_px)
    font.setBold(bold)
    painter.setFont(font)


def pen(colour: str, width_px: float = 1, dashed: bool = False) -> QPen:
    made = QPen(QColor(colour), width_px, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
    made.setCosmetic(True)
    made.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return made


def write(
    painter: QPainter, box: QRectF, words: str, colour: str, align: Qt.AlignmentFlag = CENTRE
) -> None:
    painter.setPen(QColor(colour))
    fitting = painter.fontMetrics().elidedText(words, Qt.TextElideMode.ElideRight, int(box.width()))
    painter.drawText(box, align, fitting)


def fitted(size: QSizeF, box: QRectF) -> QRectF:
    """The largest rectangle of this shape in the middle of `box`."""
    inner = QRectF(QPointF(), size.scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio))
    inner.moveCenter(box.center())
    return inner


def to_qimage(rgb: Image) -> QImage:
    """In the screen's own layout, which Qt draws with no conversion."""
    height, width = rgb.shape[:2]
    image = QImage(width, height, QImage.Format.Format_RGB32)
    cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA, dst=_pixels(image))
    return image


def to_array(image: QImage) -> Image:
    """The inverse of `to_qimage`."""
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    return cv2.cvtColor(_pixels(image), cv2.COLOR_BGRA2RGB)


def _pixels(image: QImage) -> Image:
    memory = not_none(image.bits())
    memory.setsize(image.sizeInBytes())
    return np.ndarray((image.height(), image.width(), 4), np.uint8, memory)  # type: ignore[arg-type]


def resized(rgb: Image, zoom: float) -> Image:
    method = cv2.INTER_AREA if zoom < 0.5 else cv2.INTER_LINEAR
    size = [max(1, round(side * zoom)) for side in rgb.shape[1::-1]]
    return cv2.resize(rgb, size, interpolation=method)


def draw_scale_bar(painter: QPainter, box: QRectF, px_per_um: float) -> None:
    """Draw a scale bar of a round length in the lower left corner of `box`."""
    most_um = min(box.width() / 3, 140) / px_per_um
    decade = 10 ** math.floor(math.log10(most_um))
    length_um = max(step * decade for step in (1, 2, 5) if step * decade <= most_um * 1.001)
    words = f"{length_um:g} µm" if length_um < 1000 else f"{length_um / 1000:g} mm"
    metrics, length_px = painter.fontMetrics(), length_um * px_per_um
    width, height = length_px + metrics.horizontalAdvance(words) + 19, metrics.height() + 4
    plate = QRectF(box.left() + 4, box.bottom() - height - 4, width, height)
    painter.fillRect(plate, QColor(23, 27, 33, 190))
    bar = QRectF(plate.left() + 6, plate.center().y() - 1.5, length_px, 3)
    painter.fillRect(bar, QColor(theme.TEXT))
    write(painter, plate.adjusted(0, 0, -5, 0), words, theme.TEXT, RIGHT)
