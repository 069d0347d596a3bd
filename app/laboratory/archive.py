"""Moving a case to an archive and back, so that a kill at any point leaves a whole copy.

A folder is a case for as long as it holds its index. So the index is the last file to arrive, once
the others have been read back, and the first to go.
"""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import get_args

from smearscan.app.accounts.login import require
from smearscan.app.case import files
from smearscan.app.case.archive_note import ArchiveNote, read_archive_note
from smearscan.app.case.creation import check_disk_space
from smearscan.app.case.index import CaseIndex
from smearscan.app.case.integrity import find_damage
from smearscan.app.case.locks import CaseLock, Role
from smearscan.app.case.outbox_marks import is_in_outbox
from smearscan.app.case.worklist import read_summary
from smearscan.configs.durable import PARTIAL, make_folder, rename, sync_folder, write_durably
from smearscan.configs.errors import UserError
from smearscan.configs.settings import cases_folder

_TRANSIENT = (".lock", ".holder", PARTIAL)
Checksums = dict[str, str]


class NotInArchive(UserError):
    """The archive is not connected, or has moved."""


def archive_cases(
    paths: Iterable[Path], archive: Path, done: Callable[[Path, Path], object] = lambda *_: None
) -> None:
    """One that cannot go does not hold up the others. `done` hears of each, and its new place."""
    faults = []
    for path in paths:
        try:
            done(path, archive_case(path, archive))
        except UserError as error:
            faults.append(str(error))
    if faults:
        raise UserError(faults[0] + f" {len(faults) - 1} more stayed too." * (len(faults) > 1))


def archive_case(path: Path, archive: Path) -> Path:
    """Returns the case's folder in `archive`. Asked again, it ends what a kill cut short."""
    path, archive = path.resolve(), archive.resolve()
    who = require("manage", path).name
    if note := read_archive_note(path):
        if _checksums(Path(note.archive)) == note.checksums:
            _empty(path, note.checksums)
        return Path(note.archive)
    case = CaseIndex.open(path)
    _refuse_place(path := case.path, archive)
    summary = read_summary(path)
    with files.writing(archive), _held(path):
        if is_in_outbox(path):
            raise UserError(f"{path} still waits in the outbox. Archive it once it is sent.")
        if damage := find_damage(case):
            raise UserError(f"{path} is damaged, and stays where it is. {damage[0]}")
        checksums, size_bytes = _checksums(path), files.size_of(path)
        if (now := read_summary(path))["status"] != "scanning":  # Our own lock says so.
            summary = now
        facts = {"summary": summary, "info": case.info, "log": tuple(case.log())}
        target = _place_in(archive, path, checksums)
        if not target.exists():
            check_disk_space(archive, size_bytes)
            # One name for each case, so that the next attempt clears away what a kill left.
            draft = archive / f".{summary['uuid']}{PARTIAL}"
            shutil.rmtree(draft, ignore_errors=True)
            _copy(path, draft, checksums)
            rename(draft, target)
            sync_folder(archive)
        if _checksums(path) != checksums:
            raise UserError(f"{path} was changed meanwhile, and stays. Archive it again.")
        note = ArchiveNote(
            archive=str(target),
            who=who,
            time=datetime.now().astimezone(),
            size_bytes=size_bytes,
            checksums=checksums,
            **facts,
        )
        write_durably(path / files.ARCHIVED, note.model_dump_json().encode())
        (path / files.INDEX).unlink()
        sync_folder(path)
    _empty(path, checksums)
    return target


