"""Proof that a case's image files are unchanged, and the files that replace unreadable ones."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import cv2

from smearscan.app.acquire.file_fields import (
    FileField,
    UnknownScale,
    decode_first_usable,
    list_fields,
)
from smearscan.app.acquire.jobs import FilesJob
from smearscan.app.case import pictures
from smearscan.app.case.reader import Case
from smearscan.app.io.images.discovery import display_names, namesakes
from smearscan.app.io.images.reader import UnreadableImage, read_part
from smearscan.configs.errors import UserError

T = TypeVar("T")
MOST_NAMED = 20
MOST_DIFFERENCE = 8
"""In 8-bit counts, between reduced fields, once JPEG's own error is smoothed away."""


class FileWatch:
    """Notices a file that is written to between the start of a run and its turn."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self._files = files
        self._stamps = {name: _stamp(path) for name, path in files.items()}

    def refuse_changed(self, name: str) -> None:
        if _stamp(self._files[name]) not in (self._stamps[name], None):
            raise UserError(f"{self._files[name]} changed during the analysis. Put it back.")


def checksums(files: Mapping[str, Path]) -> dict[str, str]:
    """Without the files that cannot be opened."""
    with ThreadPoolExecutor(4) as threads:
        found = zip(files, threads.map(_sha256, files.values()), strict=True)
        return {name: checksum for name, checksum in found if checksum}


def renewed_job(case: Case) -> FilesJob:
    """The case's job, with the files that replace unreadable ones. Refuses any other change."""
    job = FilesJob.read(case)
    files = job.named_files()
    now, stored = checksums(files), _by_file(files, {r.key: i for i, r in case.fields().items()})
    bad = _by_file(files, case.problems).keys()
    unproven = [name for name in now if now[name] != job.checksums.get(name)]
    changed = [name for name in unproven if name in job.checksums and name not in bad]
    changed += [
        name
        for name in unproven
        if name in stored
        and (name in bad or name not in job.checksums)
        and not _shows_stored_fields(case, job, name, files[name], stored[name])
    ]
    if not job.checksums:
        unread = [name for name in now if name not in stored and name not in bad]
        changed += _written_since(case, files, stored.keys() & now.keys(), unread)
    _refuse(changed, "have changed since the case began, and may show another slide")
    replacements = _replacements(case, job, {n: files[n] for n in bad if n not in stored})
    if unproven or replacements:
        _refuse(
            stored.keys() - now.keys(), "that the case holds are gone, so new ones are in doubt"
        )
    renewed = job.checksums | now | checksums(dict(replacements.values()))
    changes = {"checksums": renewed, "replacements": job.replacements | replacements}
    return job.model_copy(update=changes)


def _refuse(names: Iterable[str], fault: str) -> None:
    if images := sorted(names):
        more = len(images) - MOST_NAMED
        listed = ", ".join(images[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
        raise UserError(
            f"Files {fault}: {listed}. Nothing was added to the case. Put the first slide's files "
            "back and resume, or analyse the folder into a new case."
        )


def _by_file(files: Mapping[str, Path], by_key: Mapping[str, T]) -> dict[str, dict[str, T]]:
    """Grouped by the name of the file from which each key's page or tile comes."""
    grouped: dict[str, dict[str, T]] = defaultdict(dict)
    for key, value in by_key.items():
        sheet = key if key in files else re.sub(r"@\d+,\d+$", "", key)
        name = sheet if sheet in files else re.sub(r"#\d+$", "", sheet)
        if name in files:
            grouped[name][key] = value
    return dict(grouped)


def _shows_stored_fields(
    case: Case, job: FilesJob, name: str, path: Path, stored: Mapping[str, int]
) -> bool:
    """For a file with no checksum, or a mended one of which some pages or tiles were read."""
    listed = {
        each.key: each for each in list_fields({name: path}, job.pixel_um, case.protocol())[0]
    }
    return all(key in listed and _shows(case, at, listed[key]) for key, at in stored.items())


def _shows(case: Case, field_id: int, field: FileField) -> bool:
    try:
        image = read_part(field.part)
    except UnreadableImage:
        return False
    record = case.field(field_id)
    if image.pixels.shape[:2] != (record.height_px, record.width_px):
        return False
    encoded = pictures.encode_reduced(pictures.reduce_field(image.pixels, image.white_level))
    now, then = pictures.decode(pictures.REDUCED, encoded), case.preview(field_id)
    return cv2.norm(cv2.blur(now, (5, 5)), cv2.blur(then, (5, 5)), cv2.NORM_INF) <= MOST_DIFFERENCE


def _written_since(
    case: Case, files: Mapping[str, Path], read: Iterable[str], unread: Iterable[str]
) -> list[str]:
    """Without checksums only dates can tell, and not even they if the whole folder was copied."""
    begun = case.created.timestamp()
    copied = [files[name].stat().st_mtime > begun for name in read]
    if copied and all(copied):
        return []
    return [name for name in unread if files[name].stat().st_mtime > begun]


def _replacements(
    case: Case, job: FilesJob, unreadable: Mapping[str, Path]
) -> dict[str, tuple[str, Path]]:
    """New files with an unreadable one's stem, where that is not mended under its own name."""
    known, found = job.every_path(), dict[Path, str]()
    taken, beside = set(known), namesakes(unreadable.values())
    for name, path in unreadable.items():
        choices = [path, *(other for other in beside[path] if other not in taken)]
        if (
            usable := next((each for each in choices if _is_usable(case, job, each)), path)
        ) != path:
            found[usable] = name
            taken.add(usable)
    names = display_names([*known, *found])[len(known) :]
    return {old: (new, path) for new, (path, old) in zip(names, found.items(), strict=True)}


def _is_usable(case: Case, job: FilesJob, path: Path) -> bool:
    try:
        fields, _ = list_fields({path.name: path}, job.pixel_um, case.protocol())
        return bool(decode_first_usable(fields, case.protocol()))
    except UnreadableImage:
        return False
    except UnknownScale as error:
        raise UserError(
            f"{path} does not state its pixel size, as the case's other files do. Export it as "
            "OME-TIFF in its place, or analyse the folder into a new case with --pixel-size."
        ) from error


def _sha256(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return (status := path.stat()).st_size, status.st_mtime_ns
    return None
