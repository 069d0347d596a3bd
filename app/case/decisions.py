"""What people decided about a case. It is all replayed from the audit trail."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from smearscan.app.case.signatures import (
    Referral,
    Signature,
    Supplement,
    person,
    read_signature,
    read_supplement,
)
from smearscan.app.case.trail import LogEntry

EDITS = (
    *("relabel", "reject", "restore", "reference", "add", "grade", "profile", "overrule"),
    *("confirm", "unclassify"),
    "preparation",
    "annotate",
    *("mark cells", "accept grades"),
)
"""The actions that can be undone."""
CORRECTABLE = ("label", "subtype", "reject_reason", "reference")
OF_ONE_PICTURE = ("defocused", "cut")
"""Reasons for rejection that a better observation does not inherit."""
Successors = Mapping[int, int | None]


class Edition(NamedTuple):
    """A signed version, with this many addenda and second signatures. Each has one report."""

    version: int
    supplements: int


@dataclass
class Decisions:
    entries: list[LogEntry] = field(default_factory=list)
    edits: list[LogEntry] = field(default_factory=list)
    """The edits in force, oldest first."""
    undone: list[LogEntry] = field(default_factory=list)
    settled: int = 0
    """How many of the edits were signed for, and so cannot be undone."""
    shown: set[int] = field(default_factory=set)
    """To anyone."""
    shown_to: dict[str, set[int]] = field(default_factory=dict)
    """By `person`."""
    signatures: list[Signature] = field(default_factory=list)
    amendments: list[str] = field(default_factory=list)
    """The reason for each."""
    supplements: list[Supplement] = field(default_factory=list)
    referrals: list[Referral] = field(default_factory=list)
    reports: dict[Edition, str] = field(default_factory=dict)
    """The SHA-256 of each filed report."""
    classes: list[dict[str, Any]] = field(default_factory=list)
    """Those that the laboratory added later, and that a reviewer has given here."""
    final_calls: dict[int, list[Any]] = field(default_factory=dict)
    """The machine's latest, each as the fields of a `FinalCall`."""
    seen_again: dict[int, int] = field(default_factory=dict)
    """Objects that are not counted, each with the one that shows its cell in another file."""

    def replay(self, entries: Iterable[LogEntry]) -> None:
        for entry in entries:
            self.entries.append(entry)
            match entry.action:
                case "shown":
                    self.shown.update(entry.details["ids"])
                    self.shown_to.setdefault(person(entry.who), set()).update(entry.details["ids"])
                case "undo" if self.edits:
                    self.undone.append(self.edits.pop())
                case "redo" if self.undone:
                    self.edits.append(self.undone.pop())
                case "sign":
                    self.signatures.append(read_signature(entry, self.grades))
                    self.settled, self.undone = len(self.edits), []
                    self._close_referral()
                case "addendum" | "countersign":
                    self.supplements.append(read_supplement(entry))
                    self._close_referral()
                case "refer":
                    self._close_referral()
                    self.referrals.append(Referral(entry.who, time=entry.time, **entry.details))
                case "reply":
                    self._close_referral(answer=entry.details["text"], answered_by=entry.who)
                case "class":
                    self.classes.append(entry.details)
                case "final calls":
                    self.final_calls = {key: call for key, *call in entry.details["calls"]}
                case "seen again":
                    self.seen_again = dict(entry.details["pairs"])
                case "amend":
                    self.amendments.append(entry.details["reason"])
                case "report":
                    self.reports[filed_edition(entry.details)] = entry.details["sha256"]
                case action if action in EDITS:
                    self.edits.append(entry)
                    self.undone = []

    @property
    def signature(self) -> Signature | None:
        return self.signatures[-1] if len(self.signatures) > len(self.amendments) else None

    @property
    def edition(self) -> Edition | None:
        if (signature := self.signature) is None:
            return None
        return Edition(signature.version, len(self.supplements_of(signature)))

    def supplements_of(self, signature: Signature | None) -> tuple[Supplement, ...]:
        return tuple(x for x in self.supplements if signature and x.version == signature.version)

    @property
    def open_referral(self) -> Referral | None:
        return next((each for each in self.referrals[-1:] if not each.closed), None)

    @property
    def grades(self) -> dict[str, str]:
        latest: dict[str, str] = {}
        for edit in self.edits:
            if edit.action == "grade":
                latest[edit.details["name"]] = edit.details["value"]
            elif edit.action == "accept grades":
                latest |= edit.details["grades"]
        return {name: value for name, value in latest.items() if value}

    def ids(self, action: str) -> list[int]:
        return [key for details in self.details(action) for key in details["ids"]]

    def details(self, action: str) -> list[dict[str, Any]]:
        return [edit.details for edit in self.edits if edit.action == action]

    def corrections(self, column: str, successors: Successors) -> dict[int, Any]:
        """People's values for a column. They follow an object to its better observation."""
        values: dict[int, Any] = {}
        for edit in self.edits:
            if column in edit.details:
                ids, value = edit.details["ids"], edit.details[column]
                if value not in OF_ONE_PICTURE and not successors.keys().isdisjoint(ids):
                    ids = [_latest(object_id, successors) for object_id in ids]
                values.update(dict.fromkeys(ids, value))
        return values

    def _close_referral(self, answer: str = "", answered_by: str = "") -> None:
        if asked := self.open_referral:
            self.referrals[-1] = replace(asked, answer=answer, answered_by=answered_by, closed=True)


def _latest(object_id: int, successors: Successors) -> int:
    while (successor := successors.get(object_id)) and successor > object_id:
        object_id = successor
    return object_id


def filed_edition(details: dict[str, Any]) -> Edition:
    return Edition(details["version"], details.get("supplements", 0))
