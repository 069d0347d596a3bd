"""Many slides analysed again, each into a case of its own."""

from collections.abc import Iterator
from pathlib import Path

from smearscan.app.acquire.draft import chosen_model
from smearscan.app.acquire.files import FilesJob, analyze
from smearscan.app.acquire.request import AnalyzeRequest
from smearscan.app.acquire.resume import resume
from smearscan.app.case.reader import Case
from smearscan.app.engine.events import Listener, ScanControl
from smearscan.app.io.images.discovery import display_names, find_images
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
        try:
            if _begun_from(out, slide, request):
                yield name, resume(out, listener, control, scheduler=request.scheduler)
            else:
                yield name, analyze(request.model_copy(update=changes), listener, control)
        except UserError as error:
            yield name, error


def _begun_from(case: Path, slide: Path, request: AnalyzeRequest) -> bool:
    """Whether `case` is this very job. Any other is refused like every case that exists."""
    if not case.exists():
        return False
    info = Case.open(case).info
    recipe = choose_recipe(request.protocol, request.profile, request.settings_file)
    protocol = build_protocol(recipe, chosen_model(recipe.protocol, request.model))
    job = FilesJob.of(request, find_images([slide])).model_dump(mode="json")
    return (info.recipe, info.job) == (recipe, job) and protocol.has_model(info.model)
