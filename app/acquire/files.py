"""Analysing image files into a case."""

from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from smearscan.app.acquire.draft import Draft, light_file, worker_for
from smearscan.app.acquire.file_fields import (
    FileField,
    list_sources,
    process_source,
    refuse_if_none_fits,
)
from smearscan.app.acquire.request import AnalyzeRequest
from smearscan.app.case.attachments import ESTIMATED_LIGHT
from smearscan.app.case.writer import CaseWriter
from smearscan.app.engine.events import Listener, ScanControl, Started, ignore
from smearscan.app.engine.ledger import Ledger
from smearscan.app.engine.pools import Pool, open_pool
from smearscan.app.engine.stream import STOPPED, Stream, noting_interruption
from smearscan.app.io.images.discovery import find_images
from smearscan.app.io.images.reader import UnreadableImage, read_part
from smearscan.configs.errors import UserError
from smearscan.configs.settings import Settings, validate
from smearscan.pipelines import illumination


class FilesJob(Settings):
    files: tuple[Path, ...]
    pixel_um: float | None
    single_cell: bool

    @classmethod
    def of(cls, request: AnalyzeRequest, files: list[Path]) -> "FilesJob":
        return cls(files=tuple(files), pixel_um=request.pixel_um, single_cell=request.single_cell)


def analyze(
    request: AnalyzeRequest, listener: Listener | None = None, control: ScanControl | None = None
) -> Path:
    """Returns the case. Files that could not be analysed are among its `problems`."""
    draft, files = Draft.of(request), find_images(request.paths)
    sources, problems = list_sources(files, request.pixel_um, draft.protocol)
    if not sources:
        raise UserError(next(iter(problems.values()), "No image was given."))
    refuse_if_none_fits(sources, draft.protocol)
    draft.check_space(len(sources), float(np.mean([_pixels(source) for source in sources])))
    job = FilesJob.of(request, files)
    with open_pool(len(sources), request.scheduler) as pool:
        light = {}
        if draft.protocol.settings.estimate_illumination and not request.single_cell:
            light = _estimated_light(sources, pool)
        with draft.create(light, source="files", job=job.model_dump(mode="json")) as writer:
            _run(writer, sources, problems, pool, listener or ignore, control or ScanControl())
            return writer.path


def resume_analysis(
    writer: CaseWriter, listener: Listener, control: ScanControl, scheduler: str | None
) -> None:
    """Files that could not be read are tried again."""
    job = validate(FilesJob, writer.info.job, writer.path)
    sources, problems = list_sources(list(job.files), job.pixel_um, writer.case.protocol())
    whole = {record.key for record in writer.case.fields().values()}
    problems = {name: text for name, text in problems.items() if name not in whole}
    for mended in writer.case.problems.keys() & {s.image for s in sources if s.key != s.image}:
        writer.clear_problem(mended)
    with open_pool(len(sources) - len(whole), scheduler) as pool:
        _run(writer, sources, problems, pool, listener, control)


def _run(
    writer: CaseWriter,
    sources: list[FileField],
    problems: dict[str, str],
    pool: Pool,
    listener: Listener,
    control: ScanControl,
) -> None:
    with noting_interruption(writer):
        for name, text in problems.items():
            writer.add_problem(name, text)
        worker = worker_for(writer.case, writer.info.job["single_cell"])
        ledger = Ledger(writer, worker.protocol, listener)
        ledger.fields_planned = len(sources)
        listener(Started(writer.path, None))
        with closing(Stream(ledger, depth=pool.workers + 2)) as stream:
            for source in sources:
                if source.key not in ledger.keys and control.proceed():
                    stream.put(source.key, pool.executor.submit(process_source, worker, source))
            stream.drain()
        if control.stopped.is_set():
            writer.interrupt(STOPPED)
        else:
            writer.finish("Every image that could be read was analysed.")
        ledger.report_result()


def _pixels(source: FileField) -> int:
    left, top, right, bottom = source.part.window_px or (0, 0, *source.part.size_px)
    return (right - left) * (bottom - top)


def _estimated_light(sources: list[FileField], pool: Pool) -> dict[str, bytes]:
    """Only for whole frames of one size in one folder: those come from one camera."""
    kinds = {(s.part.size_px, s.part.colour, s.part.path.parent, s.part.window_px) for s in sources}
    if len(kinds) > 1 or len(sources) < illumination.FIELDS_NEEDED:
        return {}
    picks = np.unique(np.linspace(0, len(sources) - 1, illumination.FIELDS_WANTED).round())
    work = [pool.executor.submit(_sample, sources[int(pick)]) for pick in picks]
    samples = [sample for done in work if (sample := done.result()) is not None]
    if len({(sample.shape, white) for sample, white in samples}) != 1:
        return {}
    different = illumination.different_pictures([sample for sample, _ in samples])
    light = illumination.estimate_illumination(different)
    return {ESTIMATED_LIGHT: light_file(light)} if light else {}


def _sample(source: FileField) -> tuple[illumination.Sample, int] | None:
    with suppress(UnreadableImage):
        picture = read_part(source.part)
        return illumination.sample_of(picture.pixels), picture.white_level
    return None
