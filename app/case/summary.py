"""A case in figures. They are kept in a file beside the index, so that they come at once."""

import json
import os
import threading
from contextlib import suppress
from typing import Any

from smearscan.app.case import database, files, trail
from smearscan.app.case.index import CaseIndex
from smearscan.app.version import VERSION
from smearscan.configs.durable import PARTIAL

_TOTALS = """
    SELECT total(json_extract(record, '$.kind') = 'field'),
        total(json_extract(record, '$.frames')), total(json_extract(record, '$.seconds'))
    FROM fields
"""


def revision(db: database.Database) -> str:
    """Changes whenever anything that the result rests on does."""
    return trail.digest(trail.head(db), database.last_field(db), VERSION)


def summarize(case: CaseIndex) -> dict[str, Any]:
    from_objects = _cached_counts(case)
    if from_objects is None:
        # Only now are pandas and the protocol worth their import time.
        from smearscan.app.case.reader import Case

        from_objects = (case if isinstance(case, Case) else Case.open(case.path)).counts()
        cache_counts(case, from_objects)
    with case.reading() as db:
        fields, frames, seconds = db.execute(_TOTALS).fetchone()
    info, signature = case.info, case.signature
    details = signature.result.details() if signature else from_objects["details"]
    return {
        "case": str(case.path),
        **info.identifiers.model_dump(),
        "protocol": info.recipe.protocol,
        "profile": info.recipe.profile_name,
        "instrument": info.instrument,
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
        "result": details["verdict"],
        "details": details,
        "grades": case.grades,
        "signature": signature
        and {
            "name": signature.name,
            "conclusion": signature.conclusion,
            "comment": signature.comment,
            "time": signature.time.isoformat(),
            "version": signature.version,
            "code": signature.code,
        },
    }


def _cached_counts(case: CaseIndex) -> dict[str, Any] | None:
    with case.reading() as db:
        present = revision(db)
    with suppress(OSError, ValueError, TypeError, KeyError):
        cached = json.loads(files.inside(case.path, files.SUMMARY).read_bytes())
        counts: dict[str, Any] = cached["counts"]
        if counts["revision"] == present and cached["digest"] == trail.digest(counts):
            return counts
    return None


def cache_counts(case: CaseIndex, counts: dict[str, Any]) -> None:
    """Losing this file costs only time, so it is not synced and a failure is no error."""
    partial = case.path / f"{files.SUMMARY}.{os.getpid()}.{threading.get_ident()}{PARTIAL}"
    with suppress(OSError):
        try:
            with partial.open("x", encoding="utf-8") as file:
                json.dump({"counts": counts, "digest": trail.digest(counts)}, file)
            partial.replace(case.path / files.SUMMARY)
        finally:
            partial.unlink(missing_ok=True)
