"""Corrections of a case's identifiers and requisition. The first entry and each later one stay."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from smearscan.app.case.blood_count import ANALYTES
from smearscan.app.case.decisions import Decisions
from smearscan.app.case.records import IDENTIFIER_TITLES
from smearscan.app.case.requisition import title_of
from smearscan.app.case.trail import LogEntry

ACTION = "correct"
WITHHELD = "[withheld]"


@dataclass(frozen=True)
class Correction:
    time: datetime
    who: str
    reason: str
    before: dict[str, str]
    after: dict[str, str]
    """With `before`, the fields that changed, as text."""

    @property
    def text(self) -> str:
        """For a report. It leaves out the earlier identifiers, which may be another patient's."""
        changes = ", ".join(
            f"{title_of(name)} (was {old})" if old and name in ANALYTES else _title(name)
            for name, old in self.before.items()
        )
        reason = printable_reason(self.reason, self.before, self.after)
        return f"{changes}, by {self.who} on {self.time:%Y-%m-%d}: {reason}"

    @property
    def changes(self) -> list[str]:
        """In full, for the laboratory's own eyes."""
        return [
            f"{_title(name)}: {old or '(empty)'} → {self.after[name] or '(empty)'}"
            for name, old in self.before.items()
        ]


def printable_reason(reason: str, before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """Without the earlier identifiers, birth date and words of the name that no longer hold."""

    def parts(texts: Mapping[str, str]) -> set[str]:
        whole = (texts.get(name, "") for name in (*IDENTIFIER_TITLES, "birth_date"))
        words = re.findall(r"\w{2,}", texts.get("patient_name", ""))
        return {each.lower() for each in (*whole, *words) if each}

    for part in sorted(parts(before) - parts(after), key=len, reverse=True):
        reason = re.sub(rf"(?<!\w){re.escape(part)}(?!\w)", WITHHELD, reason, flags=re.IGNORECASE)
    return reason


def corrections(decisions: Decisions) -> list[Correction]:
    return [correction_of(each) for each in decisions.entries if each.action == ACTION]


def correction_of(entry: LogEntry) -> Correction:
    stated = (entry.details[key] for key in ("reason", "before", "after"))
    return Correction(entry.time, entry.who, *stated)


def corrected_info(decisions: Decisions) -> dict[str, Any]:
    """The parts of `CaseInfo` as the last correction left them."""
    latest = (each.details["info"] for each in reversed(decisions.entries) if each.action == ACTION)
    return next(latest, {})


def _title(name: str) -> str:
    return IDENTIFIER_TITLES.get(name) or title_of(name)
