"""Pictures of fields and cells. All of it may run on any thread."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import QColor, QImage, QPaintDevice, QPainter, QPen, QPolygonF, QTransform

from smearscan.app.window import theme
from smearscan.app.window.widgets import sure
from smearscan.app.window.wording import REASONS
from smearscan.pipelines.field import Finding, Image

FIELD_SIDE_PX = 1024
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
    height, width = rgb.shape[:2]
    image = QImage(width, height, QImage.Format.Format_RGBX8888)
    cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA, dst=_pixels(image))
    return image


def to_array(image: QImage) -> Image:
    """The inverse of `to_qimage`."""
    return cv2.cvtColor(_pixels(image), cv2.COLOR_RGBA2RGB)


def _pixels(image: QImage) -> Image:
    memory = sure(image.bits())
    memory.setsize(image.sizeInBytes())
    return np.ndarray((image.height(), image.width(), 4), np.uint8, memory)  # type: ignore[arg-type]


def middle_px(finding: Finding) -> Image:
    corners = np.vstack([finding.outline_px.reshape(-1, 2), [(finding.x_px, finding.y_px)]])
    return np.asarray((corners.min(axis=0) + corners.max(axis=0)) / 2)


def square_around(rgb: Image, centre_px: Image, span_px: float, side_px: int) -> QImage:
    """`span_px` of `rgb` at a size of `side_px`. Where `rgb` ends, plain background goes on."""
    span = max(1, round(span_px))
    left, top = np.asarray(centre_px) - (span - 1) / 2
    sample = rgb[:: len(rgb) // 16 + 1, :: rgb.shape[1] // 16 + 1].reshape(-1, 3)
    background = sample[sample[:, 1] >= np.median(sample[:, 1])].mean(axis=0).tolist()
    shift = np.array([[1.0, 0, -round(left)], [0, 1.0, -round(top)]])
    square = cv2.warpAffine(
        rgb, shift, (span, span), flags=cv2.INTER_NEAREST, borderValue=background
    )
    return to_qimage(resized(square, side_px / span))


def resized(rgb: Image, zoom: float) -> Image:
    method = cv2.INTER_AREA if zoom < 0.5 else cv2.INTER_LINEAR
    size = [max(1, round(side * zoom)) for side in rgb.shape[1::-1]]
    return cv2.resize(rgb, size, interpolation=method)


def draw_outline(painter: QPainter, finding: Finding, place: QTransform, nucleus: bool) -> QRectF:
    """Rejected objects are dashed as well as orange. Returns the box that the outline fills."""
    ink = theme.ACCEPTED_INK if finding.accepted else theme.REJECTED_INK
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(pen("#ffffff", 1))
    for ring in finding.nucleus_outlines_px if nucleus else ():
        painter.drawPolygon(_polygon(ring, place))
    outline = _polygon(finding.outline_px, place)
    for line in (pen("#ffffff", 4.6), pen(ink, 2.6, dashed=not finding.accepted)):
        painter.setPen(line)
        painter.drawPolygon(outline)
    return outline.boundingRect()


def _polygon(ring: Image, place: QTransform) -> QPolygonF:
    return place.map(QPolygonF([QPointF(x, y) for x, y in (ring.reshape(-1, 2) + 0.5).tolist()]))


def draw_scale_bar(painter: QPainter, box: QRectF, px_per_um: float) -> None:
    """In the lower left corner of `box`, at a round length."""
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


def field_picture(
    rgb: Image, width_px: int, pixel_um: float, findings: Iterable[Finding] = ()
) -> QImage:
    """A field that was `width_px` wide, with outlines, reasons for rejection and a scale bar."""
    image = to_qimage(resized(rgb, max(1, FIELD_SIDE_PX / max(rgb.shape))))
    zoom, whole = image.width() / width_px, QRectF(image.rect())
    with painting(image, font_px=16) as painter:
        for finding in findings:
            box = draw_outline(painter, finding, QTransform.fromScale(zoom, zoom), nucleus=False)
            if finding.reject_reason:
                _draw_tag(painter, REASONS[finding.reject_reason], box, whole)
        draw_scale_bar(painter, whole, zoom / pixel_um)
    return image


def _draw_tag(painter: QPainter, words: str, under: QRectF, within: QRectF) -> None:
    metrics = painter.fontMetrics()
    width, height = metrics.horizontalAdvance(words) + 8, metrics.height()
    left = min(max(under.center().x() - width / 2, 0), within.right() - width)
    below = under.bottom() + 3
    top = below if below + height <= within.bottom() else under.top() - height - 3
    painter.fillRect(tag := QRectF(left, top, width, height), QColor(theme.REJECTED_INK))
    write(painter, tag, words, "#ffffff")
