"""The cases in a folder, in the order in which a pathologist should take them."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from smearscan.app.case import corrections, database, files
from smearscan.app.case.archive_note import read_archive_note
from smearscan.app.case.catalogue import Catalogue, Stamp
from smearscan.app.case.entry import Entry, entry_of, unreadable_entry
from smearscan.app.case.index import UnmigratedIndex
from smearscan.app.case.signatures import person
from smearscan.app.case.summary import summarize, summary_with
from smearscan.app.case.summary_cache import cached_counts
from smearscan.configs.errors import UserError

FIRST_SLICE_S, SLICE_S = 0.2, 2.0
"""How long new cases are read before the first are shown, and between two showings."""
_IDENTIFIERS = """
    SELECT coalesce(
        (SELECT json_extract(details, '$.info.identifiers') FROM trail
            WHERE action = ? ORDER BY number DESC),
        (SELECT json_extract(value, '$.identifiers') FROM meta WHERE key = 'info'))
"""


@lru_cache(maxsize=8)
def catalogue_of(folder: Path, deep: bool = True) -> Catalogue:
    return Catalogue(folder, read_entry, deep)


def list_cases(folder: Path, archived: bool = False) -> list[Entry]:
    """Cases at any depth. Unsigned and flagged ones come first, and the newest among equals."""
    entries, _ = catalogue_of(folder).refresh()
    return entries if archived else [each for each in entries if not each.archive]


def slides_of(patient_id: str, entries: list[Entry]) -> list[Entry]:
    """The newest first. The id must be whole, in any letter case."""
    own = [each for each in entries if person(each.patient_id) == person(patient_id) != ""]
    return sorted(own, key=lambda each: each.created, reverse=True)


def read_entry(path: Path) -> Entry:
    try:
        if note := read_archive_note(path):
            return entry_of(path, note.summary, note.size_bytes, note.archive)
        return entry_of(path, _signed_summary(path) or read_summary(path), files.size_of(path))
    except (UserError, OSError) as error:
        return unreadable_entry(path, str(error))


def read_summary(path: Path) -> dict[str, Any]:
    """`Case.summary`, without the import time of pandas and the protocol while it is cached."""

    def count() -> dict[str, Any]:
        from smearscan.app.case.reader import Case

        return Case.open(path).counts()

    with (case := UnmigratedIndex.open(path)).reading():
        if not case.voiding and (counts := cached_counts(case)):
            return summary_with(case, counts)
    return summarize(case, count)  # Outside the reading, which keeps a scan from writing.


def _signed_summary(path: Path) -> dict[str, Any] | None:
    """For a list alone. An upgrade changes no signed figure, so nothing is counted again."""
    with (case := UnmigratedIndex.open(path)).reading():
        decisions = case.decisions()
        if not (signature := decisions.signature) or case.voiding:
            return None
        counts = cached_counts(case) or cached_counts(case, decisions.entries[0].details["version"])
        return counts and summary_with(case, counts | {"flags": signature.flags})


def catalogues_near(case: Path, *folders: Path) -> list[Catalogue]:
    """Of the cases at any depth in `folders`, and of those beside this one."""
    beside = not any(case.is_relative_to(folder) for folder in folders)
    found = [catalogue_of(folder) for folder in dict.fromkeys(folders)]
    return [*found, catalogue_of(case.parent, False)] if beside else found


def entries_with(
    identifier: Literal["slide_id", "patient_id"],
    text: str,
    catalogues: list[Catalogue],
    trust_closed: bool = False,
    stopped: Callable[[], bool] = lambda: False,
) -> Iterator[Entry]:
    """Those with this id. It waits for no first reading: an unread case is asked for its ids alone.

    With `trust_closed`, a case that was signed or voided under another id is not looked at again.
    """
    wanted = person(text)

    def fits(entry: Entry) -> bool:
        return person(getattr(entry, identifier)) == wanted

    settled = (lambda old: old.closed and not fits(old)) if trust_closed else None
    for catalogue in catalogues:
        entries, unread = catalogue.refresh(settled, FIRST_SLICE_S)
        yield from (each for each in entries if fits(each) and each.name not in unread)
        for name, stamp in unread.items():
            if stopped():
                return
            ids = _identifiers(catalogue, name, stamp)
            if ids is None or person(ids.get(identifier, "")) == wanted:
                yield from filter(fits, [read_entry(catalogue.folder / name)])


@lru_cache(100_000)
def _identifiers(catalogue: Catalogue, name: str, stamp: Stamp) -> dict[str, str] | None:
    """None where the index does not tell, as in an archived case."""
    with suppress(UserError, OSError, ValueError, TypeError):
        with database.transaction(catalogue.folder / name / files.INDEX) as db:
            found = database.scalar(db, _IDENTIFIERS, corrections.ACTION)
        return dict(json.loads(found))
    return None


def entries_near(
    case: Path, *folders: Path, stopped: Callable[[], bool] = lambda: False
) -> Iterator[Entry]:
    """With the archived ones. Reading a large folder for the first time can be `stopped`."""
    for catalogue in catalogues_near(case, *folders):
        while not stopped():
            entries, unread = catalogue.refresh(seconds=SLICE_S)
            if not unread:
                yield from entries
                break
