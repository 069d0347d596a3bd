"""A person at the window: real key and mouse events, and patience. Benchmarks use it too."""

import time

from PyQt6.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer
from PyQt6.QtGui import QKeySequence
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from smearscan.app.window.launch import open_window

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
SMALL_SCREEN = 1366, 700
"""What 1366×768 leaves beside a title bar and a task bar."""


def wait(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, Qt.TimerType.PreciseTimer, loop.quit)
    loop.exec()


def until(condition, seconds=200, every_ms=20):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "the window never got there"
        wait(every_ms)
    return answer


class User:
    def __init__(self, size=SMALL_SCREEN, **opening):
        self.window = open_window(**opening)
        self.keystrokes = self.clicks = 0
        self.resize(*size)

    def resize(self, width, height):
        self.window.showNormal()
        self.window.setGeometry(0, 0, width, height)
        wait(50)

    def leave(self):
        self.window.shut()
        while dialog := QApplication.activeModalWidget():
            dialog.close()
        self.window.close()
        self.window.deleteLater()
        wait(0)

    def focused(self):
        """With no window manager, nothing but this gives a window the keyboard."""
        top = QApplication.activeModalWidget() or self.window
        QApplication.setActiveWindow(top)
        return top.focusWidget() or top

    def press(self, *keys):
        for each in keys:
            chord = QKeySequence(each)[0]
            QTest.keyClick(self.focused(), chord.key(), chord.keyboardModifiers())
            self.keystrokes += 1

    def type(self, text):
        QTest.keyClicks(self.focused(), text)

    def click(self, widget, at=None, held=PLAIN):
        assert widget.isVisible() and widget.isEnabled()
        self.focused()
        QTest.mouseClick(widget, LEFT, held, _point(at) if at else widget.rect().center())
        self.clicks += 1

    def drag(self, widget, start, end):
        start, end = _point(start), _point(end)
        QTest.mousePress(widget, LEFT, PLAIN, start)
        for place in ((start + end) / 2, end):
            QTest.mouseMove(widget, place)
        QTest.mouseRelease(widget, LEFT, PLAIN, end)

    def dialog(self, kind):
        until(lambda: isinstance(QApplication.activeModalWidget(), kind))
        return QApplication.activeModalWidget()

    def review(self):
        """The review page, once it has caught up and its cells have been looked at."""
        page = until(lambda: self.window.review)
        session, view = page.session, page.browser.view

        def settled():
            state, cells = session.state, view.page()
            seen = state.locked or state.table["shown"].loc[cells].all()
            return seen and not session.busy and all(map(view.thumbnails.get, cells))

        until(settled)
        return page

    def look_at_everything(self):
        while len(self.review().session.state.unseen):
            self.press("Space")


def _point(place):
    return place.toPoint() if isinstance(place, QPointF) else QPoint(place)