def restore_case(path: Path, source: Path | None = None) -> None:
    """Bring a case back to its folder `path`. `source` is where it lies, if that has changed."""
    path = path.resolve()
    require("scan", path)
    if (note := read_archive_note(path)) is None:
        raise UserError(f"{path} is not an archived case. Give the folder where the case was.")
    source = source or Path(note.archive)
    if not (source / files.INDEX).is_file():
        source /= Path(note.archive.replace("\\", "/")).name
    if not (source / files.INDEX).is_file():
        raise NotInArchive(
            f"The case went to {note.archive}, and is not found. Connect that disk, or say where "
            "it is now."
        )
    copy = CaseIndex.open(source)
    if copy.meta("uuid") != note.summary["uuid"]:
        raise UserError(f"{source} holds another case than the one that was archived.")
    with files.writing(path), _held(path), _held(source, copy.writable):
        if read_archive_note(path) is None:  # Another computer has just restored it.
            return
        if damage := find_damage(copy):
            raise UserError(f"{source} is damaged. {damage[0]} Restore it from a backup.")
        # It may have been reviewed in the archive, but it must not have lost any of its history.
        if [each.hash for each in copy.log()[: len(note.log)]] != [each.hash for each in note.log]:
            raise UserError(f"{source} is not the case as it was archived, but another version.")
        check_disk_space(path, note.size_bytes)
        _copy(source, path, checksums := _checksums(source))
        (path / files.ARCHIVED).unlink()
    with suppress(OSError):  # On read-only media the copy stays.
        (source / files.INDEX).unlink()
        _empty(source, checksums)
        source.rmdir()


def _refuse_place(path: Path, archive: Path) -> None:
    listed = cases_folder().resolve()
    in_list = path.is_relative_to(listed) and archive.is_relative_to(listed)
    if in_list or archive == path.parent:
        raise UserError(f"{archive} lies among the cases. Choose a folder outside them.")
    for folder in (archive, *archive.parents):
        if (folder / files.INDEX).exists() or (folder / files.ARCHIVED).exists():
            raise UserError(f"{archive} lies in a case. Choose a folder outside it.")
    if not CaseIndex.open(path).writable:
        raise UserError(f"{path} is read-only, so it cannot be moved. Copy it instead.")


@contextmanager
def _held(case: Path, writable: bool = True) -> Iterator[None]:
    """No scan and no review may have the case."""
    with ExitStack() as locks:
        for role in get_args(Role) if writable else ():
            (lock := CaseLock(case, role)).acquire()
            locks.callback(lock.release)
        yield


def _place_in(archive: Path, case: Path, checksums: Checksums) -> Path:
    """A free name, or that of the same copy from an attempt that was cut short."""
    places = (archive / (case.name + f" ({number})" * (number > 1)) for number in count(1))
    return next(each for each in places if not each.exists() or _checksums(each) == checksums)


def _checksums(case: Path) -> Checksums:
    """Of all that is worth keeping, which includes any file that a person put there."""
    names = (each.relative_to(case).as_posix() for each in case.rglob("*") if each.is_file())
    return {
        name: _checksum(files.inside(case, name))
        for name in names
        if not name.endswith(_TRANSIENT) and name not in (files.SUMMARY, files.ARCHIVED)
    }


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _copy(source: Path, target: Path, checksums: Checksums) -> None:
    make_folder(target / files.FIELDS)
    for names in (sorted(checksums.keys() - {files.INDEX}), [files.INDEX]):
        for name in names:
            _copy_file(source, target, name, checksums[name])
        for folder in {(target / name).parent for name in names}:
            sync_folder(folder)


def _copy_file(source: Path, target: Path, name: str, checksum: str) -> None:
    draft = target / (name + PARTIAL)
    make_folder(draft.parent)
    shutil.copyfile(source / name, draft)
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    if _checksum(draft) != checksum:
        raise UserError(
            f"{name} arrived changed in {target}. Check that disk. {source} is as it was."
        )
    rename(draft, target / name)


def _empty(case: Path, copied: Checksums) -> None:
    """A file that was not copied stays."""
    with files.writing(case):
        for path in sorted(case.rglob("*"), reverse=True):
            name = path.relative_to(case).as_posix()
            if path.is_dir():
                with suppress(OSError):
                    path.rmdir()
            elif name in copied or name == files.SUMMARY or name.endswith(_TRANSIENT):
                path.unlink(missing_ok=True)
