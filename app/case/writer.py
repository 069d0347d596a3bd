"""Writing a case as a scan goes. Each call is on the disk when it returns, or has no effect."""

import hashlib
import io
import math
import threading
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from smearscan.app.case import database, files, final_calls, rows, seals, summary_cache, trail
from smearscan.app.case.creation import (
    check_disk_space,
    create_case,
    log_machine,
    refuse_existing,
    store_attachment,
)
from smearscan.app.case.database import Database, get_meta, set_meta
from smearscan.app.case.integrity import refuse_broken_seals
from smearscan.app.case.locks import CaseLock
from smearscan.app.case.packed_field import PackedField
from smearscan.app.case.reader import Case
from smearscan.app.case.records import CaseInfo
from smearscan.configs.durable import write_durably
from smearscan.configs.errors import UserError
from smearscan.pipelines.result import Check

__all__ = ["CaseWriter", "check_disk_space", "refuse_existing"]

_NEW_FIELD = "INSERT INTO fields (id, key, record, file_sha256, digest) VALUES (?, ?, ?, ?, '')"
_NEW_TABLE = "INSERT INTO cell_tables (field, name, content) VALUES (?, ?, ?)"
_SUPERSEDE = "INSERT OR IGNORE INTO superseded (object, successor, field) VALUES (?, ?, ?)"


