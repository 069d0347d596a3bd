"""The OBX segments, but for their number, status and observer. Each has a code of its own."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator

from smearscan.app.case.text import verdict_text
from smearscan.app.exports.case_view import CaseView
from smearscan.app.exports.hl7.encoding import LOCAL_CODES, Fields, time_value
from smearscan.configs.reporting import Reporting
from smearscan.pipelines.panels import Figure

FLAGS = {"normal": "N", "abnormal": "A", "critical": "AA"}
"""Table 0078."""


def observations(source: CaseView) -> list[Fields]:
    found = [*_findings(source), *_verdict(source), *_figures(source)]
    taken = set(map(code_of, found))
    for name, grade in source.grades.items():
        key = re.sub(r"\W+", "_", name.lower())
        while key in taken:  # A laboratory names its own grades.
            key = f"grade_{key}"
        taken.add(key)
        found.append(_text(key, name, grade) | {8: FLAGS.get(source.flags.get(name, ""), "")})
    return found


def withdrawn(earlier: Iterable[Fields], present: Iterable[Fields]) -> list[Fields]:
    """Status D of table 0085 for each code that was reported and no longer is."""
    kept = set(map(code_of, present))
    gone = {code_of(each): each for each in earlier if code_of(each) not in kept}
    return [{2: each[2], 3: each[3], 11: "D"} for each in gone.values()]


def report(pdf: bytes) -> Fields:
    content = ("smearscan", "AP", "PDF", "Base64", b64encode(pdf).decode())
    return {2: "ED", 3: ("report", "Report", LOCAL_CODES), 5: content}


def code_of(observation: Fields) -> str:
    return observation[3][0]


def _findings(source: CaseView) -> Iterator[Fields]:
    if (signed := source.signature) is None:
        return
    if level := signed.interpretation:
        code, value = ("signed_result", "Signed result", LOCAL_CODES), (level, signed.wording)
        yield {2: "CE", 3: code, 5: (*value, LOCAL_CODES), 8: FLAGS.get(level, "")}
    if signed.conclusion:
        yield _text("conclusion", "Conclusion", signed.conclusion)
    if told := signed.notification:
        yield _text("told", "Who was told", told.told) | {14: time_value(told.time)}
    addenda = [each for each in source.supplements if each.kind == "addendum" and each.text]
    for number, each in enumerate(addenda, 1):
        author: Fields = {14: time_value(each.time), 16: ("", each.name)}
        yield _text(f"addendum_{number}", f"Addendum {number}", each.text) | author


def _verdict(source: CaseView) -> Iterator[Fields]:
    """A receiver may go by this flag alone, so it is never `N` against what people found."""
    result, level = source.result, source.signature and source.signature.interpretation
    firm = not result.provisional or source.case.rules().reporting.provisional_is_normal
    flag = "N" if result.verdict == "negative" and firm and level != "inadequate" else ""
    if result.flagged or source.flags or level in ("abnormal", "critical"):
        flag = "A"
    # The flag says that it is urgent, so the value stays one that a receiver knows.
    verdict = "inadequate" if result.urgent else verdict_text(result)
    yield _text("result", "Automated result", verdict) | {8: flag}
    if source.profile:
        yield _text("profile", "Profile", source.profile)


def _figures(source: CaseView) -> Iterator[Fields]:
    reporting = source.case.rules().reporting
    for figure in source.result.figures:
        if figure.value is not None:
            yield from _figure(figure, figure.value, reporting)


def _figure(figure: Figure, value: float, reporting: Reporting) -> Iterator[Fields]:
    key, (name, kind, abnormal) = figure.key, reporting.name_and_kind(figure.key, figure.title)

    def number(value: float, *code: str) -> Fields:
        return {2: "NM", 3: code, 5: f"{value:.{figure.decimals}f}", 6: figure.unit}

    loinc = (*reporting.loinc[key], "LN") if key in reporting.loinc else ()
    present = key in reporting.never_normal and value > 0
    judged: Fields = {8: figure.flag or "H" * present or "A" * abnormal}
    if figure.reference:
        judged = {7: "{:g}-{:g}".format(*figure.reference), 8: figure.flag or "N"}
    yield number(value, key, name, LOCAL_CODES, *loinc) | judged
    if kind:
        yield _text(f"{key}_kind", f"{name}, kind", kind) | {8: "A" * abnormal}
    if figure.interval:
        low, high = figure.interval
        yield number(low, f"{key}_low", f"{name}, lower 95 % limit", LOCAL_CODES)
        yield number(high, f"{key}_high", f"{name}, upper 95 % limit", LOCAL_CODES)


def _text(key: str, title: str, value: str) -> Fields:
    # A tab stays, and is escaped. A line break would end a segment in many receivers.
    return {2: "TX", 3: (key, title, LOCAL_CODES), 5: " ".join(value.splitlines())}
