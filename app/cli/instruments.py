"""`smearscan instruments` and `smearscan doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from smearscan.app.cli.options import device_properties
from smearscan.configs.errors import UserError

InstrumentName = Annotated[
    str, typer.Option(metavar="NAME|FILE", help="A name, an instrument TOML file or a .cfg file.")
]
ForProtocol = Annotated[
    str | None, typer.Option(help="For an instrument that is set up differently by protocol.")
]
Properties = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="DEVICE.PROPERTY=VALUE", help="Set a device property."),
]

commands = typer.Typer()
instruments = typer.Typer()
commands.add_typer(instruments, name="instruments")


@instruments.callback(invoke_without_command=True)
def list_instruments(context: typer.Context) -> None:
    """List the instruments, or copy one to edit."""
    from smearscan.configs.settings import named_files

    if context.invoked_subcommand is None:
        for name, path in sorted(named_files("instruments").items()):
            typer.echo(f"{name:<26}{path}")


@instruments.command()
def copy(
    source: Annotated[str, typer.Argument(metavar="NAME|FILE")],
    name: Annotated[str | None, typer.Argument(help="The copy's name, if another.")] = None,
    to: Annotated[Path | None, typer.Option(help="A folder, if not your own settings.")] = None,
) -> None:
    """Copy an instrument's files for editing, and print where they are."""
    from smearscan.app.laboratory.instruments import copy_instrument

    for path in copy_instrument(source, name, to):
        typer.echo(path)


@commands.command()
def doctor(
    instrument: InstrumentName, protocol: ForProtocol = None, properties: Properties = None
) -> None:
    """Check an instrument step by step. It focuses, and moves the stage by about a field."""
    from smearscan.app.laboratory.doctor import summary
    from smearscan.configs.instrument import load_instrument
    from smearscan.drivers.doctor.examination import examine

    findings = []
    for found in examine(load_instrument(instrument, protocol), device_properties(properties)):
        typer.echo(found)
        findings.append(found)
    if failed := [each.title for each in findings if each.status == "failed"]:
        raise UserError(f"Failed: {', '.join(failed)}. Each is listed with its remedy.")
    typer.echo(summary(findings, complete=True), err=True)
