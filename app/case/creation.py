"""Making a new case so that, whenever that is cut short, there is a whole case or none."""

import hashlib
import re
import shutil
import uuid
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from smearscan.app.case import database, files, seals, trail
from smearscan.app.case.locks import CaseLock
from smearscan.app.case.records import CaseInfo
from smearscan.app.version import VERSION
from smearscan.configs.durable import PARTIAL, make_folder, rename, sync_folder, write_durably
from smearscan.configs.errors import UserError

SPARE_BYTES = 100_000_000
_NEW_INDEX = files.INDEX + PARTIAL


def refuse_existing(path: Path) -> None:
    """Raise `UserError` unless a new case can be made at `path` with nothing overwritten."""
    if (path / files.INDEX).exists():
        if (lock := CaseLock(path, "scan")).is_held():
            raise lock.refusal()
        raise UserError(
            f"{path} already holds a case. Choose another folder, or go on with that one "
            f'by giving `--resume "{path}"`.'
        )
    with files.writing(path):
        if path.exists() and not (path.is_dir() and _is_unused(path)):
            raise UserError(f"{path} exists and is not an empty folder. Choose a new folder.")


def check_disk_space(path: Path, expected_bytes: float) -> None:
    nearest = next((at for at in (path, *path.absolute().parents) if at.exists()), path)
    with files.writing(path):
        free, needed = shutil.disk_usage(nearest).free, expected_bytes + SPARE_BYTES
    if free < needed:
        raise UserError(
            f"The disk that holds {path} has {free / 1e6:,.0f} MB free, and this case may need "
            f"{needed / 1e6:,.0f} MB. Free some space, choose another disk or scan fewer fields."
        )


def create_case(path: Path, info: CaseInfo, attachments: Mapping[str, bytes]) -> None:
    refuse_existing(path)
    with files.writing(path):
        if path.exists():  # It may be a share's root or someone's working folder: leave it there.
            lock = CaseLock(path, "scan")
            lock.acquire()
            try:
                if (path / files.INDEX).exists():
                    refuse_existing(path)
                _fill(path, info, attachments)
            finally:
                lock.release()
            return
        with files.staging(path) as staging:
            _fill(staging, info, attachments)
            try:
                rename(staging, path)
            except OSError:
                refuse_existing(path)
                raise


def store_attachment(folder: Path, name: str, content: bytes) -> str:
    """Write the file and give its checksum, which the index must then record."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"{name!r} is not a plain file name")
    sha256 = hashlib.sha256(content).hexdigest()
    path = files.inside(folder, files.attachment_file(name, sha256))
    make_folder(path.parent)
    write_durably(path, content)
    return sha256


def log_machine(db: database.Database, action: str, **details: object) -> None:
    trail.append(db, trail.MACHINE, action, **details, meta=seals.meta_digest(db))


def _is_unused(folder: Path) -> bool:
    """Empty, or holding only what a creation that was cut short left there."""
    names = {entry.name for entry in folder.iterdir()} - {"scan.lock", "scan.holder"}
    return names <= {".DS_Store", "Thumbs.db", "desktop.ini"} or _NEW_INDEX in names


def _fill(folder: Path, info: CaseInfo, attachments: Mapping[str, bytes]) -> None:
    index = folder / _NEW_INDEX
    index.write_bytes(b"")
    database.create(index)
    (folder / files.FIELDS).mkdir(exist_ok=True)
    meta = {
        "uuid": str(uuid.uuid4()),
        "created": datetime.now().astimezone().isoformat(timespec="seconds"),
        "info": info.model_dump(mode="json"),
        "attachments": {
            name: store_attachment(folder, name, data) for name, data in attachments.items()
        },
        "problems": {},
        "ending": {"state": "scanning", "reason": ""},
        "trail_head": (0, ""),
    }
    with database.transaction(index, write=True) as db:
        for key, value in meta.items():
            database.set_meta(db, key, value)
        log_machine(db, "create", version=VERSION)
    rename(index, folder / files.INDEX)
    sync_folder(folder)
