"""A strip that tells of the patient's other films, which are looked for in the background."""

from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from smearscan.app.case.patient_films import Film, hint, other_films, read_film
from smearscan.app.case.worklist import catalogues_near, entries_with
from smearscan.app.io.logs import sentence_for
from smearscan.app.window.alert import Alert
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.widgets import not_none


class EarlierFilms(Alert):
    def __init__(self, session: ReviewSession, opener: QWidget) -> None:
        super().__init__(opener)
        layout = not_none(self.layout())
        layout.setContentsMargins(10, 1, 1, 1)
        layout.setAlignment(self.message, Qt.AlignmentFlag.AlignVCenter)
        self._session = session
        self.films: list[Film] = []
        """Oldest first, without the one under review."""

    def look_in(self, *folders: Path) -> None:
        path, searches = self._session.path, self._session.searches

        def find() -> tuple[Film, list[Film]]:
            film, near = read_film(path), catalogues_near(path, *folders)
            patient = film.info.identifiers.patient_id
            own = entries_with("patient_id", patient, near, stopped=lambda: searches.closed)
            return film, other_films(film, own)

        if self._session.state.info.identifiers.patient_id:
            searches.run(find, self._found, self._failed)

    def _found(self, found: tuple[Film, list[Film]]) -> None:
        film, self.films = found
        warning = any(each.abnormal or film.differs_from(each) for each in self.films)
        lines = [hint(film, self.films)] if self.films else []
        self.show_lines(lines, "fault" if warning else "notice")

    def _failed(self, error: BaseException) -> None:
        self._session.failed.emit(f"Earlier films could not be looked for. {sentence_for(error)}")
