"""The training page: train a model on a laboratory's cells, compare it and switch to it."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QFileDialog,
    QProgressBar,
    QSizePolicy,
    QWidget,
)

from smearscan.app.case.worklist import list_cases
from smearscan.app.io.logs import sentence_for
from smearscan.app.laboratory import classes
from smearscan.app.laboratory.model_choice import consult_signed_cells, go_back, use_model
from smearscan.app.models import in_use
from smearscan.app.models.signed_cells import choice_text, consulted_folder
from smearscan.app.window.background import BackgroundWorker, loading
from smearscan.app.window.banner import Banner
from smearscan.app.window.class_dialog import ClassDialog
from smearscan.app.window.message import Message
from smearscan.app.window.validation_dialog import ValidationDialog
from smearscan.app.window.widgets import (
    Choice,
    button,
    card,
    column,
    monospace_box,
    panel,
    row,
    scrolling,
    text,
)
from smearscan.app.window.wording import protocol_settings
from smearscan.configs.errors import UserError

ABOUT = (
    "smearscan learns from the cells that a reviewer was shown in signed cases, or from a folder "
    "of cell images with one subfolder for each class. The new model is scored beside the present "
    "one on cells that neither has learnt from. Nothing changes until you choose the new one."
)


class LearningPage(QWidget):
    _progressed = pyqtSignal(int, int)

    def __init__(self, folder: Callable[[], Path]) -> None:
        super().__init__()
        self.banner, self._work = Banner(), BackgroundWorker("training")
        self._scratch = TemporaryDirectory(prefix="smearscan-", ignore_cleanup_errors=True)
        self._new: Path | None = None
        titles = {name: each.title for name, each in protocol_settings().items()}
        self.protocol, self.in_use = (
            Choice(titles, len(titles)),
            Message(role="heading", max_lines=2),
        )
        self.back = button("Go back to the model before", lambda: self._switch(go_back))
        self.train = button(
            "Train from signed cases", lambda: self._train(folder(), cases=True), "primary"
        )
        self.use = button("Use the new model", self._use_new)
        self.pixel, self._bar, self.comparison = QDoubleSpinBox(), QProgressBar(), monospace_box()
        self._from_images = button("Train from a folder of images…", self._train_from_images)
        self.consulting = QCheckBox("Let the cells that were signed inform new blood cases")
        self.consulting.clicked.connect(lambda on: self._consult(folder() if on else None))
        self.add_class = button("Add a class…", lambda: ClassDialog(self).open())
        self.validate = button(
            "Validate…", lambda: ValidationDialog(folder(), self._work, self).open()
        )
        self._arrange()
        self.protocol.chosen.connect(self._forget_new)
        self._progressed.connect(self._show_progress)

    @property
    def busy(self) -> bool:
        return self._work.pending > 0

    def shutdown(self) -> None:
        self._work.close()
        self._scratch.cleanup()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._show_state()

    def _arrange(self) -> None:
        self.pixel.setDecimals(3)
        self.pixel.setRange(0, 2)
        self.pixel.setSingleStep(0.005)
        self.pixel.setSuffix(" µm")
        self.pixel.setSpecialValueText("from the files")
        self._bar.setTextVisible(False)
        self.comparison.setPlaceholderText("The scores of both models will stand here.")
        present = card(row(self.protocol, (self.in_use, 1), self.back, gap=14), self.consulting)
        sources = row(self.train, None, self._from_images, text("Pixel size"), self.pixel)
        about = text("Teach it your laboratory's cells", "title"), text(ABOUT, "quiet", wrap=True)
        self.comparison.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.comparison.setMinimumHeight(90)
        body = scrolling(panel(column(*about, sources, self._bar, (self.comparison, 1))))
        teaching = card((body, 1), row(self.add_class, self.validate, None, self.use))
        self.setLayout(column(self.banner, present, (teaching, 1), margin=8))

    def _train_from_images(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Cell images, a subfolder a class"):
            self._train(Path(name))

    def _train(self, source: Path, cases: bool = False) -> None:
        protocol, pixel_um = self.protocol.value, self.pixel.value() or None
        out = Path(self._scratch.name, f"{protocol}-{datetime.now():%Y-%m-%d}{in_use.SUFFIX}")

        def progress(done: int, total: int) -> None:
            if self._work.closed:
                raise UserError("The window was closed.")
            self._progressed.emit(done, total)

        def job() -> str:
            with loading("training"):
                from smearscan.app.learning.train import train

            if cases and not list_cases(source):
                raise UserError("There is no signed case yet. Review and sign some first.")
            return train([source], protocol, out, pixel_um, overwrite=True, progress=progress).text

        def trained(scores: str) -> None:
            self._new = out
            self.comparison.setPlainText(scores)
            self._show_state()

        self._show_progress(0, 0)
        self._work.run(job, trained, self._failed)
        self._forget_new()

    def _use_new(self) -> None:
        new = self._new
        self._switch(lambda protocol: use_model(protocol, new))

    def _switch(self, change: Callable[[str], Path | None]) -> None:
        def switched(model: Path | None) -> None:
            self.banner.notice(f"New scans use {_name(model)}. Stored cases keep theirs.")
            self._show_state()

        protocol = self.protocol.value
        self._work.run(lambda: change(protocol), switched, self._failed)
        self._show_state()

    def _consult(self, folder: Path | None) -> None:
        def chosen(_: None) -> None:
            self.banner.notice(choice_text())
            self._show_state()

        self._work.run(lambda: consult_signed_cells(folder), chosen, self._failed)

    def _failed(self, error: BaseException) -> None:
        self.banner.fault(sentence_for(error))
        self._show_state()

    def _forget_new(self) -> None:
        self._new = None
        self.banner.hide()
        self.comparison.clear()
        self._show_state()

    def _show_progress(self, done: int, total: int) -> None:
        self._bar.setMaximum(0 if done == total else total)
        self._bar.setValue(done)

    def _show_state(self) -> None:
        protocol, idle = self.protocol.value, not self.busy
        self.in_use.setText(f"In use: {_name(in_use.active_model(protocol))}")
        self.back.setEnabled(idle and in_use.has_history(protocol))
        self.use.setEnabled(idle and self._new is not None)
        self._bar.setVisible(not idle)
        self.add_class.setVisible(protocol == classes.PROTOCOL)
        self.consulting.setVisible(protocol == classes.PROTOCOL)
        self.consulting.setChecked(consulted_folder() is not None)
        for part in (self.protocol, self.train, self._from_images, self.pixel, self.consulting):
            part.setEnabled(idle)


def _name(model: Path | None) -> str:
    return f"the model {model.stem}" if model else "the shipped model"
