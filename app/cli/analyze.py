"""`smearscan analyze` and `smearscan reclassify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from smearscan.app.cli import options, running
from smearscan.configs.errors import UserError

if TYPE_CHECKING:
    from smearscan.app.acquire.request import AnalyzeRequest

commands = typer.Typer()


@commands.command()
def analyze(
    context: typer.Context,
    paths: Annotated[list[Path] | None, typer.Argument(help="Images, or folders of them.")] = None,
    protocol: options.ProtocolName = None,
    out: options.Out = None,
    pixel_size: Annotated[
        float | None, typer.Option(metavar="UM", help="µm a pixel, unless the files state it.")
    ] = None,
    single_cell: Annotated[
        bool, typer.Option("--single-cell", help="Each image is a crop around one cell.")
    ] = False,
    profile: options.Profile = None,
    slide_id: options.Identifier = "",
    patient_id: options.Identifier = "",
    accession: options.Identifier = "",
    patient_name: options.PatientName = None,
    birth_date: options.BirthDate = None,
    sex: options.Sex = None,
    collected: options.Collected = None,
    requester: options.Text = None,
    clinical_details: options.Text = None,
    wbc: options.Wbc = None,
    rbc: options.Rbc = None,
    haemoglobin: options.Haemoglobin = None,
    platelets: options.Platelets = None,
    model: options.Model = None,
    settings: options.SettingsFile = None,
    keep_fields: options.KeepFields = False,
    each: Annotated[
        bool, typer.Option("--each", help="Each path is a slide, and --out a folder of cases.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Analyse on this Dask cluster.")
    ] = None,
    resume: options.Resume = None,
) -> None:
    """Analyse image files into a new case."""
    if resume:
        options.refuse_beside_resume(context, "scheduler")
        return running.run_resume(resume, headless=True, scheduler=scheduler)
    if not paths:
        raise UserError("Give the images, or a folder of them, to analyse.")
    options.require(protocol=protocol, out=out)
    from smearscan.app.acquire.preload import preloading

    if not scheduler:
        context.with_resource(preloading(paths, str(protocol)))
    from smearscan.app.acquire import files
    from smearscan.app.acquire.request import AnalyzeRequest
    from smearscan.app.case.requisition import read_requisition
    from smearscan.app.cli.progress import watching
    from smearscan.configs.settings import validate

    values = {
        "paths": paths,
        "protocol": protocol,
        "out": out,
        "pixel_um": pixel_size,
        "single_cell": single_cell,
        "profile": profile,
        "identifiers": {"slide_id": slide_id, "patient_id": patient_id, "accession": accession},
        "requisition": read_requisition(context.params),
        "model": model,
        "settings_file": settings,
        "keep_whole_fields": keep_fields,
        "scheduler": scheduler,
    }
    request = validate(AnalyzeRequest, values, "The options")
    if each:
        return _analyze_each(request)
    with watching() as (listener, control):
        case = files.analyze(request, listener, control)
    running.conclude(case)


@commands.command()
def reclassify(
    case: options.CaseFolder,
    out: Annotated[Path, typer.Option(metavar="CASE", help="A new folder.")],
    model: options.Model = None,
    profile: options.Profile = None,
) -> None:
    """Call a stored case again with another model, into a new case."""
    from smearscan.app.acquire import stored_crops
    from smearscan.app.cli.progress import watching

    with watching() as (listener, control):
        stored_crops.reclassify(case, out, model, profile, listener, control)
    running.conclude(out)


def _analyze_each(request: "AnalyzeRequest") -> None:
    from smearscan.app.acquire.batch import analyze_each
    from smearscan.app.case.reader import Case
    from smearscan.app.cli.progress import watching

    if any(request.identifiers.model_dump().values()):
        raise UserError("With --each, a slide's id is its name. Drop the identifiers.")
    if any(request.requisition.model_dump().values()):
        raise UserError("With --each, all slides would share the patient's details. Drop them.")
    failed = 0
    with watching() as (listener, control):
        for name, outcome in analyze_each(request, listener, control):
            found = Case.open(outcome).summary() if isinstance(outcome, Path) else None
            failed += not (found and found["complete"])
            state = found and ("complete" if found["complete"] else "incomplete")
            verdict = found and (found["result"] or "no verdict")
            typer.echo("\t".join([name, state or "failed", verdict or str(outcome)]))
    if failed or control.stopped.is_set():
        raise UserError("Not every slide is complete. Mend the cause and run the same command.")
