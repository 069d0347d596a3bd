"""All that a case says about itself but its objects and images. It imports nothing heavy."""

import json
import os
import shutil
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self

from smearscan.app.case import database, files, migrations, trail
from smearscan.app.case.corrections import corrected_info
from smearscan.app.case.decisions import Decisions
from smearscan.app.case.locks import CaseLock
from smearscan.app.case.records import CaseInfo, FieldRecord
from smearscan.app.case.signatures import Signature
from smearscan.app.case.trail import LogEntry
from smearscan.app.case.voiding import Voiding, refuse_void, voiding_of
from smearscan.app.version import VERSION
from smearscan.configs.errors import UserError
from smearscan.configs.protocol import ADDED_CLASSES
from smearscan.configs.settings import validate

Status = Literal["scanning", "interrupted", "to review", "signed", "void"]
FIELDS_A_READ = 200


class CaseIndex:
    """Always answers with what is stored now, holds no file open, and serves any thread.

    A case of an earlier format is read through a migrated copy in memory. It is migrated on the
    disk only when it is first changed.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._index_file = files.inside(path, files.INDEX)
        self._guard = threading.RLock()
        self._decisions = Decisions()
        self._fields: dict[int, FieldRecord] = {}
        self._migrated: tuple[object, database.Database] | None = None

    @classmethod
    def open(cls, path: Path | str) -> Self:
        folder = Path(path).absolute()
        if folder.name == files.INDEX:
            folder = folder.parent
        if not (folder / files.INDEX).is_file():
            if (folder / files.ARCHIVED).is_file():
                raise UserError(f"{path} is archived. `smearscan restore` brings it back.")
            raise UserError(f"{path} is not a case. Give the folder that holds {files.INDEX}.")
        case = cls(folder)
        try:
            case.stored_format()
        except UserError:
            if not case._recover_in_copy():
                raise
            case.stored_format()
        return case

    @property
    def writable(self) -> bool:
        return os.access(self.path / files.INDEX, os.W_OK) and files.is_writable(self.path)

    def stored_format(self) -> int:
        with database.transaction(self._index_file) as db:
            return database.stored_format(db, self.path)

    def _recover_in_copy(self) -> bool:
        """A write that was cut short cannot be undone on read-only media, but it can in a copy."""
        journal = files.inside(self.path, f"{files.INDEX}-journal")
        if not journal.is_file() or self.writable:
            return False
        self._copy = TemporaryDirectory(prefix="smearscan-")
        copy = Path(self._copy.name)
        with files.writing(copy):
            shutil.copyfile(journal, copy / journal.name)
            self._index_file = shutil.copyfile(self._index_file, copy / files.INDEX)
        return True

    @contextmanager
    def writing(self) -> Iterator[database.Database]:
        with database.transaction(files.inside(self.path, files.INDEX), write=True) as db:
            if (old := database.stored_format(db, self.path)) < migrations.FORMAT_VERSION:
                _migrate(db, old)
            refuse_void(voiding_of(db), self.path)
            yield db

    @contextmanager
    def reading(self) -> Iterator[database.Database]:
        with self._guard, database.transaction(self._index_file) as db:
            try:
                yield self._in_present_format(db)
            except (ValueError, TypeError, LookupError, AttributeError) as error:
                raise UserError(
                    f"The index of {self.path} is damaged. `smearscan check` says where."
                ) from error

    def _in_present_format(self, db: database.Database) -> database.Database:
        if (version := database.stored_format(db, self.path)) == migrations.FORMAT_VERSION:
            return db
        state = trail.head(db), database.last_field(db)
        if self._migrated is None or self._migrated[0] != state:
            if self._migrated:
                self._migrated[1].close()
            self._migrated = state, database.migrated_copy(db, version)
            weakref.finalize(self, self._migrated[1].close)
        return self._migrated[1]

    def meta(self, key: str) -> Any:
        with self.reading() as db:
            return database.get_meta(db, key)

    def decisions(self) -> Decisions:
        with self.reading() as db:
            return self._replayed(db)

    def _replayed(self, db: database.Database) -> Decisions:
        entries = self._decisions.entries
        self._decisions.replay(trail.read(db, after=entries[-1].number if entries else 0))
        return self._decisions

    def log(self) -> list[LogEntry]:
        return list(self.decisions().entries)

    @property
    def info(self) -> CaseInfo:
        """What produced the case, with its corrections and the profile that a reviewer chose."""
        with self.reading() as db:
            values, decisions = database.get_meta(db, "info"), self._replayed(db)
        values |= corrected_info(decisions)
        for chosen in decisions.details("profile")[-1:]:
            values["recipe"] |= {"profile_version": 1} | chosen
        for later in decisions.classes:
            known = values["recipe"]["settings"].setdefault(ADDED_CLASSES, [])
            if later not in known:
                known.append(later)
        return validate(CaseInfo, values, self.path)

    @property
    def created(self) -> datetime:
        return datetime.fromisoformat(self.meta("created"))

    @property
    def finished(self) -> bool:
        return bool(self.meta("ending")["state"] == "finished")

    @property
    def end_reason(self) -> str:
        return str(self.meta("ending")["reason"])

    @property
    def problems(self) -> dict[str, str]:
        """What could not be analysed, by key."""
        return dict(self.meta("problems"))

    @property
    def complete(self) -> bool:
        return self.finished and not self.problems

    @property
    def voiding(self) -> Voiding | None:
        with self.reading() as db:
            return voiding_of(db)

    def refuse_void(self) -> None:
        refuse_void(self.voiding, self.path)

    @property
    def status(self) -> Status:
        with self.reading() as db:
            if voiding_of(db):
                return "void"
            if trail.is_signed(db):
                return "signed"
            state = database.get_meta(db, "ending")["state"]
        if state == "scanning" and CaseLock(self.path, "scan").is_held():
            return "scanning"
        return "to review" if self.finished else "interrupted"

    @property
    def grades(self) -> dict[str, str]:
        return self.decisions().grades

    @property
    def signature(self) -> Signature | None:
        """None until the case is signed, and again while it is being amended."""
        return self.decisions().signature

    def fields(self) -> dict[int, FieldRecord]:
        """They are kept, at about 8 kB each. A running scan uses `read_fields` instead."""
        with self._guard:
            self._fields.update(self.read_fields(after=next(reversed(self._fields), 0)))
            return dict(self._fields)

    def read_fields(self, after: int = 0) -> Iterator[tuple[int, FieldRecord]]:
        """Those with higher ids, in order. None is kept, and no lock is held between them."""
        query = "SELECT id, record FROM fields WHERE id > ? ORDER BY id LIMIT ?"
        while True:
            with self.reading() as db:
                rows = db.execute(query, (after, FIELDS_A_READ))
                records = {key: FieldRecord.model_validate(json.loads(text)) for key, text in rows}
            yield from records.items()
            if len(records) < FIELDS_A_READ:
                return
            after = max(records)

    @property
    def last_field(self) -> int:
        """Its id, or 0 if there is none."""
        with self.reading() as db:
            return database.last_field(db)

    def field(self, field_id: int) -> FieldRecord:
        if record := self._fields.get(field_id) or self.fields().get(field_id):
            return record
        raise UserError(f"{self.path} has no field {field_id}.")

    def attachment(self, name: str) -> Path | None:
        sha256 = self.meta("attachments").get(name)
        return files.inside(self.path, files.attachment_file(name, sha256)) if sha256 else None


def _migrate(db: database.Database, old: int) -> None:
    """A transaction of its own, so that a failure or a power cut leaves the case as it was."""
    migrations.migrate_index(db, old)
    formats = {"from": old, "to": migrations.FORMAT_VERSION}
    trail.append(db, trail.MACHINE, "migrate", **formats, version=VERSION)
    db.execute("COMMIT")
    db.execute("BEGIN IMMEDIATE")


class UnmigratedIndex(CaseIndex):
    """For what every format holds. It spares a list of old cases from copying each whole index."""

    _open: database.Database | None = None

    @contextmanager
    def reading(self) -> Iterator[database.Database]:
        """A reading within another shares its connection, which is most of what one costs."""
        with self._guard:
            if self._open:
                yield self._open
                return
            try:
                with super().reading() as self._open:
                    yield self._open
            finally:
                self._open = None

    def _in_present_format(self, db: database.Database) -> database.Database:
        return db
