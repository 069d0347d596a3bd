"""The daily checks' control chart, to look at and to save for printing."""

from pathlib import Path
from typing import Literal

from platformdirs import user_documents_path
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QFileDialog, QWidget

from smearscan.app.window import preferences
from smearscan.app.window.background import BackgroundWorker
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.message import Message
from smearscan.app.window.picture_view import PictureView
from smearscan.app.window.widgets import button, column, message_row, shortcut
from smearscan.configs.instrument import Instrument


class ChartDialog(Dialog):
    def __init__(self, instrument: Instrument, protocol: str, parent: QWidget) -> None:
        super().__init__("Control chart", parent)
        self._instrument, self._protocol = instrument, protocol
        self._work = BackgroundWorker("control chart")
        self.picture, self.note = PictureView(200, "Drawing the chart…"), Message(role="quiet")
        save = button("Save to print…", self._ask_where, "primary", "Ctrl+P")
        ending = message_row(self.note, button("Close", self.reject), save)
        self.setLayout(column((self.picture, 1), self.problem, ending, margin=12))
        shortcut(self, "Ctrl+P", self._ask_where)
        self.fill_window()
        self.finished.connect(self._work.close)
        self._work.run(
            lambda: QImage.fromData(self._chart("png")),
            self.picture.set_image,
            self.show_error,
        )

    def _ask_where(self) -> None:
        folder = preferences.read("reports", str(user_documents_path()))
        dialog = QFileDialog(self, "Save the control chart", folder, "PDF (*.pdf)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("pdf")
        dialog.selectFile("control-chart.pdf")
        dialog.fileSelected.connect(self._save)
        dialog.open()

    def _save(self, name: str) -> None:
        """The file dialog has asked about overwriting."""

        def save() -> None:
            from smearscan.app.laboratory.daily.control_chart import save_control_chart

            save_control_chart(self._chart("pdf"), Path(name), overwrite=True)

        self._work.run(
            save, lambda _: self.note.setText(f"The chart is saved as {name}."), self.show_error
        )

    def _chart(self, format: Literal["pdf", "png"]) -> bytes:
        """Imported here, on the worker's thread, since its libraries would delay the start."""
        from smearscan.app.laboratory.daily.control_chart import control_chart

        return control_chart(self._instrument, self._protocol, format=format)
