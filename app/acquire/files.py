"""Image files as a source of fields."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean

from smearscan.app.acquire.file_changes import FileWatch, checksums, renewed_job
from smearscan.app.acquire.file_checks import check_files, overridden_scale
from smearscan.app.acquire.file_fields import (
    FileField,
    decode_first_usable,
    list_fields,
    process_file,
)
from smearscan.app.acquire.file_illumination import estimate_from_files
from smearscan.app.acquire.jobs import FilesJob
from smearscan.app.acquire.new_case import NewCase
from smearscan.app.acquire.request import AnalyzeRequest
from smearscan.app.case.reader import Case
from smearscan.app.engine.acquisition import Acquisition, Stopped, Task
from smearscan.app.engine.events import Listener, ScanControl
from smearscan.app.engine.pools import Pool, open_pool
from smearscan.app.engine.source import FieldSource
from smearscan.app.io.images.decoded import DecodedImage
from smearscan.app.io.images.discovery import find_images
from smearscan.configs.errors import UserError

UNCHECKED = "checks of the files"
"""A problem's key. It keeps a finished case incomplete while its checks lag behind its fields."""


@dataclass
class FileSource(FieldSource):
    job: FilesJob
    pool: Pool
    fields: list[FileField]
    problems: dict[str, str]
    """By name, what is wrong with each file that gives no field."""
    watch: FileWatch
    decoded: dict[str, DecodedImage] = field(default_factory=dict)
    """By key, the fields that have been read already."""

    def __post_init__(self) -> None:
        self.single_cell = self.job.single_cell

    def acquire(self, acquisition: Acquisition) -> str:
        """Files that could not be read before are tried again."""
        missing = [each for each in self.fields if each.key not in acquisition.stored]
        if acquisition.case.finished and (missing or acquisition.case.decisions().seen_again):
            acquisition.add_problem(UNCHECKED, "The images have not been compared yet.")
        if self.job != FilesJob.read(acquisition.case):
            acquisition.save_job(self.job)
        self._update_problems(acquisition)
        if acquisition.needs_illumination and not self.single_cell:
            light = estimate_from_files(self.fields, self.pool.executor)
            if light is not None:
                acquisition.use_illumination(light)
        sheets = {each.sheet: math.prod(each.part.size_px) for each in self.fields}
        acquisition.expect_images(len(self.fields), sum(sheets.values()))
        acquisition.begin(len(self.fields))
        if note := overridden_scale((each.part.pixel_um, each.pixel_um) for each in self.fields):
            acquisition.notify(note)
        with suppress(Stopped):
            acquisition.put_missing(map(self._task, missing))
        acquisition.drain()
        acquisition.record_seen_again({})  # Every observation is compared, also after a resume.
        checks, surplus = check_files(acquisition.case, self.single_cell)
        acquisition.record_seen_again(surplus)
        acquisition.record_checks(checks)
        acquisition.clear_problem(UNCHECKED)
        acquisition.proceed()
        return "Every image that could be read was analysed."

    def _task(self, each: FileField) -> tuple[str, Task]:
        self.watch.refuse_changed(each.image)
        return each.key, partial(process_file, each, self.decoded.pop(each.key, None))

    def _update_problems(self, acquisition: Acquisition) -> None:
        """Storing a field clears its key's problem, but a mended file may have other keys."""
        standing = {UNCHECKED, *self.problems, *(each.key for each in self.fields)}
        for name, text in self.problems.items():
            if name not in acquisition.stored:
                acquisition.add_problem(name, text)
        for mended in acquisition.case.problems.keys() - standing:
            acquisition.clear_problem(mended)


def analyze(
    request: AnalyzeRequest, listener: Listener | None = None, control: ScanControl | None = None
) -> Path:
    """Returns the case. Files that could not be analysed are among its `problems`."""
    new, job = NewCase.of(request), files_job(request)
    files = job.named_files()
    watch = FileWatch(files)
    fields, problems = list_fields(files, job.pixel_um, new.protocol)
    if not fields:
        raise UserError(next(iter(problems.values()), "No image was given."))
    decoded = decode_first_usable(fields, new.protocol)
    new.check_space(len(fields), fmean(each.area_px for each in fields))
    job = job.model_copy(update={"checksums": checksums(files)})
    with open_pool(len(fields), request.scheduler) as pool:
        return new.run(FileSource(job, pool, fields, problems, watch, decoded), listener, control)


@contextmanager
def reopen_files(case: Case, scheduler: str | None) -> Iterator[FieldSource]:
    job = renewed_job(case)
    files = job.named_files()
    watch = FileWatch(files)
    fields, problems = list_fields(files, job.pixel_um, case.protocol())
    with open_pool(len(fields) - len(case.fields()), scheduler) as pool:
        yield FileSource(job, pool, fields, problems, watch)


def files_job(request: AnalyzeRequest) -> FilesJob:
    files = tuple(find_images(request.paths))
    return FilesJob(files=files, pixel_um=request.pixel_um, single_cell=request.single_cell)
