"""Start-up of the Qt application and the main window."""

import signal
import sys
from pathlib import Path

from PyQt6.QtCore import QCoreApplication, Qt
from PyQt6.QtWidgets import QApplication

from smearscan.app.acquire.request import MoreRequest, ScanRequest
from smearscan.app.case.files import INDEX
from smearscan.app.window import preferences, theme
from smearscan.app.window.background import loading
from smearscan.app.window.screen import maximize
from smearscan.app.window.workspace import Workspace

_kept: list[QApplication] = []


def launch(
    request: ScanRequest | MoreRequest | None = None,
    resume: Path | None = None,
    review: Path | None = None,
    worklist: bool = False,
) -> None:
    """Run the window until it is closed. `review` is a case, or a folder of cases."""
    window = open_window(request, resume, review, worklist)
    # PyQt ends the process on an error in a slot, unless a hook takes it.
    hook, sys.excepthook = sys.excepthook, lambda kind, error, trace: window.show_error(error)
    interrupt = signal.signal(signal.SIGINT, lambda *_: interrupted(window))
    try:
        QApplication.exec()
    finally:
        sys.excepthook = hook
        signal.signal(signal.SIGINT, interrupt)
        window.shutdown()


def interrupted(window: Workspace) -> None:
    """Ctrl+C in the terminal ends the program, unless that would lose edits unnoticed."""
    if window.leave_case():
        QApplication.exit()


@loading("the first page")
def open_window(
    request: ScanRequest | MoreRequest | None = None,
    resume: Path | None = None,
    review: Path | None = None,
    worklist: bool = False,
) -> Workspace:
    application()
    one_case = review is not None and (review.is_file() or (review / INDEX).exists())
    scanning = (
        request.out if isinstance(request, ScanRequest) else request.case if request else resume
    )
    window = Workspace(folder=None if one_case else review, case=review if one_case else scanning)

    def begin() -> None:
        if isinstance(request, MoreRequest):
            window.scan.scan_more(request)
        elif request:
            window.scan.start(request)
        elif resume:
            window.scan.resume(resume)

    if scanning:
        window.gate.enter(scanning, begin)
    reviewing = review or worklist or (not scanning and preferences.review_only_folder())
    window.show_page(window.worklist if reviewing else window.scan)
    if review and one_case:
        window.open_case(review)
    window.setWindowTitle("smearscan")
    maximize(window)
    return window


def application() -> QApplication:
    if not isinstance(app := QApplication.instance(), QApplication):
        QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
        QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_DontCreateNativeWidgetSiblings)
        # Qt takes the GIL for each call into Python, and must not wait long for it.
        sys.setswitchinterval(0.0002)
        _kept.append(app := QApplication(["smearscan"]))
    app.setStyle("Fusion")
    app.setPalette(theme.palette())
    return app
