"""The files of a case folder, and writes that survive a power cut."""

import errno
import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from smearscan.configs.errors import UserError

INDEX = "case.sqlite"
SUMMARY = "summary.json"
FIELDS = "fields"
ATTACHMENTS = "attachments"
PARTIAL = ".partial"
RENAME_PAUSES_S = (0.01, 0.05, 0.2, 0.5, 1.0, 2.0)


def field_file(field_id: int) -> str:
    return f"{FIELDS}/{field_id:06d}.zip"


def attachment_file(name: str, sha256: str) -> str:
    # The checksum is in the name so that a replacement never touches what the index still lists.
    return f"{ATTACHMENTS}/{sha256[:12]}-{name}"


def inside(folder: Path, name: str) -> Path:
    """The path of `name`, unless it or a link leads out of the case."""
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise UserError(f"{name} leads outside the case {folder}. Use a full copy of the case.")
    return path


def write_durably(path: Path, content: bytes) -> None:
    """Once this returns, the whole file is on the disk. Until then, the old one is."""
    partial = path.with_name(path.name + PARTIAL)
    try:
        partial.unlink(missing_ok=True)
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        rename(partial, path)
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(path.parent)


def rename(source: Path, target: Path) -> None:
    """On Windows, a virus scanner or an indexer holds a new file for a moment, and bars this."""
    for pause_s in RENAME_PAUSES_S:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause_s)
    source.replace(target)


def is_writable(folder: Path) -> bool:
    """By trial: on Windows, `os.access` knows nothing of permissions or shares."""
    trial = folder / _unique_partial()
    try:
        trial.touch()
        trial.unlink()
    except OSError as error:
        return error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS)
    return True


def _unique_partial() -> str:
    return f".{secrets.token_hex(4)}{PARTIAL}"


def sync_folder(folder: Path) -> None:
    if sys.platform != "win32":  # Windows cannot open a folder, and NTFS journals renames itself.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some shares cannot, nor need to.
                raise
        finally:
            os.close(descriptor)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


@contextmanager
def staging(target: Path) -> Iterator[Path]:
    """A folder beside `target` for what will be moved there. What is left in it is deleted."""
    # Not `tempfile`'s: on Windows, what leaves one of those stays closed to other accounts.
    folder = target.with_name(_unique_partial())
    make_folder(folder.parent)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    sync_folder(folder.parent)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a full disk, a lost share or a missing permission as a sentence."""
    try:
        yield
    except OSError as error:
        raise UserError(cannot_write(path, error.strerror or error)) from error


def cannot_write(path: Path, cause: object) -> str:
    return (
        f"Cannot write to {path}: {cause}. What was saved before is safe. "
        "Check that the folder is writable and its disk has room, then try again."
    )
