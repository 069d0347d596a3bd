"""An HL7 v2.5.1 ORU^R01 message."""

import re
import secrets
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import hl7

from smearscan.app.case.text import verdict_text
from smearscan.app.exports.case_view import DISCLAIMER, SIMULATED, SOFTWARE, CaseView

Value = str | tuple[str, ...]
"""A field, or its components."""
Fields = dict[int, Value]
LOCAL_CODES = "99SMS"
_NEEDS_ESCAPE = re.compile(r"[|^~\\&\x00-\x1f\x7f]")


def write(source: CaseView, path: Path) -> None:
    source.refuse_changed_signature()
    message = hl7.parse("MSH|^~\\&|smearscan")
    _fill(message, message.segment("MSH"), _header(source))
    for name, fields in _segments(source):
        message.append(message.create_segment([message.create_field([name])]))
        _fill(message, message[-1], fields)
    path.write_bytes(str(message).encode())


def _fill(message: hl7.Message, segment: hl7.Segment, fields: Fields) -> None:
    for position in range(len(segment), max(fields) + 1):
        value = fields.get(position, "")
        # `escape` alone would also turn every letter beyond ASCII into a code.
        components = [
            _NEEDS_ESCAPE.sub(lambda found: str(message.escape(found[0])), component)
            for component in ((value,) if isinstance(value, str) else value)
        ]
        segment.append(message.create_field([message.create_repetition(components)]))


def _header(source: CaseView) -> Fields:
    return {
        7: _time(datetime.now().astimezone()),
        9: ("ORU", "R01", "ORU_R01"),
        10: secrets.token_hex(10),
        11: "T" if source.simulated else "P",
        12: "2.5.1",
        18: "UNICODE UTF-8",
    }


def _segments(source: CaseView) -> Iterator[tuple[str, Fields]]:
    signature, identifiers = source.signature, source.identifiers
    status = "P" if not signature else "F" if signature.version == 1 else "C"
    if identifiers.patient_id:
        yield "PID", {1: "1", 3: identifiers.patient_id, 5: (*[""] * 6, "U")}
    order: Fields = {
        1: "1",
        3: identifiers.accession or identifiers.slide_id,
        4: (source.protocol, source.settings.title, LOCAL_CODES),
        7: _time(source.created),
        22: _time(signature.time if signature and not source.anonymized else None),
        25: status,
    }
    yield "OBR", order
    lines = [line for note in _notes(source) for line in note.splitlines() if line.strip()]
    for number, line in enumerate(lines, 1):
        yield "NTE", {1: str(number), 2: "L", 3: line}
    observer: Fields = {16: ("", signature.name)} if signature and signature.name else {}
    for number, observation in enumerate(_observations(source), 1):
        yield "OBX", {1: str(number), 11: status} | observer | observation
    if identifiers.slide_id:
        yield (
            "SPM",
            {1: "1", 2: identifiers.slide_id, 4: ("slide", "Microscope slide", LOCAL_CODES)},
        )


def _notes(source: CaseView) -> Iterator[str]:
    if source.simulated:
        yield SIMULATED
    if not source.signature:
        yield "PRELIMINARY: not signed."
    yield from source.result.reasons
    for check in source.result.checks:
        if not check.passed:
            yield f"{check.status.capitalize()}: {check.title}. {check.full_text}"
    yield from (f"Amended: {reason}" for reason in source.amendments if reason)
    if source.signature:
        yield source.signature.comment
    yield f"{SOFTWARE}. {DISCLAIMER}"


def _observations(source: CaseView) -> Iterator[Fields]:
    result = source.result
    flag = "A" if result.flagged else "N" if result.verdict == "negative" else ""
    # The flag says that it is urgent, so the value stays one that a receiver knows.
    verdict = "inadequate" if result.urgent else verdict_text(result)
    yield _text("result", "Automated result", verdict) | {8: flag}
    if source.signature and source.signature.conclusion:
        yield _text("conclusion", "Conclusion", " ".join(source.signature.conclusion.split()))
    if source.profile:
        yield _text("profile", source.settings.profile_title, source.profile)
    for figure in result.figures:
        numbers = {("", ""): figure.value}
        if figure.interval:
            numbers["_low", ", lower 95 % limit"], numbers["_high", ", upper 95 % limit"] = (
                figure.interval
            )
        for (key, title), number in numbers.items():
            if number is not None:
                code = figure.key + key, figure.title + title, LOCAL_CODES
                yield {2: "NM", 3: code, 5: f"{number:.{figure.decimals}f}", 6: figure.unit}
    for name, grade in source.grades.items():
        yield _text(re.sub(r"\W+", "_", name.lower()), name, grade)


def _text(key: str, title: str, value: str) -> Fields:
    return {2: "TX", 3: (key, title, LOCAL_CODES), 5: value}


def _time(time: datetime | None) -> str:
    return f"{time:%Y%m%d%H%M%S%z}" if time else ""
