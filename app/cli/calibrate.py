"""`smearscan calibrate`, and the group that other calibrations join."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from smearscan.app.cli.instruments import ForProtocol, Properties
from smearscan.app.cli.options import device_properties
from smearscan.configs.errors import UserError

if TYPE_CHECKING:
    from smearscan.drivers.calibrate.steps import Step

commands = typer.Typer()
calibrate = typer.Typer()
commands.add_typer(calibrate, name="calibrate")


@calibrate.callback(invoke_without_command=True)
def guided(
    context: typer.Context,
    instrument: Annotated[str | None, typer.Option(metavar="NAME|FILE")] = None,
    protocol: ForProtocol = None,
    step: Annotated[
        list[str] | None,
        typer.Option(
            help="Only these: exposure, linearity, flat, dark, glare, geometry, backlash, settling."
        ),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Ask nothing. Dark and glare run only if named.")
    ] = False,
    properties: Properties = None,
) -> None:
    """Measure the light, the camera and the stage. Each step is saved as it ends."""
    if context.invoked_subcommand:
        return
    if instrument is None:
        raise UserError("Name the instrument to calibrate with --instrument.")
    from smearscan.configs.calibration import path_for
    from smearscan.configs.instrument import load_instrument
    from smearscan.drivers.calibrate.rehearsal import has_simulator
    from smearscan.drivers.calibrate.steps import perform_guided, steps_for
    from smearscan.drivers.microscope import open_microscope

    failed, told = [], ""
    chosen = load_instrument(instrument, protocol)
    with open_microscope(chosen, None, device_properties(properties)) as microscope:
        ask = not yes and sys.stdin.isatty() and not microscope.simulated
        attended = ask or (not yes and has_simulator(microscope))
        for each in _chosen(steps_for(microscope), step, attended):
            if ask and each.instruction != told:
                if not typer.confirm(f"\n{each.title}. {each.instruction} Ready?", True, err=True):
                    continue
                told = each.instruction
            try:
                typer.echo(f"{each.title}: {perform_guided(each, microscope)}")
            except UserError as error:
                failed.append(f"{each.title}: {error} (--step {each.name})")
                typer.echo(f"{each.title}: failed", err=True)
        if microscope.calibration:
            typer.echo(f"The calibration is in {path_for(chosen, microscope.calibration)}")
    if failed:
        raise UserError("\n".join(failed))


def _chosen(steps: list["Step"], names: list[str] | None, attended: bool) -> list["Step"]:
    if not names:
        return [step for step in steps if attended or not step.needs_person]
    known = [step.name for step in steps]
    if unknown := [name for name in names if name not in known]:
        raise UserError(f"This instrument has no step {unknown[0]!r}. It has {', '.join(known)}.")
    return [step for step in steps if step.name in names]
