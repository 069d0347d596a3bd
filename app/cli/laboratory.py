"""`smearscan laboratory`."""

from typing import Annotated

import typer

from smearscan.app.cli import options

commands = typer.Typer()


@commands.command()
def laboratory(
    heading: Annotated[
        list[str] | None,
        typer.Option(metavar="LINE", help="The reports' heading. Repeat it for each line."),
    ] = None,
    analyser_corrects_wbc: Annotated[
        bool | None, typer.Option(help="Whether its WBC leaves out erythroblasts already.")
    ] = None,
    barcode_starts_scan: Annotated[
        bool | None, typer.Option(help="Whether the window starts when a barcode is read.")
    ] = None,
    unload_after_scan: Annotated[
        bool | None, typer.Option(help="Whether the window unloads when a scan has ended.")
    ] = None,
    daily_check_required: Annotated[
        bool | None, typer.Option(help="Whether a scan needs a check from the last 24 hours.")
    ] = None,
    retention_days: Annotated[
        int | None, typer.Option(metavar="N", help="Propose older signed cases for the archive.")
    ] = None,
    copy_ranges: Annotated[
        bool, typer.Option("--copy-ranges", help="Copy the example reference ranges, to edit.")
    ] = False,
    cases: options.CasesFolder = None,
) -> None:
    """Show or change the reports' heading and the reference ranges."""
    from smearscan.app.laboratory.settings import change_settings, copy_example_ranges
    from smearscan.configs.laboratory import RANGES_FILE, laboratory_file, laboratory_of, ranges_of
    from smearscan.configs.settings import cases_folder

    folder = cases or cases_folder()
    given = {
        "heading": heading and "\n".join(heading),
        "analyser_corrects_wbc": analyser_corrects_wbc,
        "barcode_starts_scan": barcode_starts_scan,
        "unload_after_scan": unload_after_scan,
        "daily_check_required": daily_check_required,
        "retention_days": retention_days,
    }
    if changes := {name: value for name, value in given.items() if value not in (None, [])}:
        change_settings(folder, **changes)
    if copy_ranges:
        copy_example_ranges(folder)
    settings, own = laboratory_of(folder), laboratory_file(RANGES_FILE, folder)
    typer.echo(f"Heading: {' / '.join(settings.heading.splitlines()) or 'none'}")
    corrects = {True: "yes", False: "no", None: "not stated"}[settings.analyser_corrects_wbc]
    typer.echo(f"The analyser corrects its WBC: {corrects}")
    typer.echo(f"A barcode starts the scan: {'yes' if settings.barcode_starts_scan else 'no'}")
    typer.echo(f"The stage unloads after it: {'yes' if settings.unload_after_scan else 'no'}")
    typer.echo(f"A daily check is required: {'yes' if settings.daily_check_required else 'no'}")
    typer.echo(f"Days until archiving is proposed: {settings.retention_days or 'never'}")
    typer.echo(f"Ranges: {ranges_of(folder).source} ({own or 'shipped'})")
