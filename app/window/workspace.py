"""The main widget: the pages and their tabs."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QStackedWidget, QWidget

from smearscan.app.accounts import login
from smearscan.app.acquire.request import MoreRequest
from smearscan.app.io.logs import sentence_for
from smearscan.app.laboratory.lis.sending import withdrawal_advice
from smearscan.app.window import preferences, theme
from smearscan.app.window.accounts.gate import Gate
from smearscan.app.window.accounts.menu import LOCK_KEYS, AccountMenu
from smearscan.app.window.alert import Alert
from smearscan.app.window.background import BackgroundWorker, loading
from smearscan.app.window.dialog import ask
from smearscan.app.window.learning import LearningPage
from smearscan.app.window.lis.link import LisLink, warn_of_changed_order
from smearscan.app.window.review.page import ReviewPage
from smearscan.app.window.review.patient import PatientBar
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.widgets import (
    Action,
    button,
    column,
    not_none,
    panel,
    row,
    scrolling,
    shortcut,
    text,
)
from smearscan.app.window.wording import identity
from smearscan.app.window.worklist import WorklistPage
from smearscan.configs.errors import UserError
from smearscan.configs.settings import cases_folder

if TYPE_CHECKING:
    from smearscan.app.window.scan.page import ScanPage

CLOSING = (
    "A slide is being scanned. Stop the scan and close?\n\n"
    "What was scanned is saved. The case waits under Cases."
)
LOWERED = (
    "The stage is lowered, and only this window knows its way back to focus.\n\n"
    "Left as it is, it has to be raised by hand before the next scan."
)
OUTAGE = (
    "Your last changes are NOT SAVED yet. They wait in this window until the case is back, "
    "so leave the computer on. {cause}"
)
LEAVING = "The case is out of reach, and your last changes are not saved yet."
NO_MICROSCOPE = "This computer only reviews. Do that at the microscope's."


class Workspace(QWidget):
    """With a napari `viewer`, fields are shown in it. Without, the scan page shows them.

    The log-in is for the accounts of `case` if one is given, else for those of `folder`.
    """

    def __init__(
        self, viewer: Any = None, folder: Path | None = None, case: Path | None = None
    ) -> None:
        super().__init__()
        self._viewer, self._closing, self._shut_down = viewer, False, False
        self._scan: ScanPage | None = None
        self._loading = BackgroundWorker("scan page")
        self.opening: ReviewSession | None = None
        self.review: ReviewPage | None = None
        self.worklist = WorklistPage(folder or preferences.review_only_folder() or cases_folder())
        login.work_in(self.worklist.folder)
        self.learning = LearningPage(lambda: self.worklist.folder)
        self.pages = QStackedWidget()
        ways: dict[str, Action] = {
            "Scan": lambda: self._on_scan_page(lambda: None),
            "Cases": self.show_cases,
            "Review": lambda: self.show_page(self.review or self.worklist),
            "Training": lambda: self.show_page(self.learning),
        }
        self.tabs = {title: button(title, way, "tab") for title, way in ways.items()}
        for number, tab in enumerate(self.tabs.values(), 1):
            tab.setCheckable(True)
            tab.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            tab.setToolTip(f"Ctrl+{number}")
            shortcut(self, f"Ctrl+{number}", tab.click)
        self.caution = text("Research software, not a certified medical device", "quiet")
        self.caution.setMinimumWidth(1)
        self.brand = text("smearscan", "brand")
        # Pages fit `MIN_WINDOW`. In less room they scroll, and the window keeps its size.
        self.page_area, self.outage = scrolling(self.pages), Alert()
        self.lis = LisLink(lambda: self.worklist.folder)
        content = panel(column(self.outage, self.lis, (self.page_area, 1), gap=0))
        self.gate = Gate(content, case or self.worklist.folder)
        self.account = AccountMenu(self.gate, lambda: self.worklist.folder)
        self.patient: PatientBar | None = None
        self.header = row(self.brand, *self.tabs.values(), None, self.caution, self.account, gap=0)
        self.header.insertSpacing(self.header.count() - 1, 10)
        self.header.setContentsMargins(16, 0, 8, 0)
        self.setLayout(column(panel(self.header, "header"), (self.gate, 1), gap=0))
        self.setProperty("role", "ground")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setStyleSheet(theme.STYLE)
        self.worklist.opening.connect(self.open_case)
        self.worklist.resuming.connect(self.resume)
        self.worklist.folder_chosen.connect(self._choose_folder)
        self.account.failed.connect(self.show_error)
        self.account.lis_wanted.connect(self.lis.open_dialog)
        self.account.review_only_changed.connect(self._show_tabs)
        self.gate.changed.connect(self._show_account)
        self.gate.locking.connect(self._leave_idle_case)
        self.gate.switching.connect(self._hand_over)
        self.gate.stopping.connect(self._stop)
        shortcut(self, LOCK_KEYS, self.gate.lock)
        self.gate.open()
        self._show_account()

    @property
    def scan(self) -> "ScanPage":
        """Created on first use, so that a review loads no microscope."""
        if self._scan is None:
            from smearscan.app.window.scan.page import ScanPage

            self._scan = ScanPage(self._viewer)
            self._scan.reviewing.connect(self.open_case)
            self._scan.run.changed.connect(self._show_tabs)
            self._scan.counted_by_hand.connect(self.gate.idle.touch)
        return self._scan

    def show_page(self, page: QWidget) -> None:
        # Only the page in view is in the stack, so that it alone sets the minimum size.
        if (present := self.pages.currentWidget()) is not page:
            self.pages.addWidget(page)
            self.pages.setCurrentWidget(page)
            if present:
                self.pages.removeWidget(present)
        page.setFocus()
        self._show_tabs()

    def show_cases(self) -> None:
        if self._may_leave_case():
            self._close_review()
            self.show_page(self.worklist)
        self._show_tabs()

    def open_case(self, path: Path) -> None:
        def open_it() -> None:
            if not self.opening and self.leave_case():
                self.opening = ReviewSession(path)
                self.opening.open(self.worklist.who, self._opened, self._not_opened)

        self.gate.enter(path, open_it)

    def leave_case(self) -> bool:
        """False if the user would rather wait for a share, or an edit turns out to be unsaved."""
        return self._may_leave_case() and self._close_review()

    def resume(self, path: Path) -> None:
        self._on_scan_page(lambda: self.scan.resume(path))

    def show_error(self, error: BaseException) -> None:
        page: Any = self.pages.currentWidget() or self.worklist
        page.banner.fault(sentence_for(error))

    def shutdown(self) -> None:
        """Stop the scan, save pending edits, and release the microscope and the case."""
        if not self._shut_down:
            self._shut_down = True
            self._loading.close()
            for page in (self._scan, self.worklist, self.learning, self.lis, self.gate):
                if page is not None:
                    page.shutdown()
            for session in (self.review.session if self.review else None, self.opening):
                if session:
                    session.close()

    def showEvent(self, event: QShowEvent | None) -> None:
        not_none(self.window()).installEventFilter(self)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        """The window may be napari's, so its closing is watched and not overridden."""
        event = not_none(event)
        if event.type() == QEvent.Type.Close and watched is self.window():
            self._closing = self._may_close()
            event.setAccepted(self._closing)
            return not self._closing
        if event.type() == QEvent.Type.Hide and self._closing and not event.spontaneous():
            self.shutdown()
        return False

    def _may_close(self) -> bool:
        if self._shut_down:
            return True
        if not self._may_leave_case():
            return False
        if self._scan and self._scan.run.active:
            if not ask(self, CLOSING, "Stop and close", cancel="Keep scanning"):
                return False
        elif self._scan and (station := self._scan.station).unloaded:
            answer = ask(self, LOWERED, "Load and close", "Leave it lowered", cancel="Cancel")
            if answer == "Load and close":
                self.show_page(self.scan)
                station.do(station.loaded, lambda _: not_none(self.window()).close())
            if answer != "Leave it lowered":
                return False
        return self._close_review()

    def _opened(self) -> None:
        """The page is made and shown in two turns of the event loop, so that neither is long."""
        session = not_none(self.opening)
        try:
            page = ReviewPage(session, self.worklist.reviewer.text().strip())
        except Exception as error:
            return self._not_opened(error)
        session.read(lambda case: page, self._show_review)

    def _show_review(self, page: ReviewPage) -> None:
        session, self.review, self.opening = page.session, page, None
        self.review.earlier.look_in(self.worklist.folder, cases_folder())
        self.review.going_to_cell.connect(self._go_to_cell)
        self.review.scanning_more.connect(self._scan_more)
        self.review.signed_by.connect(self.worklist.reviewer.setText)
        self.review.signing.voided.connect(partial(self._voided, session.path))
        warn_of_changed_order(session, self.review.banner)
        session.waiting.connect(self._show_outage)
        self.patient = PatientBar(session, self.review)
        self.patient.corrected.connect(partial(self.open_case, session.path))
        self._place_patient(self.patient)
        if preferences.review_only_folder():
            for keys in ("Ctrl+G", "Ctrl+M"):
                self.review.buttons[keys].hide()
        self.worklist.banner.hide()
        self.show_page(self.review)

    def _voided(self, case: Path) -> None:
        self.show_cases()
        self.worklist.banner.notice(" ".join([f"{case.name} is void.", *withdrawal_advice(case)]))

    def _place_patient(self, bar: PatientBar) -> None:
        self.header.insertWidget(len(self.tabs) + 1, bar, 100)

    def _show_outage(self, cause: str) -> None:
        self.gate.unsaved = bool(cause and self.review)
        self.outage.show_lines([OUTAGE.format(cause=cause)] * self.gate.unsaved, "fault")

    def _may_leave_case(self) -> bool:
        return not self.gate.unsaved or bool(ask(self, LEAVING, "Discard them", cancel="Wait"))

    def _choose_folder(self, folder: Path) -> None:
        def show() -> None:
            login.work_in(folder)
            self.gate.enter(folder, partial(self.worklist.show_folder, folder))

        self.gate.enter(folder, show)

    def _show_account(self) -> None:
        self.worklist.set_account(self.gate.name)
        if not self.gate.locked and (page := self.pages.currentWidget()):
            page.setFocus()
        self._show_tabs()

    def _leave_idle_case(self, in_dialog: bool) -> None:
        """A locked window must not keep a case from a colleague at another computer."""
        if self.review and not (in_dialog or self.review.session.busy):
            if self.pages.currentWidget() is self.review:
                self.gate.after_unlocking(partial(self.open_case, self.review.session.path))
            self._close_review()

    def _hand_over(self) -> None:
        if self.opening:
            self.opening.close()
            self.opening = None
        self._close_review()

    def _stop(self) -> None:
        if self._scan:
            self._scan.run.stop()
            self._scan.station.halt()

    def _not_opened(self, error: BaseException) -> None:
        not_none(self.opening).close()
        self.opening = None
        self.show_error(error)

    def _close_review(self) -> bool:
        """Close the open review, and return whether all its pending edits were saved."""
        review, self.review = self.review, None
        if review is None:
            return True
        unsaved = review.session.close()
        for widget in (review, not_none(self.patient)):
            widget.hide()
            widget.deleteLater()
        self.patient = None
        self._show_outage("")
        if unsaved or self.pages.currentWidget() is review:
            self.show_page(self.worklist)
        if unsaved:
            case = identity(review.session.state.info.identifiers, review.session.path)
            self.worklist.banner.fault(f"{case}: not all was saved. {sentence_for(unsaved[0])}")
        return not unsaved

    def _scan_more(self, request: MoreRequest) -> None:
        self._on_scan_page(lambda: self.scan.scan_more(request), then=self._close_review)

    def _go_to_cell(self, path: Path, object_id: int) -> None:
        self._on_scan_page(
            partial(self.scan.go_to_cell, path, object_id, self.tabs["Review"].click)
        )

    def _on_scan_page(self, action: Action, then: Action = lambda: None) -> None:
        """At first use the page is made, styled and shown in three turns of the event loop."""

        def act() -> None:
            try:
                action()
            except UserError as error:
                self.show_error(error)
            else:
                self.show_page(self.scan)
                then()

        def enter(_: object = None) -> None:
            self.gate.enter(cases_folder(), act)
            self._show_tabs()

        def imported(_: object) -> None:
            page = self.scan
            self._loading.run(lambda: page, style)

        def style(page: QWidget) -> None:
            if page.parent() is None:
                page.setParent(self.pages)
                page.ensurePolished()
            self._loading.run(lambda: page, enter)

        if self._scan and not self._loading.pending:
            enter()
        elif not self._scan and preferences.review_only_folder():
            self.show_error(UserError(NO_MICROSCOPE))
        else:  # The microscope's libraries take a second to import.
            self._loading.run(_import_scan_page, imported, self.show_error)
        self._show_tabs()

    def _show_tabs(self) -> None:
        pages = self._scan, self.worklist, self.review, self.learning
        for tab, page in zip(self.tabs.values(), pages, strict=True):
            tab.setChecked(page is not None and page is self.pages.currentWidget())
            tab.setEnabled(not self.gate.locked)
        if self.patient:
            self.patient.setVisible(self._shows_patient())
        self.tabs["Scan"].setHidden(not self._scan and bool(preferences.review_only_folder()))
        self.tabs["Review"].setVisible(self.review is not None)
        phase = self._scan.run.phase if self._scan else "ready"
        doing: str = "daily check" if self._scan and self._scan.run.checking else phase
        doing = "loading" if self._loading.pending else doing
        self.tabs["Scan"].setText("Scan" if doing == "ready" else f"Scan ({doing})")
        if screen := self.gate.screen_lock:
            screen.show_scan(phase if self._scan else None)

    def _shows_patient(self) -> bool:
        return self.pages.currentWidget() is self.review and not self.gate.locked


@loading("the scan page")
def _import_scan_page() -> None:
    import_module("smearscan.app.window.scan.page")
