"""Where widgets lie on the screen. Sizes are in device-independent pixels."""

from PyQt6.QtCore import QPoint, QRect, QSize, QTimer
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QApplication, QWidget

from smearscan.app.window.widgets import not_none

MIN_WINDOW = QSize(900, 430)
"""Every page fits this: 1366×768 at 150 %, or 1920×1080 at 200 %, less task bar and title bar."""
TITLE_BAR_PX = 32
FOLLOW_MS = 200


def visible_rect(widget: QWidget) -> QRect:
    """The part of `widget` that lies inside its parents and on a screen, in its own coordinates.

    Task bars are left out. Of a widget that spans screens, it is the part on the main one of them.
    """
    box, part = _global_rect(widget), widget
    while not part.isWindow():
        part = not_none(part.parentWidget())
        box &= _global_rect(part)
    parts = (box & screen.availableGeometry() for screen in QApplication.screens())
    largest = max(parts, key=lambda each: each.width() * each.height(), default=QRect())
    return largest.translated(-widget.mapToGlobal(QPoint()))


def usable_rect(window: QWidget) -> QRect:
    """Where the contents of a window can lie, with its title bar on the screen."""
    return not_none(window.screen()).availableGeometry().adjusted(0, TITLE_BAR_PX, 0, 0)


def maximize(window: QWidget) -> None:
    """Show a main window. Its fixed minimum size overrides whatever its contents ask for."""
    room = usable_rect(window)
    window.setMinimumSize(MIN_WINDOW.boundedTo(room.size()))
    window.setGeometry(room)
    window.showMaximized()


def keep_on_screen(window: QWidget) -> None:
    """Shrink and move a top-level window until it lies wholly on its screen."""
    room, box = usable_rect(window), window.geometry()
    box.setSize(box.size().boundedTo(room.size()))
    box.moveLeft(max(room.left(), min(box.left(), room.right() + 1 - box.width())))
    box.moveTop(max(room.top(), min(box.top(), room.bottom() + 1 - box.height())))
    if box != window.geometry():
        window.setGeometry(box)


class OnScreenArea(QWidget):
    """Holds `content` in the part of itself that is on the screen, so none of it is cut off."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self._content = content
        content.setParent(self)
        self.setMinimumSize(content.minimumSize())
        self.setProperty("role", "clear")
        # Qt tells a child nothing when its window is moved.
        timer = QTimer(self)
        timer.timeout.connect(self._place)
        timer.start(FOLLOW_MS)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._place()

    def _place(self) -> None:
        visible = visible_rect(self)
        too_small = visible.size().expandedTo(self.minimumSize()) != visible.size()
        self._content.setGeometry(self.rect() if too_small else visible)


def _global_rect(widget: QWidget) -> QRect:
    return QRect(widget.mapToGlobal(QPoint()), widget.size())
