"""`smearscan cases`, `smearscan archive` and `smearscan restore`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from smearscan.app.cli import options

PROGRESS_EVERY_S = 10

commands = typer.Typer()


@commands.command("cases")
def list_cases(
    search: Annotated[list[str] | None, typer.Argument(metavar="[WORD]...")] = None,
    patient_id: Annotated[str, typer.Option(metavar="ID", help="This patient's slides.")] = "",
    due: Annotated[
        bool, typer.Option("--due", help="Those that the retention rule proposes to archive.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="For a program.")] = False,
    cases: options.CasesFolder = None,
) -> None:
    """List and search the cases, with their sizes and the free space."""
    from smearscan.app.case.entry_text import case_rows, result_text, status_text
    from smearscan.app.case.text import aligned
    from smearscan.app.case.worklist import catalogue_of
    from smearscan.app.laboratory.housekeeping import find_cases, size_text, space_text
    from smearscan.configs.settings import cases_folder

    folder = cases or cases_folder()
    if not (catalogue := catalogue_of(folder)).remembered():
        while unread := catalogue.refresh(seconds=PROGRESS_EVERY_S)[1]:
            typer.echo(f"Making the catalogue. Cases still to read: {len(unread):,}.", err=True)
    found = find_cases(folder, " ".join(search or ()), patient_id, due)
    everything = catalogue.remembered()
    if as_json:
        return typer.echo(json.dumps(case_rows(found)))
    replaced = {each.replaces for each in everything} - {""}
    rows = [
        (
            each.begun[:16].replace("T", " "),
            *(" ".join(words.split()) for words in (each.slide_id, each.patient_id)),
            *(result_text(each), status_text(each, each.uuid in replaced)),
            *(size_text(each.size_bytes), each.name),
        )
        for each in found
    ]
    titles = "scanned", "slide", "patient", "result", "status", "size", "case"
    typer.echo("\n".join(aligned([titles, *rows])))
    typer.echo(
        f"{len(found):,} of {len(everything):,} in {folder}: {space_text(folder, everything)}."
    )


@commands.command()
def archive(
    cases: Annotated[list[Path], typer.Argument(metavar="CASE...", callback=options.named_cases)],
    to: Annotated[Path, typer.Option(metavar="FOLDER", help="The archive.")],
) -> None:
    """Move cases to another folder. Each copy is verified before its original goes."""
    from smearscan.app.laboratory.archive import archive_cases

    archive_cases(cases, to, lambda case, place: typer.echo(f"{case} is archived in {place}."))


@commands.command()
def restore(
    case: options.CaseFolder,
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FOLDER", help="If the archive has moved.")
    ] = None,
) -> None:
    """Bring an archived case back."""
    from smearscan.app.laboratory.archive import NotInArchive, restore_case

    try:
        restore_case(case, source)
    except NotInArchive as error:
        raise NotInArchive(f"{error} The option is --from FOLDER.") from error
    typer.echo(f"{case} is restored.")
