"""Whether a case is whole, and of the specimen, scale and files that its protocol assumes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from smearscan.app.case.corrections import corrections
from smearscan.app.case.database import Database, get_meta
from smearscan.app.case.decisions import Decisions
from smearscan.app.case.records import CaseInfo, FieldRecord
from smearscan.pipelines.result import Check, Overruling

FIELD_COLUMNS = ("image", "pixel_um", "width_px", "height_px", "x_um", "y_um", "focus")
ONE_SERIES = ("one_image_size", "one_stated_scale")
"""The checks without which a case's images need not have one scale."""
Records = Iterable[tuple[int, FieldRecord]]


def field_table(records: Records) -> pd.DataFrame:
    """One row a field, as `Protocol.check_preconditions` describes. Retakes are left out."""
    rows: dict[int, dict[str, Any]] = {
        key: {name: getattr(record, name) for name in FIELD_COLUMNS} | record.features
        for key, record in records
        if record.kind == "field"
    }
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), dtype="int64", name="field"))
    return table if rows else table.reindex(columns=FIELD_COLUMNS)


def extended_field_table(known: pd.DataFrame, read_after: Callable[[int], Records]) -> pd.DataFrame:
    """`field_table`, given that of the earlier fields."""
    new = field_table(read_after(int(known.index[-1]) if len(known) else 0))
    return pd.concat([each for each in (known, new) if len(each)] or [new])


def recorded_checks(decisions: Decisions) -> list[Check]:
    """The latest of each check that the acquisition logged."""
    logged = (entry.details["checks"] for entry in decisions.entries if entry.action == "checks")
    latest = {check["key"]: check for checks in logged for check in checks}
    return [Check.model_validate(check) for check in latest.values()]


def identity_checks(info: CaseInfo, decisions: Decisions) -> list[Check]:
    """Listed only when it fails. Its text, and so any overruling, changes with the patient."""
    whose = {"slide_id", "patient_id", "patient_name", "birth_date"}
    if not info.shares_slide_id:
        return []
    changes = sum(not whose.isdisjoint(each.after) for each in corrections(decisions))
    when = f"At correction {changes} of its identity" if changes else "When this case was begun"
    detail = (
        f"{when}, another patient's case had its slide id. Check both slides' labels. Then correct "
        "or void this case, or overrule this check if it is the right patient's."
    )
    key, title = "own_slide_id", "Slide id of one patient"
    return [Check(key=key, title=title, passed=False, detail=detail, precondition="identity")]


def with_overrulings(checks: Iterable[Check], decisions: Decisions) -> list[Check]:
    """An overruling lapses when further fields change what the check found."""
    given = {
        (edit.details["key"], edit.details["found"]): Overruling(
            who=edit.who, reason=edit.details["reason"]
        )
        for edit in decisions.edits
        if edit.action == "overrule"
    }
    return [
        check.model_copy(update={"overruling": given.get((check.key, check.text))})
        for check in checks
    ]


def without_moot(checks: Sequence[Check]) -> list[Check]:
    """Without the checks that assume what another has disproved, since they would mislead.

    Another specimen or previews upset the scale, and a wrong scale upsets a film's density. Such a
    check comes back when the other is overruled.
    """
    failed = [check for check in checks if check.fails]
    kinds = {check.precondition for check in failed}
    moot = {
        "scale": "specimen" in kinds or any(check.key in ONE_SERIES for check in failed),
        "place": not kinds.isdisjoint(("specimen", "scale")),
    }
    return [each for each in checks if each.overruling or not moot.get(each.precondition or "")]


def completeness_check(db: Database) -> Check | None:
    """None for a complete case."""
    gaps = []
    if get_meta(db, "ending")["state"] != "finished":
        gaps.append("it has not been scanned to its end")
    if problems := get_meta(db, "problems"):
        gaps.append(f"{len(problems)} of its images could not be analysed")
    if not gaps:
        return None
    detail = f"The case is incomplete: {', and '.join(gaps)}."
    return Check(key="case_complete", title="Case complete", passed=False, detail=detail)
