"""The worklist page: the cases of a folder, flagged ones first."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from PyQt6.QtCore import QEvent, QItemSelectionModel, QObject, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QKeySequence, QResizeEvent, QShowEvent
from PyQt6.QtWidgets import (
    QAbstractItemView,
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QTableView,
    QWidget,
)

from smearscan.app.case.entry import Entry, matching
from smearscan.app.case.worklist import FIRST_SLICE_S, SLICE_S, catalogue_of, slides_of
from smearscan.app.laboratory.housekeeping import due_cases, space_text
from smearscan.app.window.archiving import Archiving
from smearscan.app.window.background import BackgroundWorker
from smearscan.app.window.banner import Banner
from smearscan.app.window.case_table import TITLES, CaseTable
from smearscan.app.window.message import Message
from smearscan.app.window.widgets import (
    Choice,
    button,
    card,
    column,
    message_row,
    not_none,
    row,
    shortcut,
    text,
    toggle,
)
from smearscan.app.window.wording import count_text
from smearscan.configs.errors import UserError
from smearscan.configs.laboratory import laboratory_of
from smearscan.configs.settings import login_name

REFRESH_MS = 5000
OUT_OF_REACH = "is out of reach. This list may be out of date."
SHOWN = {
    "All": (),
    "Scanning": ("scanning", "interrupted"),
    "To review": ("to review",),
    "Signed": ("signed",),
}
DUE = "Due"
WIDTHS_PX = {"Result": 210, "Protocol": 150, "Cells": 70, "Size": 75, "Scanned": 130, "Status": 220}
IDS, ID_SHARE = ("Slide", "Accession"), 0.26
"""Each takes this share of the other columns' room. The patient's id and name have the rest."""


@dataclass(frozen=True)
class Listing:
    entries: list[Entry] = field(default_factory=list)
    unread: int = 0
    """The cases that are still to be read or checked."""
    space: str = ""
    retention_days: int = 0


def _listing(folder: Path, remembered: bool) -> Listing:
    catalogue, days = catalogue_of(folder), 0
    if remembered and (entries := catalogue.remembered()):
        unread = len(entries)
    else:
        entries, left = catalogue.refresh(seconds=FIRST_SLICE_S if remembered else SLICE_S)
        unread = len(left)
    with suppress(UserError):  # The Laboratory dialog, and any scan, say what is wrong.
        days = laboratory_of(folder).retention_days
    return Listing(entries, unread, space_text(folder, entries), days)


class WorklistPage(QWidget):
    opening = pyqtSignal(object)
    resuming = pyqtSignal(object)
    folder_chosen = pyqtSignal(object)

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self._listing, self._patient = folder, Listing(), ""
        self.banner, self._work = Banner(), BackgroundWorker("worklist")
        self.search, self.reviewer = QLineEdit(), QLineEdit()
        self.search.setPlaceholderText("Search by slide, patient, accession or result")
        self.reviewer.setPlaceholderText(login_name())
        self.reviewer.setToolTip("Your changes are logged under this name.")
        self.status = Choice({title: title for title in (*SHOWN, DUE)}, len(SHOWN) + 1)
        self.status.buttons[DUE].setToolTip("Those that the retention rule proposes to archive.")
        self.status.buttons[DUE].hide()
        self.archiving = Archiving(self.banner, self.refresh)
        self.archive = button("Archive…", lambda: self.archiving.archive(self._to_archive()))
        self.patient = toggle("This patient's slides", self._show_patient)
        self.patient.setToolTip("Ctrl+T")
        self.cases, self.table = CaseTable(), QTableView()
        self._where = Message("Reading the cases…", "quiet", max_lines=2)
        self.open = button("Open (Enter)", self._open, "primary")
        self.resume = button(
            "Resume the scan", lambda: self.resuming.emit(not_none(self.current).path)
        )
        top = row((self.search, 3), self.status, None, text("Reviewer"), (self.reviewer, 1))
        other = button("Another folder…", self._choose_folder)
        bottom = message_row(self._where, other, self.archive, self.patient, self.resume, self.open)
        self.setLayout(column(self.banner, (card(top, (self.table, 1), bottom), 1), margin=8))
        self._set_up_table()
        self._connect()
        self._show_current()

    @property
    def current(self) -> Entry | None:
        index = self.table.currentIndex()
        return self.cases.entries[index.row()] if index.isValid() else None

    @property
    def who(self) -> str:
        return self.reviewer.text().strip() or self.reviewer.placeholderText()

    def refresh(self) -> None:
        """What the folder's catalogue remembers is shown at once, and checked straight after."""
        if self.isVisible() and not self._work.pending:
            self._list(remembered=not self._listing.entries)

    def show_folder(self, folder: Path) -> None:
        self.folder = folder
        self._list(remembered=True)

    def set_account(self, name: str | None) -> None:
        """With an account, the reviewer's name is not typed."""
        self.reviewer.setEnabled(name is None)
        if name:
            self.reviewer.setText(name)

    def shutdown(self) -> None:
        self.archiving.close()
        self._work.close()

    def showEvent(self, event: QShowEvent | None) -> None:
        self.refresh()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        room_px = self.table.width() - sum(WIDTHS_PX.values())
        for title in IDS:
            self.table.setColumnWidth(TITLES.index(title), round(ID_SHARE * room_px))

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        """The keyboard rests in the search box, so Ctrl+A there also selects the cases found."""
        pressed = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if pressed and cast(QKeyEvent, event).matches(QKeySequence.StandardKey.SelectAll):
            self.table.selectAll()
        return False

    def _set_up_table(self) -> None:
        table, header = self.table, not_none(self.table.horizontalHeader())
        table.setModel(self.cases)
        table.setShowGrid(False)
        table.setWordWrap(False)
        table.setTabKeyNavigation(False)
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        not_none(table.verticalHeader()).hide()
        not_none(table.verticalHeader()).setDefaultSectionSize(34)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        # With the table's selection, it would ask after every selected row at each redraw.
        header.setSelectionModel(QItemSelectionModel(self.cases, header))
        header.setMinimumSectionSize(70)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for title, width in WIDTHS_PX.items():
            header.setSectionResizeMode(TITLES.index(title), QHeaderView.ResizeMode.Fixed)
            header.resizeSection(TITLES.index(title), width)
        for title in IDS:
            header.setSectionResizeMode(TITLES.index(title), QHeaderView.ResizeMode.Fixed)

    def _connect(self) -> None:
        self.setFocusProxy(self.search)
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self._narrow)
        self.status.chosen.connect(self._narrow)
        self.table.doubleClicked.connect(self._open)
        not_none(self.table.selectionModel()).currentChanged.connect(self._show_current)
        not_none(self.table.selectionModel()).selectionChanged.connect(self._show_current)
        self._work.failed.connect(self.banner.fault)
        for keys in ("Return", "Enter"):
            shortcut(self.table, keys, self._open)
        for box in (self.search, self.reviewer):
            box.returnPressed.connect(self._open)
        shortcut(self, "Ctrl+T", self.patient.click)
        shortcut(self.search, "Down", lambda: self._select(self.table.currentIndex().row() + 1))
        shortcut(self.search, "Up", lambda: self._select(self.table.currentIndex().row() - 1))
        timer = QTimer(self)
        timer.timeout.connect(self.refresh)
        timer.start(REFRESH_MS)

    def _list(self, remembered: bool) -> None:
        folder = self.folder
        self._work.run(lambda: _listing(folder, remembered), self._listed)

    def _listed(self, listing: Listing) -> None:
        if self._listing.entries and not listing.entries and not self.folder.is_dir():
            self._where.setText(f"{self.folder} {OUT_OF_REACH}")
            return
        old, self._listing = self._listing, listing
        self.status.buttons[DUE].setVisible(bool(listing.retention_days))
        if (listing.entries, listing.retention_days) != (old.entries, old.retention_days):
            # A case that has just been signed sinks, and the next one to review takes its place.
            kept, top = self.current, not_none(self.table.verticalScrollBar()).value()
            if old.unread and self.table.currentIndex().row() == 0:
                kept = None  # It was first only among those that had been read so far.
            self.cases.replaced = {each.replaces for each in listing.entries} - {""}
            self._filter()
            not_none(self.table.verticalScrollBar()).setValue(top)
            for place, entry in enumerate(self.cases.entries if kept else ()):
                if kept and (entry.name, entry.status) == (kept.name, kept.status):
                    self._select(place)
        self._show_totals()
        if listing.unread:
            self.refresh()

    def _filter(self) -> None:
        entries, words = self._listing.entries, self.search.text()
        if self._patient:
            entries, words = slides_of(self._patient, entries), ""
        elif self.status.value == DUE:
            entries = due_cases(entries, self._listing.retention_days)
        elif statuses := SHOWN[self.status.value]:
            entries = [each for each in entries if each.status in statuses]
        self.cases.set_entries(matching(entries, words))
        self._show_totals()
        self._select(0)

    def _show_totals(self) -> None:
        listing = self._listing
        share = f"{len(self.cases.entries):,} of {count_text(len(listing.entries), 'case')}"
        words = f"{share if listing.entries else 'There is no case yet'} in {self.folder}"
        state = f"Still reading {listing.unread:,}…" if listing.unread else listing.space
        self._where.setText(f"{words}\n{state}")

    def _show_patient(self, wanted: bool) -> None:
        self._patient = self.current.patient_id if wanted and self.current else ""
        self._filter()

    def _narrow(self) -> None:
        self.patient.setChecked(False)
        self._filter()

    def _to_archive(self) -> list[Entry]:
        # By ranges: asking Qt for the rows of a year's cases takes seconds.
        selection, chosen = not_none(self.table.selectionModel()).selection(), list[Entry]()
        for at in range(len(selection)):
            chosen += self.cases.entries[selection[at].top() : selection[at].bottom() + 1]
        return [each for each in chosen if not each.archive]

    def _select(self, place: int) -> None:
        if 0 <= place < len(self.cases.entries):
            flags = QItemSelectionModel.SelectionFlag
            model = not_none(self.table.selectionModel())
            model.setCurrentIndex(self.cases.index(place, 0), flags.ClearAndSelect | flags.Rows)
        self._show_current()

    def _show_current(self) -> None:
        current = self.current
        here = current is not None and not current.archive
        self.open.setEnabled(current is not None)
        self.open.setText("Restore (Enter)" if current and current.archive else "Open (Enter)")
        self.archive.setEnabled(bool(self._to_archive()))
        self.patient.setEnabled(bool(self._patient or (current and current.patient_id)))
        self.resume.setVisible(here and not_none(current).status == "interrupted")

    def _open(self) -> None:
        if (current := self.current) and current.archive:
            self.archiving.restore(current)
        elif current:
            self.opening.emit(current.path)

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "A folder of cases", str(self.folder)):
            self.folder_chosen.emit(Path(name))
