"""What the request form says: the patient, the request, and the analyser's counts."""

import unicodedata
from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field, StringConstraints

from smearscan.app.case.blood_count import ANALYTES
from smearscan.app.io.typed import plain, read_date, read_moment
from smearscan.configs.errors import UserError
from smearscan.configs.ranges import Age
from smearscan.configs.settings import Settings, validate

Line = Annotated[str, StringConstraints(max_length=200)]
Paragraph = Annotated[str, StringConstraints(max_length=2000)]
SEXES = {"F": "female", "M": "male", "U": "unknown"}
EARLIEST = date(1900, 1, 1)
CLOCKS_DIFFER = timedelta(hours=1)


class Requisition(Settings):
    """Every field is optional, and none is in an anonymous export. `read_requisition` fills it."""

    patient_name: Line = Field("", title="Name")
    """As "FAMILY, GIVEN"."""
    birth_date: date | None = Field(None, title="Birth date")
    sex: Literal["", "F", "M", "U"] = Field("", title="Sex")
    collected: AwareDatetime | date | None = Field(None, title="Collected")
    requester: Line = Field("", title="Requester")
    clinical_details: Paragraph = Field("", title="Clinical details")
    wbc: float | None = Field(None, gt=0, title=ANALYTES["wbc"].title)
    """In 10⁹/L, as the analyser gave it: with or without the erythroblasts."""
    rbc: float | None = Field(None, gt=0, title=ANALYTES["rbc"].title)
    """In 10¹²/L."""
    haemoglobin: float | None = Field(None, gt=0, title=ANALYTES["haemoglobin"].title)
    """In g/L."""
    platelets: float | None = Field(None, gt=0, title=ANALYTES["platelets"].title)
    """In 10⁹/L."""

    @property
    def family_and_given(self) -> tuple[str, str]:
        family, _, given = self.patient_name.partition(",")
        return family.strip(), given.strip()

    @property
    def collection_day(self) -> date | None:
        return self.collected.date() if isinstance(self.collected, datetime) else self.collected

    def age(self, begun: date) -> Age | None:
        """On the day of collection or, failing that, on the day that the case was `begun`."""
        born = self.birth_date
        return Age.between(born, self.collection_day or begun) if born else None

    def texts(self) -> dict[str, str]:
        """Each field as one would type it. `read_requisition` gives the same requisition back."""
        return {name: _text(name, value) for name, value in self}


def title_of(name: str) -> str:
    return Requisition.model_fields[name].title or name


def read_requisition(typed: Mapping[str, Any]) -> Requisition:
    """From text as people type it, or from dates and numbers. Other keys are ignored."""
    values = {}
    for name in Requisition.model_fields.keys() & typed.keys():
        if (value := typed[name]) is not None and (text := str(value).strip()):
            try:
                values[name] = _READERS.get(name, _line)(text)
            except UserError as error:
                raise UserError(f"{title_of(name)}: {error}") from None
    requisition = validate(Requisition, values, "The request")
    _refuse_impossible_dates(requisition)
    return requisition


def _line(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _sex(text: str) -> str:
    for code, word in SEXES.items():
        if plain(text) in (code.lower(), word):
            return code
    raise UserError(f"{text!r} is not F, M or U.")


def _day(text: str) -> date:
    """A spreadsheet adds midnight to a date."""
    moment = read_moment(text) if not text.endswith(" 00:00:00") else read_date(text[:-9])
    return moment.date() if isinstance(moment, datetime) else moment


_READERS: dict[str, Callable[[str], object]] = {
    "birth_date": _day,
    "sex": _sex,
    "collected": read_moment,
    "clinical_details": lambda text: "\n".join(map(_line, text.splitlines())),
    **{name: analyte.read for name, analyte in ANALYTES.items()},
}


def _refuse_impossible_dates(requisition: Requisition) -> None:
    """Only on entry: a stored case must open on a computer whose clock is wrong."""
    latest = datetime.now().astimezone() + CLOCKS_DIFFER
    born, collected = requisition.birth_date, requisition.collection_day
    for name, day in {"birth_date": born, "collected": collected}.items():
        moment = getattr(requisition, name)
        if day and (moment > latest if isinstance(moment, datetime) else day > latest.date()):
            raise UserError(f"{title_of(name)}: {_text(name, moment)} is in the future.")
        if day and day < EARLIEST:
            raise UserError(f"{title_of(name)}: {day} is before {EARLIEST.year}.")
    if born and collected and collected < born:
        raise UserError(f"The sample was collected on {collected}, before the birth on {born}.")


def _text(name: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds" if value.second else "minutes")
    return ANALYTES[name].typed(value) if name in ANALYTES else str(value)
