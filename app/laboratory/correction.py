"""Mending a case's identifiers, patient or request, with a reason that the audit trail keeps."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from smearscan.app.accounts.login import require
from smearscan.app.acquire.identity import conflict_of
from smearscan.app.case import trail
from smearscan.app.case.absolute_counts import count_rules
from smearscan.app.case.corrections import ACTION, Correction, corrections, printable_reason
from smearscan.app.case.outbox_marks import mark_for_outbox
from smearscan.app.case.records import CaseInfo, Identifiers
from smearscan.app.case.requisition import read_requisition
from smearscan.app.case.review import Review
from smearscan.app.case.typed_text import LONGEST
from smearscan.app.laboratory.signoff import amend
from smearscan.configs.errors import UserError
from smearscan.configs.laboratory import laboratory_of
from smearscan.configs.settings import validate

CORRECTED = {"identifiers", "requisition", "count_rules", "shares_slide_id"}


def field_texts(info: CaseInfo) -> dict[str, str]:
    """All that can be corrected, as one would type it."""
    return info.identifiers.model_dump() | info.requisition.texts()


def correct_case(path: Path, reason: str, typed: Mapping[str, Any]) -> Correction:
    with Review.open(path, require("correct", path).name) as review:
        return correct(review, reason, typed)


def correct(review: Review, reason: str, typed: Mapping[str, Any]) -> Correction:
    """`typed` holds the new values, of which an empty one clears its field.

    A signed case becomes its next version, which has to be signed: no signature ever stands under
    a patient or a count that its signer did not see. The signed version keeps its report.
    """
    case, reason = review.case, reason.strip()
    user = require("sign" if case.signature else "correct", case.path, review.reviewer)
    if not 0 < len(reason) <= LONGEST["reason"]:
        raise UserError(f"Please give a reason, of at most {LONGEST['reason']:,} characters.")
    if review.read_only:
        raise UserError(f"{case.path} is read-only. Copy it elsewhere to change it.")
    old = case.info
    new = _with_typed(old, typed)
    answered = _analyser_now_known(old, case.path)
    if new.requisition != old.requisition or answered:
        rules = count_rules(new.requisition, case.path, case.created.date())
        new = new.model_copy(update={"count_rules": rules})
    before, after = field_texts(old), field_texts(new)
    changed = [x for x in before if before[x] != after[x] or (x == "wbc" and answered)]
    if not changed:
        raise UserError("That is what the case says already. Give a value that differs.")
    new = new.model_copy(update={"shares_slide_id": bool(conflict_of(case.path, new))})
    if case.signature:
        amend(review, printable_reason(reason, before, after)[: LONGEST["reason"]])
    mark_for_outbox(case)
    with case.writing() as db:
        if trail.is_signed(db):
            raise UserError("The case was signed a moment ago. Look at it, then correct it again.")
        details = {
            "before": {name: before[name] for name in changed},
            "after": {name: after[name] for name in changed},
            "info": new.model_dump(mode="json", include=CORRECTED),
        }
        trail.append(db, user.name, ACTION, reason=reason, **details)
    review.refresh()
    return corrections(case.decisions())[-1]


def _analyser_now_known(info: CaseInfo, case: Path) -> bool:
    """Whether the laboratory has said since what its WBC includes, which changes its meaning."""
    unstated = bool(info.requisition.wbc) and info.count_rules.analyser_corrects_wbc is None
    return unstated and laboratory_of(case).analyser_corrects_wbc is not None


def _with_typed(info: CaseInfo, typed: Mapping[str, Any]) -> CaseInfo:
    texts = field_texts(info)
    if unknown := sorted(typed.keys() - texts.keys()):
        raise UserError(f"There is no field {unknown[0]!r}. Choose among {', '.join(texts)}.")
    texts |= {name: "" if value is None else str(value) for name, value in typed.items()}
    ids = {name: texts[name] for name in Identifiers.model_fields}
    identifiers = validate(Identifiers, ids, "An id is too long")
    return info.model_copy(
        update={"identifiers": identifiers, "requisition": read_requisition(texts)}
    )