class CaseWriter:
    """Any thread may use it. Closed without `finish`, it leaves a case that can be resumed."""

    def __init__(self, path: Path) -> None:
        self.case = Case.open(path)
        """A reader, whose `objects()` loads only what is new and includes people's corrections."""
        self.path = self.case.path
        self.info = self.case.info
        self._match_um = self.case.settings.match_um
        with self.case.reading() as db:
            refuse_broken_seals(db, self.path)
        self._guard = threading.Lock()
        self._lock = CaseLock(self.path, "scan")
        with files.writing(self.path):
            self._lock.acquire()

    @classmethod
    def create(
        cls, path: Path, info: CaseInfo, attachments: Mapping[str, bytes] | None = None
    ) -> Self:
        create_case(path.absolute(), info, attachments or {})
        return cls(path)

    @classmethod
    def resume(cls, path: Path) -> Self:
        """A finished case stays finished, and untouched, until something is added to it."""
        writer = cls(path)
        try:
            if not writer.case.finished:
                writer._set_ending("resume", "scanning", "")
        except BaseException:
            writer.close()
            raise
        return writer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._lock.release()

    def update_info(self, info: CaseInfo) -> None:
        with self._changing() as db:
            set_meta(db, "info", info.model_dump(mode="json"))
            log_machine(db, "settings")
        self.info = info

    def extend(self, info: CaseInfo) -> None:
        """Take up a case again with a job that asks for more, even if it was finished."""
        with self._changing() as db:
            set_meta(db, "info", info.model_dump(mode="json"))
            set_meta(db, "ending", {"state": "scanning", "reason": ""})
            log_machine(db, "scan more")
        self.info = info

    def attach(self, name: str, content: bytes) -> None:
        with self._changing() as db:
            sha256 = store_attachment(self.path, name, content)
            set_meta(db, "attachments", get_meta(db, "attachments") | {name: sha256})
            log_machine(db, "attach", name=name)

    def record_checks(self, checks: Sequence[Check]) -> None:
        """Checks that only the acquisition can make. Each replaces any earlier one of its key."""
        with self._changing() as db:
            log_machine(db, "checks", checks=[check.model_dump(mode="json") for check in checks])

    def record_seen_again(self, pairs: Mapping[int, int]) -> None:
        """As `Decisions.seen_again`. It replaces what was recorded before."""
        if pairs != self.case.decisions().seen_again:
            with self._changing() as db:
                log_machine(db, "seen again", pairs=sorted(pairs.items()))

    def add_problem(self, key: str, text: str) -> None:
        """The case is incomplete until a field with this key is stored, or the key is cleared."""
        with self._changing() as db:
            set_meta(db, "problems", get_meta(db, "problems") | {key: text})
            log_machine(db, "problem", key=key)

    def clear_problem(self, key: str) -> None:
        with self._changing() as db:
            _clear_problem(db, key)

    def add_field(
        self, packed: PackedField, keep: Sequence[int], supersedes: Sequence[int] = ()
    ) -> list[int]:
        """Store a field with the findings at the indices `keep`, and give their new ids."""
        record, crops = packed.record, {at: packed.crops[at].name(at) for at in keep}
        members = {name: packed.crops[at].content for at, name in crops.items()}
        content = _archive(packed.images | members)
        sha256 = hashlib.sha256(content).hexdigest()
        with self._guard, files.writing(self.path):
            with self.case.reading() as db:
                field_id = database.last_field(db) + 1
                if database.scalar(db, "SELECT id FROM fields WHERE key = ?", record.key):
                    raise ValueError(f"the case already holds the field {record.key!r}")
            # The file comes first: until the index names it, it is no part of the case.
            write_durably(files.inside(self.path, files.field_file(field_id)), content)
            with self._unsigned() as db:
                row = field_id, record.key, record.model_dump_json(), sha256
                db.execute(_NEW_FIELD, row)
                db.executemany(_NEW_TABLE, [(field_id, *each) for each in packed.tables.items()])
                ids = [
                    rows.insert_object(
                        db, field_id, record, packed.findings[at], packed.boxes[at], name
                    )
                    for at, name in crops.items()
                ]
                self._supersede(db, field_id, record.sheet, supersedes)
                digest = seals.field_digest(db, field_id)
                db.execute("UPDATE fields SET digest = ? WHERE id = ?", (digest, field_id))
                _clear_problem(db, record.key)
        return ids

    def finish(self, reason: str) -> None:
        self._make_final_calls()
        self._set_ending("finish", "finished", reason)
        self._cache_summary()

    def interrupt(self, reason: str) -> None:
        """Note why the scan stopped. On a full disk that fails, and the case is interrupted too."""
        with suppress(UserError):
            self._set_ending("interrupt", "interrupted", reason)
            self._make_final_calls()
            self._cache_summary()

    def _make_final_calls(self) -> None:
        if calls := final_calls.work_out(self.case):
            with self._changing() as db:
                calls = final_calls.sparing_the_seen(self.case, calls)
                if {
                    key: list(call) for key, call in calls.items()
                } != self.case.decisions().final_calls:
                    listed = [[key, *calls[key]] for key in sorted(calls)]
                    log_machine(db, "final calls", calls=listed)

    def _cache_summary(self) -> None:
        summary_cache.cache_counts(self.case, self.case.counts())

    def _set_ending(self, action: str, state: str, reason: str) -> None:
        with self._changing() as db:
            set_meta(db, "ending", {"state": state, "reason": reason})
            count = database.last_field(db)
            log_machine(db, action, fields=count, fields_digest=seals.fields_digest(db, count))

    def _supersede(self, db: Database, field_id: int, sheet: str, old_ids: Sequence[int]) -> None:
        """Each old object's successor, which inherits its corrections, is the nearest new one."""
        query = "SELECT id, x_um, y_um FROM objects WHERE field = ?"
        new = {key: place for key, *place in db.execute(query, (field_id,))}
        query = """SELECT objects.id FROM objects JOIN fields ON fields.id = field
            WHERE added AND json_extract(record, '$.sheet') = ?"""
        added = {key for (key,) in db.execute(query, (sheet,))}
        for old in sorted({*map(int, old_ids), *added}):
            place = db.execute("SELECT x_um, y_um FROM objects WHERE id = ?", (old,)).fetchone()
            apart_um, successor = min(
                ((math.dist(place, at), key) for key, at in new.items()), default=(math.inf, None)
            )
            # A cell that a person added gives way once the scan finds it too.
            if old in old_ids or apart_um <= self._match_um:
                row = old, successor, field_id
                db.execute(_SUPERSEDE, row)

    @contextmanager
    def _changing(self) -> Iterator[Database]:
        with self._guard, files.writing(self.path), self._unsigned() as db:
            yield db

    @contextmanager
    def _unsigned(self) -> Iterator[Database]:
        with self.case.writing() as db:
            self._lock.confirm()
            if trail.is_signed(db):
                raise UserError(f"{self.path} is signed and locked. Amend it in review first.")
            yield db


def _clear_problem(db: Database, key: str) -> None:
    problems = get_meta(db, "problems")
    if problems.pop(key, None) is not None:
        set_meta(db, "problems", problems)
        log_machine(db, "problem solved", key=key)


def _archive(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()
