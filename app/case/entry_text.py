"""A list's entries in words for a person, and as plain values for a program."""

from typing import Any

from smearscan.app.case.entry import Entry

_PUBLIC = (
    *("uuid", "slide_id", "patient_id", "accession", "patient_name", "protocol", "status"),
    *("simulated", "replaces", "archive", "size_bytes", "problem", "provisional"),
)


def result_text(entry: Entry) -> str:
    """The machine's verdict leads only until people have found something."""
    if entry.status == "void" or entry.control:
        return "daily check" if entry.control else "void"
    finding, flagged = entry.finding, entry.urgent or entry.verdict in ("atypical", "suspicious")
    if finding and (entry.status == "signed" or finding.level == "critical" or not flagged):
        return finding.text if finding.level else f"{_verdict_text(entry)} (automated)"
    return _verdict_text(entry)


def status_text(entry: Entry, rescanned: bool) -> str:
    """`rescanned` says that a later case replaces it."""
    status = entry.status
    if entry.referred_to:
        status = f"referred to {entry.referred_to}"
    elif entry.amended and status in ("signed", "to review"):
        status = "signed, amended" if status == "signed" else "being amended"
    marks = {
        "archived": entry.archive,
        "replaced": rescanned,
        "rescan": entry.replaces and not rescanned,
        "simulated": entry.simulated,
    }
    return ", ".join([status, *(mark for mark, applies in marks.items() if applies)])


def case_rows(entries: list[Entry]) -> list[dict[str, Any]]:
    return [
        {"case": str(each.path), "created": each.begun, "result": each.verdict}
        | {name: getattr(each, name) for name in _PUBLIC}
        for each in entries
    ]


def _verdict_text(entry: Entry) -> str:
    if entry.provisional and entry.verdict == "negative":
        return "negative (provisional)"
    return f"urgent, {entry.verdict}" if entry.urgent else entry.verdict or "no verdict"
