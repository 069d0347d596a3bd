"""A case's summary as text for a person."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

from smearscan.app.case.absolute_counts import WORDS
from smearscan.app.case.blood_count import ANALYTES
from smearscan.app.case.interpretation import findings
from smearscan.app.case.quality import Quality, quality_facts
from smearscan.app.case.records import Replaced
from smearscan.app.case.requisition import Requisition, title_of
from smearscan.pipelines.panels import FactTable, Figure
from smearscan.pipelines.result import Result, read_result

PROBLEMS_LISTED = 10


def describe(summary: dict[str, Any]) -> str:
    result = read_result(summary["details"])
    verdict = "none, as the case is void" if summary["voided"] else verdict_text(result)
    paragraphs = [
        "\n".join(aligned(facts(summary))),
        *filter(None, ["\n  ".join(finding(summary))]),
        "\n  ".join([f"Result: {verdict}", *result.reasons]),
        *("\n  ".join([title, *aligned(rows)]) for title, rows in sections(summary) if rows),
    ]
    return "\n\n".join(paragraphs)


def sections(summary: dict[str, Any]) -> list[tuple[str, Sequence[Sequence[str]]]]:
    """All that follows the result, as titled tables. Some may be empty."""
    result, flags = read_result(summary["details"]), summary["flags"]
    found, problems = findings(summary["grades"], flags), list(summary["problems"].values())
    if len(problems) > PROBLEMS_LISTED:
        problems[PROBLEMS_LISTED:] = [f"and {len(problems) - PROBLEMS_LISTED} more"]
    checks = [("ok" if c.passed else c.status, c.title, c.full_text) for c in result.checks]
    return [
        ("Not analysed", [(each,) for each in problems]),
        *((table.title, list(map(_figure, table.figures))) for table in result.tables),
        *(
            (panel.title, [(fact.title, fact.text) for fact in panel.facts])
            for panel in result.panels
            if isinstance(panel, FactTable)
        ),
        ("Quality", checks),
        ("Grades", [(*each, flags.get(each[0], "")) for each in found.items()]),
        ("Earlier versions", [(_earlier(each),) for each in summary["earlier_versions"]]),
        ("Referrals", [(_referral(each),) for each in summary["referrals"]]),
    ]


def verdict_text(result: Result) -> str:
    if result.verdict is None:
        return "no verdict until a profile is chosen"
    if result.urgent:
        return f"{result.verdict}, for urgent review"
    return f"{result.verdict} (provisional)" if result.provisional else result.verdict


def time_text(time: datetime) -> str:
    return time.isoformat(" ", "minutes")


def facts(summary: dict[str, Any]) -> list[tuple[str, str]]:
    signed = summary["signature"] or {}
    stated = Requisition(**{name: summary[name] for name in Requisition.model_fields}).texts()
    reasons = ", ".join(f"{count:,} {name}" for name, count in summary["reject_reasons"].items())
    facts = {
        "Case": summary["case"] + (" (SIMULATED)" if summary["simulated"] else ""),
        "Slide": summary["slide_id"] + " (DAILY CHECK: no patient's slide)" * summary["control"],
        "Patient": summary["patient_id"],
        "Accession": summary["accession"],
        **{title_of(name): text for name, text in stated.items() if name not in ANALYTES},
        "Protocol": ", ".join(filter(None, (summary["protocol"], summary["profile"]))),
        "Operator": summary["operator"],
        "Instrument": summary["instrument"],
        **quality_facts(tuple(Quality(**each) for each in summary["quality"])),
        **identity_facts(
            summary["replaces"] and Replaced(**summary["replaces"]), summary["shares_slide_id"]
        ),
        "Started": time_text(datetime.fromisoformat(summary["created"])),
        "Status": summary["status"] + ("" if summary["complete"] else ", incomplete"),
        "Ended": summary["end_reason"],
        "Fields": f"{summary['fields']:,} from {summary['frames']:,} frames, "
        f"in {timedelta(seconds=round(summary['seconds']))}",
        "Objects": not summary["voided"]
        and f"{summary['accepted']:,} accepted, {summary['rejected']:,} rejected"
        + (f" ({reasons})" if reasons else ""),
        "Signed": signed
        and f"{signed['name']}, {time_text(datetime.fromisoformat(signed['time']))}, "
        f"version {signed['version']}",
    }
    return [(title, text) for title, text in facts.items() if text]


def identity_facts(replaces: Replaced | None, shares_slide_id: bool) -> dict[str, str]:
    return {
        "Rescan": f"replaces the case of {time_text(replaces.created)}" if replaces else "",
        "Slide id": "ALSO USED under another patient when this case was begun or corrected"
        * shares_slide_id,
    }


def finding(summary: dict[str, Any]) -> list[str]:
    """What people found. It stands above the machine's result."""
    if not (signed := summary["signature"]):
        return [summary["headline"]] if summary["flags"] else []
    lines = [f"Signed result: {summary['headline']}", signed["conclusion"], signed["comment"]]
    if told := signed["notification"]:
        lines.append(f"Told: {told['told']}, {_when(told)}")
    for title, key in (("Addendum", "addenda"), ("Second signature", "second_signatures")):
        lines += [f"{title} by {x['name']}, {_when(x)}. {x['text']}".strip() for x in signed[key]]
    return list(filter(None, lines))


def _earlier(signed: dict[str, Any]) -> str:
    result = f"{signed['result']}: " if signed["result"] else ""
    return (
        f"{signed['version']}. {signed['name']}, {_when(signed)}, {result}{signed['conclusion']} "
        f"(amended: {signed['amended_because']})"
    )


def _referral(asked: dict[str, Any]) -> str:
    reply = f" {asked['answered_by']}: {asked['answer']}" if asked["answer"] else ""
    return f"{asked['by']} to {asked['to']}, {_when(asked)}: {asked['question']}{reply}"


def _when(record: dict[str, Any]) -> str:
    return time_text(datetime.fromisoformat(record["time"]))


def _figure(figure: Figure) -> tuple[str, ...]:
    interval = f"95 % interval {figure.interval_text}" if figure.interval else ""
    return (
        figure.title,
        figure.text,
        "" if figure.count is None else f"n = {figure.count}",
        interval or (figure.reference_text and f"range {figure.reference_text}"),
        WORDS.get(figure.flag, "").upper(),
    )


def aligned(rows: Iterable[Sequence[str]]) -> list[str]:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in table
    ]
