"""The review page: galleries, the selected cell, the result and sign-off."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from smearscan.app.case.review import Review
from smearscan.app.io.logs import sentence_for
from smearscan.app.window.alert import Alert
from smearscan.app.window.banner import Banner
from smearscan.app.window.barcode import BarcodeGuard
from smearscan.app.window.review.browser import Browser
from smearscan.app.window.review.comparison import ComparisonDialog
from smearscan.app.window.review.confirming import ConfirmButton
from smearscan.app.window.review.detail import Detail
from smearscan.app.window.review.earlier_films import EarlierFilms
from smearscan.app.window.review.edits import EditBar
from smearscan.app.window.review.film_dialog import FilmDialog
from smearscan.app.window.review.grades import GradingDialog
from smearscan.app.window.review.heading import Heading
from smearscan.app.window.review.missed_cell import AddCellDialog
from smearscan.app.window.review.overrule import OverruleDialog
from smearscan.app.window.review.preparation import PreparationDialog
from smearscan.app.window.review.record import RecordDialog
from smearscan.app.window.review.report import ReportSaver
from smearscan.app.window.review.scan_more import ScanMoreDialog
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.review.signing_menu import SigningMenu
from smearscan.app.window.review.signoff import AmendDialog, SignDialog
from smearscan.app.window.review.tables.pages import OBJECTS, ReviewPages
from smearscan.app.window.review.trend_dialog import TrendDialog
from smearscan.app.window.widgets import (
    button,
    card,
    column,
    combo,
    row,
    scrolling,
    set_role,
    shortcut,
    text,
)
from smearscan.app.window.wording import display_name, failure_text, overruling_text
from smearscan.pipelines.registry import profile_names

UNSEEN = "Before signing, look at every deciding or unsure cell. Space brings the next page."
OFF_SCREEN = "The gallery is off the screen. Move or enlarge the window to see the cells."


class ReviewPage(QWidget):
    going_to_cell = pyqtSignal(object, int)
    scanning_more = pyqtSignal(object)
    signed_by = pyqtSignal(str)

    def __init__(self, session: ReviewSession, signer: str) -> None:
        super().__init__()
        self.session = session
        self._second_reading = False
        """Whether someone goes through a signed case's cells, to add their signature."""
        self.banner, self.heading = Banner(), Heading(session)
        self.browser, self.detail = Browser(session), Detail(session)
        self._objects = QWidget()
        self.editing = EditBar(session, self.browser, self._objects)
        self.pages = ReviewPages(session, self._objects, lambda: self.editing.held)
        self.reporting = ReportSaver(session, self.banner)
        self.signing = SigningMenu(session, self.reporting, signer, self)
        self.confirming = ConfirmButton(session, self.browser, self._objects)
        self.buttons = {
            "Space": button("", self._next_page, "primary"),
            "Return": button("", self._sign_or_amend),
            "Ctrl+P": button(
                "Report…", self.reporting.ask, tip="Save the report as a PDF (Ctrl+P)"
            ),
            "Ctrl+I": button(
                "Details…", self._show_record, tip="Figures, quality, history (Ctrl+I)"
            ),
            "Ctrl+R": button("Grade…", self._grade, tip="Grade from an overview (Ctrl+R)"),
            "Ctrl+G": button("Go to cell", self._go_to_cell, tip="Drive the stage there (Ctrl+G)"),
            "Ctrl+N": button("Add a cell…", self._add, tip="One that was missed (Ctrl+N)"),
            "Ctrl+E": button("Stain…", self._prepare, tip="Specimen and stain (Ctrl+E)"),
            "Ctrl+M": button("Scan more…", self._scan_more, tip="Of the same slide (Ctrl+M)"),
            "Ctrl+F": button("Film…", self._show_film, tip="The film around the cell (Ctrl+F)"),
            "Ctrl+D": button("Compare…", self._compare, tip="Large, and side by side (Ctrl+D)"),
            "Ctrl+H": button(
                "Patient's films…", self._show_trend, tip="Their results and trend (Ctrl+H)"
            ),
            "Ctrl+O": button("Overrule…", self._overrule, tip="If the check is wrong (Ctrl+O)"),
        }
        self.tag = button("Tag…", self.editing.annotate, tip="Tags and a comment (Ctrl+T)")
        self.earlier = EarlierFilms(session, self.buttons["Ctrl+H"])
        self.alert = Alert(self.buttons["Ctrl+O"])
        self.profile = combo(10)
        self._arrange()
        self._bind_keys()
        self._objects.setFocusProxy(self.browser.view)
        self.setFocusProxy(self.pages)
        self.pages.signing.connect(partial(self._press, "Return"))
        BarcodeGuard(self).read.connect(self._barcode_read)
        self.profile.activated.connect(self._choose_profile)
        self.browser.view.selected.connect(self._show_selected)
        self.signing.cells_to_see.connect(self._begin_second_reading)
        self.signing.signed_by.connect(self._signed)
        session.changed.connect(self._show_state)
        session.failed.connect(self.banner.fault)
        session.back.connect(self.banner.withdraw)
        self._show_state()
        self._show_selected()

    def _arrange(self) -> None:
        buttons, state = self.buttons, self.session.state
        self.profile.setPlaceholderText("Choose…")
        for name in sorted(profile_names(state.info.recipe.protocol)):
            self.profile.addItem(display_name(name), name)
        profile = row(text(state.settings.profile_title), (self.profile, 1))
        self.browser.charts.setMinimumHeight(30)
        left = card((self.browser.names, 0), (self.browser.charts, 1), profile, gap=6)
        left.setMinimumWidth(200)
        left.setMaximumWidth(310)
        right = card(scrolling(self.detail))
        right.setMinimumWidth(215)
        right.setMaximumWidth(440)
        for each in (buttons["Ctrl+D"], self.tag):
            self.detail.under_cell.addWidget(each)
        for keys in ("Ctrl+F", "Ctrl+G", "Ctrl+N", "Ctrl+M"):
            self.detail.beside_field.addWidget(buttons[keys])
        for keys in ("Ctrl+I", "Ctrl+R", "Ctrl+E", "Ctrl+P", "Return"):
            self.heading.beside_reasons.addWidget(buttons[keys])
        self.heading.beside_reasons.addWidget(self.signing)
        below = row((self.editing, 1), buttons["Space"], self.confirming)
        middle = card((self.browser, 1), below, gap=6)
        self._objects.setLayout(row((left, 10), (middle, 22), (right, 9)))
        self.heading.beside_verdict.addLayout(self.pages.tabs)
        self.setLayout(
            column(
                self.banner, card(self.heading), self.alert, self.earlier, (self.pages, 1), margin=8
            )
        )
        buttons["Ctrl+R"].setVisible(bool(state.settings.grades))
        buttons["Ctrl+E"].setVisible(bool(state.preparation))
        buttons["Ctrl+G"].setVisible(state.info.source == "scan")

    def _bind_keys(self) -> None:
        browser, view = self.browser, self.browser.view
        for keys in self.buttons:
            # On a button or a list that has the keyboard, Space and Enter keep their usual meaning.
            scope = self._objects if keys == "Ctrl+F" else self if "+" in keys else view
            shortcut(scope, keys, partial(self._press, keys))
        shortcut(view, "Enter", partial(self._press, "Return"))
        shortcut(self, "Esc", self._escape)
        for keys, way in {"Ctrl+Down": 1, "Ctrl+Up": -1}.items():
            shortcut(self._objects, keys, partial(browser.step, way))
        for keys, way in {"+": 1, "=": 1, "-": -1}.items():
            shortcut(self._objects, keys, partial(view.zoom, way))
        for keys, way in {"Ctrl+Right": 1, "Ctrl+Left": -1}.items():
            shortcut(self, keys, partial(self.pages.step, way))

    def _press(self, keys: str) -> None:
        if self.buttons[keys].isVisible():
            self.buttons[keys].click()
        elif keys == "Space" and self.confirming.due:
            self.confirming.show_next()

    def _barcode_read(self, code: str) -> None:
        ids = self.session.state.info.identifiers
        own = code and code in (ids.slide_id, ids.accession, ids.patient_id)
        if not self.banner.shows_fault:
            whose = "is this case's" if own else "is not this case's"
            self.banner.notice(f"A barcode was read, and nothing was changed. {code} {whose}.")

    def _next_page(self) -> None:
        if not len(self.session.state.unseen) and self.pages.waiting:
            return self.pages.open(self.pages.waiting[0])
        self.browser.show_next_unseen()
        if not self.browser.view.page():
            self.banner.notice(OFF_SCREEN)

    def _escape(self) -> None:
        self.banner.hide()
        (self.pages.table or self).browser.brush({})
        self.setFocus()

    def _show_selected(self) -> None:
        current = self.browser.view.selection.current
        self.detail.show_object(current)
        self.buttons["Ctrl+G"].setEnabled(current is not None)
        self.tag.setEnabled(current is not None and not self.session.state.locked)

    def _show_state(self) -> None:
        state, onward, sign = self.session.state, self.buttons["Space"], self.buttons["Return"]
        unseen = len(state.unseen) if self._second_reading or not state.locked else 0
        further = [f"{state.tables[name].kind.title} (Space)" for name in self.pages.waiting]
        onward.setText(f"{unseen:,} to see (Space)" if unseen else [*further, "All seen"][0])
        onward.setEnabled(bool(unseen or further))
        if not unseen and self.banner.sentence.text() == UNSEEN:
            self.banner.hide()
        onward.setVisible((self._second_reading or not state.locked) and not self.confirming.due)
        self.confirming.setVisible(self.confirming.due)
        sign.setText("Amend…" if state.signature else "Sign… (Enter)")
        sign.setEnabled(not state.read_only)
        set_role(
            sign, "" if unseen or further or state.locked or self.confirming.due else "primary"
        )
        set_role(self.buttons["Ctrl+P"], "primary" if state.signature else "")
        self.buttons["Ctrl+N"].setEnabled(not state.locked)
        self.buttons["Ctrl+E"].setEnabled(not state.locked)
        extensible = state.info.source in ("scan", "manual") and state.status != "scanning"
        self.buttons["Ctrl+M"].setVisible(extensible and not state.locked)
        self.profile.setEnabled(not state.locked)
        name = state.info.recipe.profile_name
        if name and self.profile.findData(name) < 0:
            self.profile.addItem(display_name(name), name)
        self.profile.setCurrentIndex(self.profile.findData(name) if name else -1)
        self._show_preconditions()

    def _show_preconditions(self) -> None:
        state = self.session.state
        failed = [failure_text(check) for check in state.failed_preconditions]
        overruled = filter(None, map(overruling_text, state.result.checks))
        self.alert.show_lines([*failed, *overruled], "fault" if failed else "notice")
        self.buttons["Ctrl+O"].setVisible(bool(failed) and not state.locked)

    def _overrule(self) -> None:
        self.setFocus()  # Else the keyboard would come back to a button that has gone.
        OverruleDialog(self.session, self).open()

    def _choose_profile(self) -> None:
        name = self.profile.currentData()
        self.session.edit(lambda review: review.set_profile(name))
        self.setFocus()

    def _sign_or_amend(self) -> None:
        # Changes still being saved may bring in cells to see, so the answer waits for them.
        if not self.editing.held:
            self.editing.held = True
            self.banner.hide()
            self.session.edit(Review.refresh, lambda _: self._offer_signing(), self._not_offered)

    def _not_offered(self, error: BaseException) -> None:
        self.editing.held = False
        self.banner.fault(sentence_for(error))

    def _offer_signing(self) -> None:
        state, self.editing.held = self.session.state, False
        if self.banner.shows_fault:  # One of those changes was not saved.
            return
        if state.signature:
            AmendDialog(self.session, self).open()
        elif state.status == "scanning":
            self.banner.notice("The slide is still being scanned. Sign once the scan has ended.")
        elif len(state.unseen):
            self.banner.notice(UNSEEN)
            self.pages.open(OBJECTS)
            self.browser.show_next_unseen()
        else:
            dialog = SignDialog(self.session, self.signing.signer, self)
            dialog.signed_by.connect(self._signed)
            dialog.open()

    def _signed(self, name: str) -> None:
        self.signing.signer, self._second_reading = name, False
        self._show_state()
        self.signed_by.emit(name)

    def _begin_second_reading(self) -> None:
        self._second_reading = True
        self._show_state()
        self.banner.notice(UNSEEN)
        self.pages.open(OBJECTS)
        self.browser.show_next_unseen()

    def _show_record(self) -> None:
        RecordDialog(self.session, self).open()

    def _show_film(self) -> None:
        dialog = FilmDialog(self.session, self.browser.view.selection.current, self)
        dialog.selected.connect(self.browser.select)
        dialog.open()

    def _compare(self, other_case: Path | None = None) -> None:
        films = {film.path: film.title for film in reversed(self.earlier.films)}
        dialog = ComparisonDialog(self.session, self.browser.view.selection.chosen, films, self)
        if other_case:
            dialog.picker.open_case(other_case)
        dialog.open()

    def _show_trend(self) -> None:
        dialog = TrendDialog(self.session, self.earlier.films, self)
        dialog.comparing.connect(self._compare)
        dialog.open()

    def _grade(self) -> None:
        GradingDialog(self.session, self).open()

    def _scan_more(self) -> None:
        ScanMoreDialog(self.session, self.scanning_more.emit, self).open()

    def _prepare(self) -> None:
        PreparationDialog(self.session, self).open()

    def _add(self) -> None:
        current = self.browser.view.selection.current
        field_id = 1 if current is None else int(self.session.state.value(current, "field"))
        AddCellDialog(self.session, field_id, self).open()

    def _go_to_cell(self) -> None:
        self.going_to_cell.emit(self.session.path, self.browser.view.selection.current)
