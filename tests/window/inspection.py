"""Checks of what a window really displays, which do not rely on the window's own arithmetic."""

import re

import cv2
import numpy as np
from PyQt6.QtCore import QPoint, QRect

from benchmarks.window_user import wait
from smearscan.app.case.writer import CaseWriter
from smearscan.app.window import theme
from smearscan.app.window.graphics import to_array
from tests.store.cases import case_info, grid_of_cells, record, store


def coloured_case(path, fields=3):
    """Each cell's thumbnail is one plain colour of its own, so it can be found in a screenshot."""
    random = np.random.default_rng(0)
    with CaseWriter.create(path, case_info()) as writer:
        for number in range(fields):
            field, cells = record(str(number), 100 * number), grid_of_cells("blood", random)
            pixels = np.zeros((field.height_px, field.width_px, 3), np.uint8)
            for place, cell in enumerate(cells):
                x, y = int(cell.x_px), int(cell.y_px)
                pixels[y - 35 : y + 35, x - 37 : x + 38] = 40 + 10 * place, 30 + 25 * number, 200
            store(writer, field, cells, pixels=pixels)
        writer.finish("The region was covered.")
    return path


def fail_checks(path, *checks):
    with CaseWriter.resume(path) as writer:
        writer.record_checks(checks)
        writer.finish("The region was covered.")
    return path


def wholly_displayed(view, ids):
    """Those of `ids` whose colour fills a whole thumbnail's square on the screen."""
    window, canvas = view.window(), view.viewport()
    box = QRect(canvas.mapToGlobal(QPoint()), canvas.size()) & window.screen().availableGeometry()
    if box.isEmpty():
        return set()
    shot = window.grab(box.translated(-window.mapToGlobal(QPoint()))).toImage()
    pixels = to_array(shot)
    # A fractional scale may blend a pixel at each edge.
    side_px = view.side_px * view.devicePixelRatioF() - 2 * (view.devicePixelRatioF() % 1 > 0)
    found = set()
    for key in ids:
        picture = view.thumbnails.get(key)
        colour = np.array(picture.pixelColor(picture.rect().center()).getRgb()[:3])
        if cv2.countNonZero(cv2.inRange(pixels, colour - 2, colour + 2)) >= int(side_px) ** 2:
            found.add(key)
    return found


def watch_shown(page):
    """Returns a set that collects each cell counted as shown while it was not wholly displayed."""
    wrong, checked, mark = set(), set(), page.session.mark_shown

    def checking(ids):
        if new := set(ids) - checked:
            wrong.update(new - wholly_displayed(page.browser.view, new))
            checked.update(new)
        mark(ids)

    page.session.mark_shown = checking
    return wrong


def scale_fonts(window, factor):
    def scaled(match):
        return f"font-size: {round(int(match[1]) * factor)}px"

    window.setStyleSheet(re.sub(r"font-size: (\d+)px", scaled, theme.STYLE))


def unclipped(widget):
    """Whether the widget is visible at its full size, and no parent cuts any of it off."""
    whole = widget.visibleRegion().boundingRect() == widget.rect()
    needed = widget.minimumSizeHint()
    return whole and needed.boundedTo(widget.size()) == needed


def assert_fits(window, size, *buttons):
    """The window needs no more than `size`, is no larger, and displays these buttons whole."""
    for _ in range(12):  # A change of layout climbs one parent with each turn of the event loop.
        wait(4)
    for needed in (window.size(), window.minimumSize(), window.minimumSizeHint()):
        assert needed.width() <= size[0] and needed.height() <= size[1], needed
    if area := getattr(window, "page_area", None):
        hidden = area.horizontalScrollBar().maximum(), area.verticalScrollBar().maximum()
        assert hidden == (0, 0), f"the page is larger than the window by {hidden}"
    assert [each.text() for each in buttons if not unclipped(each)] == []
