"""Putting an export in its place whole, and never over anything else."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from smearscan.app.case import files
from smearscan.configs.durable import rename, sync_folder
from smearscan.configs.errors import UserError

_CASE_PARTS = (f"{files.INDEX}*", files.SUMMARY, files.FIELDS, files.ATTACHMENTS, "*.lock")


@contextmanager
def publishing(out: Path, members: tuple[str, ...], overwrite: bool) -> Iterator[Path]:
    """Give a draft's path, with room for scratch files beside it, and then move it to `out`.

    With `members`, the export is a folder that holds names like those, and always the first.
    """
    with files.writing(out):
        out = out.resolve()
        _refuse(out, members, overwrite)
        with files.staging(out) as scratch:
            draft = scratch / "draft"
            if members:
                draft.mkdir()
            yield draft
            _sync(draft)
            _refuse(out, members, overwrite)
            _replace(out, draft)


def _refuse(out: Path, members: tuple[str, ...], overwrite: bool) -> None:
    for part in (out, out.parent):
        if (part.parent / files.INDEX).exists() and _is_like(part, _CASE_PARTS):
            raise UserError(f"{out} is part of a case. Choose another --out.")
    if not out.exists():
        return
    if not (out.is_dir() if members else out.is_file()):
        kind = "folder" if members else "file"
        raise UserError(f"This export is a {kind}, and {out} is not. Choose another --out.")
    held = list(out.iterdir()) if members else [out]
    if members and held and not _is_export(held, members):
        raise UserError(f"{out} holds files that are no such export. Choose a new folder.")
    if held and not overwrite:
        raise UserError(f"{out} already exists. Choose another --out, or add --overwrite.")


def _is_export(held: list[Path], members: tuple[str, ...]) -> bool:
    marked = any(_is_like(entry, members[:1]) for entry in held)
    return marked and all(_is_like(entry, members) for entry in held)


def _is_like(path: Path, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(path.name, pattern) for pattern in patterns)


def _sync(draft: Path) -> None:
    for path in (draft, *draft.rglob("*")):
        if path.is_dir():
            sync_folder(path)
        else:
            with path.open("r+b") as file:
                os.fsync(file.fileno())


def _replace(out: Path, draft: Path) -> None:
    if not out.is_dir():
        rename(draft, out)
        return
    rename(out, earlier := draft.with_name("earlier"))
    try:
        rename(draft, out)
    except BaseException:
        rename(earlier, out)
        raise
