"""A case's counts and result, kept in a file beside the index so that they come at once."""

import json
import os
import threading
from contextlib import suppress
from typing import Any

from smearscan.app.case import database, files, trail
from smearscan.app.case.index import CaseIndex
from smearscan.app.version import VERSION
from smearscan.configs.durable import PARTIAL


def revision(db: database.Database, version: str | None = None) -> str:
    """Changes whenever anything that the result rests on does."""
    return trail.digest(trail.head(db), database.last_field(db), version or VERSION)


def cached_counts(case: CaseIndex, version: str | None = None) -> dict[str, Any] | None:
    """As this release counts the case now, or as the release `version` does."""
    with case.reading() as db:
        present = revision(db, version)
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
