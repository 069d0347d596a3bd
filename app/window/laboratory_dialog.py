"""The dialog for the reports' heading and the reference ranges."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtWidgets import QCheckBox, QPlainTextEdit, QSpinBox, QWidget

from smearscan.app.laboratory.settings import change_settings, copy_example_ranges
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.message import Message
from smearscan.app.window.widgets import button, column, combo, message_row, row, text
from smearscan.configs.errors import UserError
from smearscan.configs.laboratory import RANGES_FILE, laboratory_file, laboratory_of

EXAMPLES = "New cases use the example ranges. Replace them with your own."
CORRECTS = {
    None: "Not stated whether the analyser's WBC includes erythroblasts",
    False: "The analyser's WBC includes erythroblasts",
    True: "The analyser's WBC leaves out erythroblasts already",
}


class LaboratoryDialog(Dialog):
    def __init__(self, folder: Path, parent: QWidget) -> None:
        settings = laboratory_of(folder)
        super().__init__("Laboratory", parent)
        self._folder, self.heading, self.ranges = (
            folder,
            QPlainTextEdit(settings.heading),
            Message(),
        )
        self.heading.setTabChangesFocus(True)
        self.heading.setPlaceholderText("Name\nAddress\nTelephone")
        self.corrects = combo()
        self.corrects.addItems(CORRECTS.values())
        self.corrects.setCurrentText(CORRECTS[settings.analyser_corrects_wbc])
        self.starts = QCheckBox("A barcode starts the scan, after a pause for hands")
        self.starts.setChecked(settings.barcode_starts_scan)
        self.unloads = QCheckBox("The stage unloads when a scan has ended")
        self.unloads.setChecked(settings.unload_after_scan)
        self.daily = QCheckBox("A daily check is required every 24 hours")
        self.daily.setChecked(settings.daily_check_required)
        self.retention = QSpinBox()
        self.retention.setRange(0, 100_000)
        self.retention.setSpecialValueText("never")
        self.retention.setSuffix(" days after signing")
        self.retention.setValue(settings.retention_days)
        self.copy = button("Copy them to edit", lambda: self._attempt(self._copy_ranges))
        self.save = button("Save", lambda: self._attempt(self._save), "primary")
        heading = text("Heading of the reports", "heading"), (self.heading, 1)
        counts = text("Blood count", "heading"), self.corrects, message_row(self.ranges, self.copy)
        scans = text("Scanning", "heading"), self.starts, self.unloads, self.daily
        keeping = row(text("Propose to archive a case"), self.retention, None)
        ending = row(None, button("Cancel", self.reject), self.save)
        self.setLayout(column(*heading, *counts, *scans, keeping, self.problem, ending, margin=18))
        self.resize(560, 530)
        self._show_ranges()

    def _attempt(self, change: Callable[[], None]) -> None:
        try:
            change()
        except UserError as error:
            self.show_error(error)

    def _save(self) -> None:
        heading, corrects = self.heading.toPlainText(), [*CORRECTS][self.corrects.currentIndex()]
        change_settings(
            self._folder,
            heading=heading,
            analyser_corrects_wbc=corrects,
            barcode_starts_scan=self.starts.isChecked(),
            unload_after_scan=self.unloads.isChecked(),
            daily_check_required=self.daily.isChecked(),
            retention_days=self.retention.value(),
        )
        self.accept()

    def _copy_ranges(self) -> None:
        copy_example_ranges(self._folder)
        self._show_ranges()

    def _show_ranges(self) -> None:
        own = laboratory_file(RANGES_FILE, self._folder)
        self.ranges.setText(f"New cases use the ranges in {own}." if own else EXAMPLES)
        self.copy.setVisible(own is None)
