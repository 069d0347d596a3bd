"""Runs `smearscan ARGUMENTS...` until its window is drawn and has answered a key, and exits."""

import os

from PyQt6.QtCore import QEventLoop, Qt, QTimer
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QWidget

from smearscan.app import cli


def answer_a_key() -> None:
    """In a case, the first page of cells must be there too."""
    (window,) = (each for each in QApplication.topLevelWidgets() if each.isVisible())
    assert QTest.qWaitForWindowExposed(window, 60_000)
    QApplication.setActiveWindow(window)
    loop, timer = QEventLoop(), QTimer()
    timer.timeout.connect(lambda: _filled(window) and loop.quit())
    timer.start(10)
    loop.exec()
    window.repaint()
    QTest.keyClick(window.focusWidget(), Qt.Key.Key_4, Qt.KeyboardModifier.ControlModifier)
    os._exit(not window.tabs["Training"].isChecked())


def _filled(window: QWidget) -> bool:
    if window.review is None:
        return not window.opening
    view = window.review.browser.view
    return bool(view.page()) and all(map(view.thumbnails.get, view.page()))


if __name__ == "__main__":
    QApplication.exec = answer_a_key
    cli.main()
