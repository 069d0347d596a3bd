"""A case that one person holds open: its lock, each saved change, and what they were shown."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from smearscan.app.case import database, summary_cache, trail
from smearscan.app.case.added_classes import with_later_classes
from smearscan.app.case.locks import CaseLock
from smearscan.app.case.reader import Case
from smearscan.app.case.signatures import person
from smearscan.app.case.typed_text import typed
from smearscan.configs.errors import Unreachable, UserError
from smearscan.configs.settings import login_name
from smearscan.pipelines.protocol import Assessment, Ids

NOT_SIGNED = "This case is not signed, so it can be changed as it is."


class OpenCase:
    """On read-only media it opens too, with `read_only` set, and refuses every change."""

    def __init__(self, case: Case, reviewer: str) -> None:
        case.refuse_void()
        self.case, self.reviewer = case, typed(reviewer, "name")
        self.settings = with_later_classes(case)
        self.unnamed = self.reviewer == login_name()
        self._shown_now: set[int] = set()
        self._snapshot = case.snapshot()
        self._lock = CaseLock(case.path, "review")
        self.read_only = not case.writable
        try:
            if not self.read_only:
                self._lock.acquire(self.reviewer)
        except OSError:
            self.read_only = True

    @classmethod
    def open(cls, path: Path | str, reviewer: str) -> Self:
        return cls(Case.open(path), reviewer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._snapshot.assessment and not self.read_only:
            with suppress(Unreachable):  # A case must close though its share has dropped out.
                summary_cache.cache_counts(self.case, self.case.counts(self._snapshot))
        self.read_only = True
        self._lock.release()

    @property
    def objects(self) -> pd.DataFrame:
        return self._snapshot.objects

    @property
    def assessment(self) -> Assessment:
        """Worked out on first use after a change."""
        return self.case.assess(self._snapshot)

    @property
    def table(self) -> pd.DataFrame:
        return self.case.table(self._snapshot)

    def refresh(self) -> bool:
        """Take in what a running scan has stored since, and say whether there was anything."""
        before, self._snapshot = self._snapshot, self.case.snapshot()
        return self._snapshot is not before

    @property
    def seen(self) -> set[int]:
        """What has been shown to this reviewer."""
        return self._logged_as_shown() | self._shown_now

    def mark_shown(self, ids: Iterable[int]) -> None:
        """Looking changes no signed case: it is logged with an amendment or a second signature."""
        shown = set(map(int, ids))
        new = shown - self._logged_as_shown()
        if new and not (self.read_only or self.case.signature):
            self._edit("shown", sorted(new))
        self._shown_now |= shown

    def unseen(self) -> Ids:
        """The deciding and unsure objects yet to be shown to this reviewer, in order."""
        objects = self.objects
        unsure = objects.index[objects["unsure"] & objects["accepted"]]
        needed = pd.unique(np.concatenate([self.assessment.deciding, unsure]).astype(np.int64))
        return np.asarray(needed[~np.isin(needed, list(self.seen))], np.int64)

    def _logged_as_shown(self) -> set[int]:
        return self.case.decisions().shown_to.get(person(self.reviewer), set())

    def _edit(self, action: str, ids: Iterable[int], **values: Any) -> None:
        chosen = list(map(int, ids))
        if chosen:
            with self._changing() as db:
                last = database.scalar(db, "SELECT coalesce(max(id), 0) FROM objects")
                if strays := [stray for stray in chosen if not 1 <= stray <= last]:
                    raise UserError(f"{self.case.path} has no object {strays[0]}.")
                trail.append(db, self.reviewer, action, ids=chosen, **values)

    def _log(self, action: str, /, **details: Any) -> None:
        with self._changing() as db:
            trail.append(db, self.reviewer, action, **details)

    @contextmanager
    def _changing(self, signed: bool | None = False) -> Iterator[database.Database]:
        """`signed` is whether the case has to be signed, with None for either."""
        if self.read_only:
            raise UserError(f"{self.case.path} is read-only. Copy it elsewhere to change it.")
        with self.case.writing() as db:
            self._lock.confirm()
            if signed is False and trail.is_signed(db):
                raise UserError("This case is signed and locked. Amend it to change it.")
            if signed and not trail.is_signed(db):
                raise UserError(NOT_SIGNED)
            yield db
        self.refresh()
