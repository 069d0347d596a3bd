"""What a list shows of one case."""

from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from smearscan.app.case.interpretation import Headline, flag_level
from smearscan.app.case.records import Identifiers

_STATUSES = ("to review", "scanning", "interrupted", "unreadable", "signed", "void")
_URGENCY = {"suspicious": 0, "atypical": 1}
_FINDINGS = {"critical": -1, "abnormal": 1}
_NEVER = "1970-01-01T00:00:00+00:00"
_AGE_S = 1e10


class Entry(NamedTuple):
    """Plain values only, so that a year's entries are read from JSON in a moment."""

    root: str
    name: str
    """The case's folder, from `root`."""
    status: str
    """A case's status, or `unreadable`, and then `problem` says why."""
    begun: str = _NEVER
    uuid: str = ""
    slide_id: str = ""
    patient_id: str = ""
    accession: str = ""
    patient_name: str = ""
    birth_date: str | None = None
    protocol: str = ""
    verdict: str | None = None
    urgent: bool = False
    """Inadequate, but what was found in it would flag it."""
    provisional: bool = False
    simulated: bool = False
    control: bool = False
    accepted: int = 0
    problem: str = ""
    headline: str = ""
    level: Any = None
    referred_to: str = ""
    amended: bool = False
    signed: str = ""
    """When it was last signed or voided."""
    replaces: str = ""
    """The uuid of the case of which it is a rescan."""
    archive: str = ""
    """Where it lies, if it is archived."""
    size_bytes: int = 0
    words: str = ""
    """All that a search looks at, in one letter case."""
    rank: float = 0.0
    """Unsigned and flagged cases are the lowest, and the newest among equals."""

    @property
    def path(self) -> Path:
        return Path(self.root, self.name)

    @property
    def created(self) -> datetime:
        return datetime.fromisoformat(self.begun)

    @property
    def identifiers(self) -> Identifiers:
        return Identifiers(**{name: getattr(self, name) for name in Identifiers.model_fields})

    @property
    def finding(self) -> Headline | None:
        """The signer's result, or else what the flagged grades say. It leads the entry."""
        return Headline(self.headline, self.level) if self.headline else None

    @property
    def closed(self) -> bool:
        """Nobody has anything left to do in it."""
        return self.status in ("signed", "void") and not self.referred_to

    @property
    def flagged(self) -> bool:
        return self.urgency < len(_URGENCY)

    @property
    def urgency(self) -> int:
        """The most urgent is the lowest. Once a case is signed, people's finding alone counts."""
        machine = 0 if self.urgent else _URGENCY.get(self.verdict or "", len(_URGENCY))
        if not self.level:
            return machine
        found = _FINDINGS.get(self.level, len(_URGENCY))
        return found if self.status == "signed" else min(found, machine)

    def matches(self, search: str) -> bool:
        """Whether every word of `search` occurs in the entry, in any letter case."""
        return bool(matching([self], search))


def matching(entries: list[Entry], search: str) -> list[Entry]:
    for word in search.casefold().split():
        entries = [each for each in entries if word in each.words]
    return entries


def unreadable_entry(path: Path, problem: str) -> Entry:
    return _completed(Entry(str(path.parent), path.name, "unreadable", problem=problem))


def entry_of(path: Path, summary: dict[str, Any], size_bytes: int, archive: str = "") -> Entry:
    signed = summary["signature"]
    level = (signed and signed["result"]) or flag_level(summary["flags"])
    headline = summary["headline"] if signed or level else ""
    if not (signed or summary["voided"]) and summary["earlier_versions"]:
        # Until an amendment is signed, the last signed result stands.
        standing = summary["earlier_versions"][-1]["result"]
        if _FINDINGS.get(standing, len(_URGENCY)) < _FINDINGS.get(level or "", len(_URGENCY)):
            level, headline = standing, f"Signed {standing}, being amended"
    same = (*Identifiers.model_fields, "patient_name", "birth_date", "uuid", "protocol", "control")
    entry = Entry(
        root=str(path.parent),
        name=path.name,
        status=summary["status"],
        begun=summary["created"],
        **{name: summary[name] for name in (*same, "simulated", "accepted")},
        verdict=summary["result"],
        urgent=summary["details"]["urgent"],
        provisional=summary["details"]["provisional"],
        headline=headline,
        level=level,
        referred_to=next((each["to"] for each in summary["referrals"] if not each["closed"]), ""),
        amended=bool(summary["earlier_versions"]),
        signed=(summary["voided"] or signed or {}).get("time", ""),
        replaces=(summary["replaces"] or {}).get("uuid", ""),
        archive=archive,
        size_bytes=size_bytes,
    )
    return _completed(entry)


def _completed(entry: Entry) -> Entry:
    parts = (
        *(entry.name, entry.slide_id, entry.patient_id, entry.accession, entry.patient_name),
        *(entry.status, entry.protocol, entry.verdict, entry.headline, entry.level),
        "urgent" * entry.urgent,
        "amended" * entry.amended,
        entry.referred_to and f"referred {entry.referred_to}",
        entry.replaces and "rescan",
        entry.archive and "archived",
    )
    group = 100 * entry.closed + 10 * entry.urgency + _STATUSES.index(entry.status)
    return entry._replace(
        words=" ".join(filter(None, parts)).casefold(),
        rank=group * _AGE_S - entry.created.timestamp(),
    )
