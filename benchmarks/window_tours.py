"""A user's ways through the window, watched step by step: `TOUR PATH SIZE` prints them as JSON.

Each runs in a new process, so that what is loaded at first use counts. It imports little for the
same reason.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from itertools import cycle
from pathlib import Path

from PyQt6.QtCore import QObject, QPoint
from PyQt6.QtWidgets import QApplication, QDialog, QFileDialog, QWidget

from benchmarks.heartbeat import BEAT_MS, Heartbeat
from benchmarks.window_user import User, until, wait

LARGE_SCREEN = 1920, 1080
REPEATS = 4
PATIENCE_S = 3000


class Person(User):
    def pause(self) -> None:
        """The window gets its turn between two keys."""
        super().pause()
        wait(2 * BEAT_MS)


def review(beat: Heartbeat, user: User, case: Path, size: int) -> None:
    """It relabels cells, signs the case and amends it."""
    window = user.window
    window.worklist.reviewer.setText("Reviewer A")
    with beat("open a case"):
        window.open_case(case)
        page = until(lambda: window.review)
        until(lambda: _pictured(page.browser.view))
    session = page.session
    _browse(beat, user, page.browser, [each.key for each in session.state.settings.labels[:2]], "")
    for order in range(REPEATS):
        with beat("sort"):
            page.browser.order.setCurrentIndex(order % (page.browser.order.count() - 1) + 1)
            page.browser.order.activated.emit(0)
            until(lambda: _pictured(page.browser.view))
    with beat("relabel a whole gallery, and undo"):
        for key in ("Ctrl+A", "X", "Z"):
            user.press(key)
            until(lambda: not session.busy)
    with beat("look closer, side by side"):
        user.press("Home", "Shift+Right", "Shift+Right")
        dialog = _dialog(user, "Ctrl+D")
        until(lambda: all(pane.view.picture for pane in dialog.panes))
        _close(dialog)
    with beat("the film: open, whole, drag, 1:1"):
        film = (dialog := _dialog(user, "Ctrl+F")).film
        until(lambda: film.film and not film.pictures.busy)
        user.press("0")
        until(lambda: not film.pictures.busy, PATIENCE_S)
        user.drag(film, QPoint(600, 400), QPoint(500, 400))
        wait(100)
        user.press("1")
        until(lambda: not film.pictures.busy)
        _close(dialog)
    for keys in ("Ctrl+I", "Ctrl+N", "Ctrl+R"):
        if page.buttons[keys].isVisible():
            with beat("details, add a cell, overview"):
                dialog = _dialog(user, keys)
                _settle(session)
                _close(dialog)
    for name in session.state.tables:
        with beat("red cells and platelets: open"):
            page.pages.open(name)
            until(lambda: _pictured(page.pages.table.browser.view))
        _browse(beat, user, page.pages.table.browser, ["X"], "red cells and platelets: ")
        with beat("red cells and platelets: whole film"):
            page.pages.table.browser.large_film.click()
            wait(100)
            (film := page.pages.table.browser.film).fit()
            until(lambda: not film.pictures.busy, PATIENCE_S)
    page.pages.open("")
    session.edit(lambda review: review.mark_shown(review.unseen()))
    user.review()
    with beat("sign"):
        user.sign("Reviewer A", "Verified")
    with beat("save the report"):
        page.reporting.ask()
        dialog = user.dialog(QFileDialog)
        wait(300)
        dialog.fileSelected.emit(str(case.with_suffix(".pdf")))
        _close(dialog)
        until(lambda: "is saved" in page.banner.sentence.text())
    with beat("amend, and close the case"):
        dialog = _dialog(user, "Return")
        user.answer("Timing")
        until(lambda: dialog.closed)
        user.press("Ctrl+2")


def _browse(beat: Heartbeat, user: User, browser: QWidget, keys: list[str], prefix: str) -> None:
    session, view = user.window.review.session, browser.view
    browser.open(max(browser.galleries.values(), key=lambda each: len(each.ids)).key)
    for title, turns in {"scroll a page": ["PgDown"], "relabel": keys, "undo": ["Z"]}.items():
        for _, key in zip(range(REPEATS), cycle(turns)):
            until(lambda: not session.busy)
            with beat(f"{prefix}scroll, relabel, undo" if prefix else title):
                user.press(key)
                until(lambda: _pictured(view) and not session.busy, every_ms=5)


def worklist(beat: Heartbeat, user: User, folder: Path, cases: int) -> None:
    page = user.window.worklist
    with beat("list the cases"):
        page.show_folder(folder)
        until(lambda: len(page.cases.entries) >= cases)
        until(lambda: not page._work.pending)
    with beat("search, filter, scroll"):
        for key in (*"P-47", *["Backspace"] * 4, "Down"):
            user.press(key)
        for status in ("Signed", "To review", "All"):
            user.click(page.status.buttons[status])
            wait(30)
        page.table.setFocus()
        for key in ("PgDown", "Ctrl+End", "Ctrl+A", "Ctrl+T", "Ctrl+T"):
            user.press(key)
    with beat("check the list again"):
        page.refresh()
        until(lambda: not page._work.pending)


def orders(beat: Heartbeat, user: User, listed: Path, count: int) -> None:
    with beat("laboratory system: load and list orders"):
        user.window.lis.open_dialog()
        dialog = until(QApplication.activeModalWidget)
        user.click(dialog.page.buttons["Orders"])
        dialog.load(str(listed))
        until(lambda: len(dialog.orders.rows) == count or dialog.problem.isVisible())
        assert not dialog.problem.isVisible(), dialog.problem.text()
        _close(dialog)


def bench(beat: Heartbeat, user: User, folder: Path, size: int) -> None:
    """On the small twin of `tray_bench`, which must be the only instrument of the laboratory."""
    page = _scan_page(beat, user, "dna")
    with beat("daily check, and its chart"):
        user.click(page.instruments.check)
        user.click(page.banner.remedy)
        until(lambda: not page.run.active, PATIENCE_S)
        user.click(page.quality.chart)
        dialog = until(QApplication.activeModalWidget)
        until(lambda: dialog.picture.image)
        _close(dialog)
    with beat("start a slide from the form"):
        page.form.ids["slide_id"].setFocus()
        user.type("F-1")
        user.click(page.controls.buttons["Start"])
        until(lambda: page.run.phase == "finished", PATIENCE_S)
        user.click(page.controls.buttons["Next slide"])
    with beat("tray: load and scan two slides"):
        user.click(page.tray.button)
        dialog = until(QApplication.activeModalWidget)
        for barcode in ("T-1", "T-2"):
            user.answer(barcode)
            until(dialog.said.text)
        user.click(dialog.buttons["Start"])
        until(lambda: not page.run.active, PATIENCE_S)
        _close(until(QApplication.activeModalWidget))


def training(beat: Heartbeat, user: User, folder: Path, size: int) -> None:
    """On the signed blood cases in `folder`."""
    page = user.window.learning
    user.window.worklist.folder = folder
    with beat("train"):
        user.press("Ctrl+4")
        user.click(page.train)
        until(lambda: not page.busy, PATIENCE_S)
        assert page.comparison.toPlainText(), page.banner.sentence.text()


def scan(beat: Heartbeat, user: User, request_file: Path, size: int) -> None:
    page = _scan_page(beat, user, json.loads(request_file.read_bytes())["protocol"])
    from smearscan.app.acquire.scan import ScanRequest, instrument_for
    from smearscan.app.window.scan.station import Setup

    request = ScanRequest.model_validate_json(request_file.read_bytes())
    page.station.use(Setup(instrument_for(request), request.seed, request.properties))
    until(lambda: not page.station.commands)
    wait(500)
    with beat("scan"):
        page.start(request)
        until(lambda: not page.run.active, PATIENCE_S, every_ms=50)
    assert page.run.phase == "finished", page.banner.sentence.text()


def _scan_page(beat: Heartbeat, user: User, protocol: str) -> QWidget:
    with beat("first open the scan page, and the live view"):
        user.press("Ctrl+1")
        until(user.window.tabs["Scan"].isChecked)
        page = user.window.scan
        user.click(page.form.protocol.buttons[protocol])
        until(lambda: page.monitor.meter.value and not page.station.commands)
        wait(500)
    return page


def _pictured(view: QWidget) -> bool:
    return all(map(view.thumbnails.get, view.page()))


def _dialog(user: User, keys: str) -> QDialog:
    user.press(keys)
    return until(QApplication.activeModalWidget)


def _settle(session: QObject) -> None:
    """Wait for all that was asked of the case so far."""
    done: list[None] = []
    session.read(lambda case: None, done.append)
    until(lambda: done and not session.busy)


def _close(dialog: QDialog) -> None:
    wait(100)
    dialog.reject()
    wait(30)


TOURS: dict[str, Callable[[Heartbeat, User, Path, int], None]] = {
    each.__name__: each for each in (review, worklist, orders, bench, training, scan)
}


def main(tour: str, path: str, size: str) -> None:
    user, beat = Person(LARGE_SCREEN, worklist=True), Heartbeat()
    wait(200)
    TOURS[tour](beat, user, Path(path), int(size))
    print(json.dumps({title: asdict(step) for title, step in beat.steps.items()}))
    user.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
