"""A case's figures and quality checks in full, and who did what to it."""

from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QTextDocument
from PyQt6.QtWidgets import QStackedWidget, QTextBrowser, QWidget

from smearscan.app.case.review import Review
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.review.details_page import STYLE, details_page
from smearscan.app.window.review.history_page import history_page
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.widgets import Choice, button, column, row


class RecordDialog(Dialog):
    def __init__(self, session: ReviewSession, parent: QWidget) -> None:
        super().__init__("Details", parent)
        self._session = session
        self.summary, self.history, pages = _page(), _page(), QStackedWidget()
        pages.addWidget(self.summary)
        pages.addWidget(self.history)
        self.which = Choice({"0": "Figures and quality", "1": "History"}, columns=2)
        self.which.chosen.connect(lambda page: pages.setCurrentIndex(int(page)))
        done = button("Done", self.accept, "primary")
        done.setDefault(True)
        self.setLayout(column(row(self.which, None, done), self.problem, (pages, 1), margin=12))
        self.summary.setFocus()
        self.fill_window()
        session.edit(_pages, self._loaded, self.show_error)

    def _loaded(self, pages: tuple[str, str]) -> None:
        """One page in each turn of the event loop."""
        self._fill(self.history, pages[1])
        self._session.read(lambda case: pages[0], partial(self._fill, self.summary))

    def _fill(self, browser: QTextBrowser, html: str) -> None:
        if not self.closed:
            browser.setDocument(_document(html, browser))


def _page() -> QTextBrowser:
    page = QTextBrowser()
    page.setTabChangesFocus(True)
    page.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # Else two layouts.
    page.setProperty("role", "card")
    return page


def _document(html: str, browser: QTextBrowser) -> QTextDocument:
    """Filled before it is shown, it is laid out only once."""
    document = QTextDocument(browser)
    document.setDefaultFont(browser.font())
    document.setDefaultStyleSheet(STYLE)
    document.setDocumentMargin(14)
    document.setHtml(html)
    return document


def _pages(review: Review) -> tuple[str, str]:
    return details_page(review.case.summary()), history_page(review.case.log(), review.settings)
