"""What the stored cases say of a new one's slide id: a rescan, or another patient's."""

from dataclasses import dataclass
from pathlib import Path

from smearscan.app.acquire.request import CaseRequest, ScanRequest
from smearscan.app.case.entry import Entry
from smearscan.app.case.records import CaseInfo, Replaced
from smearscan.app.case.signatures import person
from smearscan.app.case.worklist import catalogues_near, entries_with, read_entry
from smearscan.configs.errors import UserError
from smearscan.configs.settings import cases_folder


class SharedSlideId(UserError):
    """Another patient's case has this slide id."""


@dataclass(frozen=True)
class Identity:
    conflict: str = ""
    """A sentence, if another patient's case has the slide id."""
    replaces: Replaced | None = None


def identity_of(request: CaseRequest) -> Identity:
    earlier = _namesakes(request)
    others = [each for each in earlier if each.status != "void" and _is_another(each, request)]
    conflict = _conflict(others[0], request) if others else ""
    if conflict and request.unique_id:
        raise SharedSlideId(f"{conflict} Check the label, or void or correct that case.")
    old = _named(request) or next((each for each in earlier if _is_rescan(each, request)), None)
    return Identity(conflict, old and Replaced(uuid=old.uuid, created=old.created))


def conflict_of(case: Path, info: CaseInfo) -> str:
    """As `Identity.conflict`, for a stored case that is to take these details."""
    stated = {"identifiers": info.identifiers, "requisition": info.requisition}
    request = CaseRequest(protocol=info.recipe.protocol, out=case, **stated)
    return "" if info.control else identity_of(request).conflict


def _namesakes(request: CaseRequest) -> list[Entry]:
    """In the window's folder and beside the new case, the newest first."""
    slide, out = person(request.identifiers.slide_id), request.out.absolute()
    if not slide or (isinstance(request, ScanRequest) and request.control):
        return []
    near = entries_with("slide_id", slide, catalogues_near(out, cases_folder()), trust_closed=True)
    found = [
        entry for entry in near if not (entry.control or entry.path.resolve() == out.resolve())
    ]
    return sorted(found, key=lambda each: each.created, reverse=True)


def _is_another(old: Entry, request: CaseRequest) -> bool:
    """The ids decide. Where one is missing, the names or the birth dates do."""
    stated = request.requisition
    if old.patient_id and request.identifiers.patient_id:
        pairs = [(old.patient_id, request.identifiers.patient_id)]
    else:
        pairs = [(old.patient_name, stated.patient_name)]
    pairs.append((old.birth_date or "", str(stated.birth_date or "")))
    return any(one and two and person(one) != person(two) for one, two in pairs)


def _is_rescan(old: Entry, request: CaseRequest) -> bool:
    new = request.identifiers
    same = (person(old.patient_id), person(old.accession), old.protocol) == (
        person(new.patient_id),
        person(new.accession),
        request.protocol.lower(),
    )
    return same and isinstance(request, ScanRequest) and not _is_another(old, request)


def _named(request: CaseRequest) -> Entry | None:
    if request.replaces is None:
        return None
    old = read_entry(request.replaces.absolute())
    if old.problem:
        raise UserError(old.problem)
    if old.status != "void" and _is_another(old, request):
        raise UserError(
            f"{request.replaces} is of another patient. If that is its mistake, void it first."
        )
    return old


def _conflict(old: Entry, request: CaseRequest) -> str:
    new, stated = request.identifiers, request.requisition
    theirs = _patient(old.patient_id, old.patient_name, old.birth_date)
    ours = _patient(new.patient_id, stated.patient_name, stated.birth_date)
    return (
        f"Slide {new.slide_id} was stored on {old.created:%Y-%m-%d} under patient {theirs}, "
        f"and is now given for {ours}."
    )


def _patient(patient_id: str, name: str, born: object) -> str:
    return " ".join(filter(None, (patient_id, name, f"(born {born})" if born else "")))
