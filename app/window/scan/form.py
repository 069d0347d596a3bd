"""The form for a slide's identifiers, protocol and profile."""

from itertools import pairwise
from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QGridLayout, QWidget

from smearscan.app.acquire.new_case import new_case_path
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.case.entry import Entry
from smearscan.app.case.records import IDENTIFIER_TITLES, Identifiers
from smearscan.app.case.requisition import Requisition, read_requisition
from smearscan.app.window import preferences
from smearscan.app.window.requisition_form import RequisitionForm
from smearscan.app.window.scan.id_box import IdBox
from smearscan.app.window.scan.region import RegionChoice
from smearscan.app.window.widgets import Choice, button, column, set_message, text
from smearscan.app.window.wording import display_name, protocol_settings
from smearscan.configs.errors import UserError
from smearscan.configs.protocol import ProtocolSettings
from smearscan.configs.settings import validate
from smearscan.pipelines.registry import choose_recipe, profile_names


class SlideForm(QWidget):
    """The page lays out `region` separately, beside the slide map."""

    protocol_chosen = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        slide_id = IdBox()
        # An accession may well be the slide's id, and a patient's id is not.
        self.ids = {"slide_id": slide_id, "patient_id": IdBox(slide_id), "accession": IdBox()}
        self.used = text(role="warning", wrap=True)
        self.requisition, self.more = RequisitionForm(), button("Patient and request", self._fold)
        self.more.setCheckable(True)
        self._known: dict[str, Entry] = {}
        self._protocols = protocol_settings()
        self.protocol = Choice({name: each.title for name, each in self._protocols.items()}, 1)
        self.protocol.choose(preferences.read("protocol"))
        self.profile, self._profile_title = Choice({}, columns=2), text(role="heading")
        self._rule, self.region = text(role="quiet", wrap=True), RegionChoice()
        protocol = text("Protocol", "heading"), self.protocol
        profile = self._profile_title, self.profile, self._rule
        slide = self._id_grid(), self.used, self.more, self.requisition
        self.setLayout(column(*slide, *protocol, *profile, gap=6))
        self.setProperty("role", "clear")
        slide_id.replacing.connect(self.clear)  # Nothing of one slide stays under another's id.
        self.ids["patient_id"].strayed.connect(self._replace_slide)
        self.protocol.chosen.connect(self._protocol_chosen)
        self.profile.chosen.connect(self._profile_chosen)
        self.offer_profiles()
        self._check_used()
        self._refold()

    @property
    def settings(self) -> ProtocolSettings:
        return self._protocols[self.protocol.value]

    def request(self, instrument: str) -> ScanRequest:
        typed = {name: box.text() for name, box in self.ids.items()}
        ids = validate(Identifiers, typed, "An id is too long")
        if not ids.slide_id:
            self.ids["slide_id"].setFocus()
            raise UserError("Type or scan the slide id first.")
        return ScanRequest(
            protocol=self.protocol.value,
            profile=self.profile.value or None,
            instrument=instrument,
            region=self.region.required(),
            identifiers=ids,
            requisition=read_requisition(self.requisition.texts()),
            out=new_case_path(),
        )

    def fill(self, request: ScanRequest) -> None:
        """Show a request that was made elsewhere."""
        self.set_known_cases([])
        for name, value in request.identifiers.model_dump().items():
            self.ids[name].setText(value)
        self.requisition.fill(request.requisition)
        self._refold()
        self.protocol.choose(request.protocol.lower())
        self.offer_profiles(request.profile)

    def choose_protocol(self, name: str) -> None:
        if name != self.protocol.value:
            self.protocol.choose(name)
            self.offer_profiles()

    def set_locked(self, locked: bool) -> None:
        self.setEnabled(not locked)
        self.protocol.set_locked(locked)
        self.profile.set_locked(locked)

    def clear(self) -> None:
        for box in self.ids.values():
            box.clear()
        self.requisition.fill(Requisition())
        self._refold()
        self.region.forget_drawn()
        self.offer_profiles()

    def set_known_cases(self, cases: list[Entry]) -> None:
        self._known = {each.slide_id.casefold(): each for each in reversed(cases)}
        self._known.pop("", None)
        self._check_used()

    def _fold(self) -> None:
        preferences.write("requisition", "shown" if self.more.isChecked() else "")
        self._refold()

    def _refold(self) -> None:
        """What has been typed stays in view, as it would go into the case unseen."""
        asked = preferences.read("requisition") == "shown"
        shown = asked or any(self.requisition.texts().values())
        self.more.setChecked(shown)
        self.requisition.setVisible(shown)

    def _id_grid(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(6)
        for line, (name, title) in enumerate(IDENTIFIER_TITLES.items()):
            self.ids[name].setPlaceholderText("optional" if line else "type or scan")
            grid.addWidget(text(title, "" if line else "heading"), line, 0)
            grid.addWidget(self.ids[name], line, 1)
        # A barcode reader ends with Enter, which must lead on and never start a scan.
        for box, following in pairwise(self.ids.values()):
            box.returnPressed.connect(following.setFocus)
        self.ids["slide_id"].textChanged.connect(self._check_used)
        return grid

    def _replace_slide(self, barcode: str) -> None:
        earlier = self.ids["slide_id"].text()
        self.clear()
        self.ids["slide_id"].setText(barcode)
        note = f"It replaces slide {earlier}. To read a patient's id, click Patient first."
        set_message(self.used, f"{note} {self.used.text()}".strip())

    def _check_used(self) -> None:
        entry, warning = self._known.get(self.ids["slide_id"].text().strip().casefold()), ""
        if entry:
            patient = entry.patient_id
            warning = f"This id was already used on {entry.created:%Y-%m-%d}"
            warning += f"{f' for patient {patient}' if patient else ''} ({entry.status})."
        set_message(self.used, warning)

    def _protocol_chosen(self, name: str) -> None:
        preferences.write("protocol", name)
        self.offer_profiles()
        self.protocol_chosen.emit()

    def _profile_chosen(self, name: str) -> None:
        preferences.write(f"profile/{self.protocol.value}", name)
        self._describe_profile()

    def offer_profiles(self, asked: str | None = None) -> None:
        """List the protocol's profiles and select `asked`, which may be a file's path.

        That holds for one slide. Without it, what a person last chose is selected.
        """
        settings = self.settings
        names = [*sorted(profile_names(self.protocol.value)), *filter(None, [asked])]
        options = {name: display_name(Path(name).stem) for name in names}
        options |= {} if settings.default_profile else {"": "Decide later"}
        if list(options) != list(self.profile.buttons):
            self.profile.offer(options)
        self.profile.choose(asked or settings.default_profile or "")
        if not asked:
            self.profile.choose(
                preferences.read(f"profile/{self.protocol.value}", self.profile.value)
            )
        self._profile_title.setText(settings.profile_title)
        self._describe_profile()

    def _describe_profile(self) -> None:
        name, rule = self.profile.value, "There is no verdict until the reviewer chooses one."
        if name:
            try:
                rule = (choose_recipe(self.protocol.value, name).profile or {}).get("title", "")
            except UserError as error:
                rule = str(error)
        set_message(self._rule, "" if rule == display_name(name) else rule)
