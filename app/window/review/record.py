"""A case's figures and quality checks in full, and who did what to it."""

from PyQt6.QtWidgets import QStackedWidget, QWidget

from smearscan.app.case.review import Review
from smearscan.app.case.text import describe, time_text
from smearscan.app.case.trail import LogEntry
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.widgets import Choice, button, column, monospace_box, row
from smearscan.app.window.wording import count_text

IDS_NAMED = 5
TOLD = ("key", "name", "value", "label", "reject_reason", "profile_name", "conclusion", "reason")


class RecordDialog(Dialog):
    def __init__(self, session: ReviewSession, parent: QWidget) -> None:
        super().__init__("Details", parent)
        self.summary, self.history, pages = monospace_box(), monospace_box(), QStackedWidget()
        pages.addWidget(self.summary)
        pages.addWidget(self.history)
        self.which = Choice({"0": "Figures and quality", "1": "History"}, columns=2)
        self.which.chosen.connect(lambda page: pages.setCurrentIndex(int(page)))
        done = button("Done", self.accept, "primary")
        done.setDefault(True)
        self.setLayout(column(row(self.which, None, done), self.problem, (pages, 1), margin=12))
        self.summary.setFocus()
        self.fill_window()
        session.edit(_texts, self._loaded, self.show_error)

    def _loaded(self, texts: tuple[str, str]) -> None:
        if not self.closed:
            self.summary.setPlainText(texts[0])
            self.history.setPlainText(texts[1])


def _texts(review: Review) -> tuple[str, str]:
    return describe(review.case.summary()), "\n".join(map(_line, review.case.log()))


def _line(entry: LogEntry) -> str:
    ids = entry.details.get("ids", [])
    named = f"cell {', '.join(map(str, ids))}" if 0 < len(ids) <= IDS_NAMED else ""
    cells = named or (count_text(len(ids), "cell") if ids else "")
    told = [str(entry.details[key]) for key in TOLD if entry.details.get(key)]
    what = "; ".join(filter(None, [cells, *told]))
    return f"{time_text(entry.time)}  {entry.who}: {entry.action}{f' ({what})' if what else ''}"
