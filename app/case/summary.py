"""A case in figures, as `smearscan summary --json` prints them."""

from collections.abc import Callable
from typing import Any

from smearscan.app.case.decisions import Decisions
from smearscan.app.case.index import CaseIndex
from smearscan.app.case.interpretation import headline
from smearscan.app.case.signatures import Notification, Referral, Signature, Supplement
from smearscan.app.case.summary_cache import cache_counts, cached_counts
from smearscan.app.case.voiding import Voiding
from smearscan.pipelines.result import Result

_TOTALS = """
    SELECT total(json_extract(record, '$.kind') = 'field'),
        total(json_extract(record, '$.frames')), total(json_extract(record, '$.seconds'))
    FROM fields
"""


def summarize(case: CaseIndex, count: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """`count` gives `Case.counts`. It is called only where the cache is stale."""
    voiding = case.voiding
    if (from_objects := _no_counts(voiding) if voiding else cached_counts(case)) is None:
        cache_counts(case, from_objects := count())
    return summary_with(case, from_objects)


def summary_with(case: CaseIndex, from_objects: dict[str, Any]) -> dict[str, Any]:
    voiding = case.voiding
    with case.reading() as db:
        fields, frames, seconds = db.execute(_TOTALS).fetchone()
    info, decisions = case.info, Decisions() if voiding else case.decisions()
    signature = decisions.signature
    details = signature.result.details() if signature else from_objects["details"]
    return {
        "case": str(case.path),
        **info.identifiers.model_dump(),
        **info.requisition.model_dump(mode="json"),
        "protocol": info.recipe.protocol,
        "profile": info.recipe.profile_name,
        "operator": info.operator,
        "instrument": info.instrument,
        "quality": [each.model_dump(mode="json") for each in info.quality],
        "control": info.control,
        "uuid": case.meta("uuid"),
        "replaces": info.replaces and info.replaces.model_dump(mode="json"),
        "shares_slide_id": info.shares_slide_id,
        "model": info.model,
        "simulated": info.simulated,
        "created": case.created.isoformat(),
        "status": case.status,
        "complete": case.complete,
        "end_reason": case.end_reason,
        "problems": case.problems,
        "fields": int(fields),
        "frames": int(frames),
        "seconds": round(seconds, 3),
        **{key: from_objects[key] for key in ("accepted", "rejected", "labels", "reject_reasons")},
        "subtypes": from_objects.get("subtypes", {}),
        "result": details["verdict"],
        "details": details,
        "grades": decisions.grades,
        "flags": from_objects["flags"],
        "voided": voiding and _plain(voiding),
        "headline": "Void" if voiding else headline(signature, from_objects["flags"]).text,
        "signature": signature and _signed(signature, decisions),
        "earlier_versions": [
            _signed(each, decisions) | {"amended_because": reason}
            for each, reason in zip(decisions.signatures, decisions.amendments, strict=False)
        ],
        "referrals": [_plain(each) for each in decisions.referrals],
    }


def _no_counts(voiding: Voiding) -> dict[str, Any]:
    tallies: dict[str, Any] = {key: {} for key in ("labels", "reject_reasons", "flags")}
    details = Result(verdict=None, reasons=(voiding.text,)).details()
    return tallies | {"accepted": 0, "rejected": 0, "details": details}


def _signed(signature: Signature, decisions: Decisions) -> dict[str, Any]:
    added = decisions.supplements_of(signature)
    return {
        "name": signature.name,
        "result": signature.interpretation,
        "conclusion": signature.conclusion,
        "comment": signature.comment,
        "notification": signature.notification and _plain(signature.notification),
        "time": signature.time.isoformat(),
        "version": signature.version,
        "code": signature.code,
        "verified": signature.verified,
        "addenda": [_plain(each) for each in added if each.kind == "addendum"],
        "second_signatures": [_plain(each) for each in added if each.kind == "countersign"],
    }


def _plain(record: Notification | Supplement | Referral | Voiding) -> dict[str, Any]:
    return vars(record) | {"time": record.time.isoformat()}
