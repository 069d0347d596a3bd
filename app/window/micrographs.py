"""Rendering of fields and cells with their outlines. Safe to call from any thread."""

from collections.abc import Iterable

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPolygonF, QTransform

from smearscan.app.window import theme
from smearscan.app.window.graphics import draw_scale_bar, painting, pen, resized, to_qimage, write
from smearscan.app.window.wording import REASONS
from smearscan.pipelines.field import Finding, Image

FIELD_SIDE_PX = 1024


def middle_px(finding: Finding) -> Image:
    corners = np.vstack([finding.outline_px.reshape(-1, 2), [(finding.x_px, finding.y_px)]])
    return np.asarray((corners.min(axis=0) + corners.max(axis=0)) / 2)


def square_around(rgb: Image, centre_px: Image, span_px: float, side_px: int) -> QImage:
    """Crop a square of `span_px` from (H, W, 3) `rgb`, padded with background, to `side_px`."""
    span = max(1, round(span_px))
    left, top = np.asarray(centre_px) - (span - 1) / 2
    sample = rgb[:: len(rgb) // 16 + 1, :: rgb.shape[1] // 16 + 1].reshape(-1, 3)
    background = sample[sample[:, 1] >= np.median(sample[:, 1])].mean(axis=0).tolist()
    shift = np.array([[1.0, 0, -round(left)], [0, 1.0, -round(top)]])
    square = cv2.warpAffine(
        rgb, shift, (span, span), flags=cv2.INTER_NEAREST, borderValue=background
    )
    return to_qimage(resized(square, side_px / span))


def draw_outline(painter: QPainter, finding: Finding, place: QTransform, nucleus: bool) -> QRectF:
    """Draw an outline, dashed and orange if rejected, and return its bounding box."""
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


def draw_ring(painter: QPainter, centre: QPointF, radius_px: float) -> None:
    """Draw a ring that marks a cell without covering it."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for line in (pen("#ffffff", 7), pen(theme.ACCEPTED_INK, 4)):
        painter.setPen(line)
        painter.drawEllipse(centre, radius_px, radius_px)


def field_picture(
    rgb: Image, width_px: int, pixel_um: float, findings: Iterable[Finding] = (), tags: bool = True
) -> QImage:
    """Render a field, `width_px` wide at full size, with outlines, reject reasons and scale bar."""
    image = to_qimage(resized(rgb, max(1, FIELD_SIDE_PX / max(rgb.shape))))
    zoom, whole = image.width() / width_px, QRectF(image.rect())
    place, findings = QTransform.fromScale(zoom, zoom), list(findings)
    with painting(image, font_px=16) as painter:
        boxes = [draw_outline(painter, each, place, nucleus=False) for each in findings]
        taken = list(boxes)
        for finding, box in zip(findings, boxes, strict=True):
            if tags and finding.reject_reason:
                taken.append(_draw_tag(painter, REASONS[finding.reject_reason], box, whole, taken))
        draw_scale_bar(painter, whole, zoom / pixel_um)
    return image


def _draw_tag(
    painter: QPainter, words: str, beside: QRectF, within: QRectF, taken: list[QRectF]
) -> QRectF:
    """Draw a tag on the side of `beside` where it covers least of `taken`, and return its box."""
    metrics, middle = painter.fontMetrics(), beside.center()
    width, height = metrics.horizontalAdvance(words) + 8, metrics.height()
    corners = (
        (middle.x() - width / 2, beside.bottom() + 3),
        (middle.x() - width / 2, beside.top() - height - 3),
        (beside.right() + 3, middle.y() - height / 2),
        (beside.left() - width - 3, middle.y() - height / 2),
    )
    farthest = within.right() - width, within.bottom() - height
    places: list[tuple[float, float]] = np.clip(corners, 0, farthest).tolist()
    tags = [QRectF(x, y, width, height) for x, y in places]
    around = beside.adjusted(-width, -2 * height, width, 2 * height)
    near = list(filter(around.intersects, taken))

    def hidden(tag: QRectF) -> float:
        return sum(part.width() * part.height() for part in map(tag.intersected, near))

    painter.fillRect(tag := min(tags, key=hidden), QColor(theme.REJECTED_INK))
    write(painter, tag, words, "#ffffff")
    return tag
