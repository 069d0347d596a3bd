"""Opening the window."""

import signal
import sys
from pathlib import Path

from PyQt6.QtCore import QCoreApplication, Qt
from PyQt6.QtWidgets import QApplication

from smearscan.app.acquire.request import ScanRequest
from smearscan.app.case.files import INDEX
from smearscan.app.window import theme
from smearscan.app.window.background import settle
from smearscan.app.window.widgets import sure
from smearscan.app.window.workspace import Workspace

_kept: list[QApplication] = []


def launch(
    request: ScanRequest | None = None,
    resume: Path | None = None,
    review: Path | None = None,
    worklist: bool = False,
) -> None:
    """Returns when the window is closed. `review` is a case, or a folder of cases."""
    window = open_window(request, resume, review, worklist)
    # PyQt ends the process on an error in a slot, unless a hook takes it.
    hook, sys.excepthook = sys.excepthook, lambda kind, error, trace: window.complain(error)
    interrupt = signal.signal(signal.SIGINT, lambda *_: QApplication.exit())
    try:
        QApplication.exec()
    finally:
        sys.excepthook = hook
        signal.signal(signal.SIGINT, interrupt)
        window.shut()


def open_window(
    request: ScanRequest | None = None,
    resume: Path | None = None,
    review: Path | None = None,
    worklist: bool = False,
) -> Workspace:
    application()
    settle("pandas and Qt")
    one_case = review is not None and (review.is_file() or (review / INDEX).exists())
    window = Workspace(folder=None if one_case else review)
    if request:
        window.scan.start(request)
    elif resume:
        window.scan.resume(resume)
    window.turn_to(window.worklist if review or worklist else window.scan)
    if review and one_case:
        window.open_case(review)
    window.setWindowTitle("smearscan")
    window.resize(sure(window.screen()).availableSize())
    window.showMaximized()
    return window


def application() -> QApplication:
    if not isinstance(app := QApplication.instance(), QApplication):
        QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
        QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_DontCreateNativeWidgetSiblings)
        # Each OpenGL call gives up the interpreter, and must not wait long to get it back.
        sys.setswitchinterval(0.001)
        _kept.append(app := QApplication(["smearscan"]))
    app.setStyle("Fusion")
    app.setPalette(theme.palette())
    return app
