"""Many slides analysed again, each into a case of its own."""

from collections.abc import Iterator
from pathlib import Path

from smearscan.app.acquire.file_changes import renewed_job
from smearscan.app.acquire.files import analyze, files_job
from smearscan.app.acquire.jobs import FilesJob
from smearscan.app.acquire.new_case import chosen_model
from smearscan.app.acquire.request import AnalyzeRequest
from smearscan.app.acquire.resume import resume
from smearscan.app.case.reader import Case
from smearscan.app.engine.events import Listener, ScanControl
from smearscan.app.io.images.discovery import display_names
from smearscan.configs.errors import UserError
from smearscan.pipelines.registry import build_protocol, choose_recipe


def analyze_each(
    request: AnalyzeRequest, listener: Listener, control: ScanControl
) -> Iterator[tuple[str, Path | UserError]]:
    """Each path is one slide, and gives a case in `request.out`, or an error.

    Run again, it goes on where it ended.
    """
    slides = list(dict.fromkeys(path.resolve() for path in request.paths))
    for name, slide in zip(display_names(slides), slides, strict=True):
        if control.stopped.is_set():
            return
        out = request.out / name
        changes = {
            "paths": (slide,),
            "out": out,
            "identifiers": request.identifiers.model_copy(update={"slide_id": name}),
        }
        one = request.model_copy(update=changes)
        try:
            if _begun_by(one):
                yield name, resume(out, listener, control, scheduler=request.scheduler)
            else:
                yield name, analyze(one, listener, control)
        except UserError as error:
            yield name, error


def _begun_by(request: AnalyzeRequest) -> bool:
    """Whether this very request began its case. Any other case that exists is refused."""
    if not request.out.exists():
        return False
    case = Case.open(request.out)
    info = case.info
    recipe = choose_recipe(request.protocol, request.profile, request.settings_file)
    protocol = build_protocol(recipe, chosen_model(recipe.protocol, request.model))
    if (info.source, info.recipe.protocol) != (FilesJob.source, recipe.protocol):
        return False
    # As the protocol reads them, since a later release fills in settings that the case lacks.
    own = case.protocol()
    same_rules = (own.settings, own.profile) == (protocol.settings, protocol.profile)
    if not (same_rules and protocol.has_model(info.model)):
        return False
    begun, asked = FilesJob.read(case), files_job(request)
    if (begun.pixel_um, begun.single_cell) != (asked.pixel_um, asked.single_cell):
        return False
    # Also for a complete case, whose verdict must not be printed for another slide's files.
    job = renewed_job(case)
    return set(job.named_files().values()) <= set(asked.files) <= set(job.every_path())
