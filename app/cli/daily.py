"""`smearscan daily-check`."""

from typing import Annotated

import typer

from smearscan.app.cli import options
from smearscan.app.cli.instruments import InstrumentName, Properties
from smearscan.configs.errors import UserError

commands = typer.Typer()


@commands.command()
def daily_check(
    instrument: InstrumentName,
    protocol: Annotated[str, typer.Option(metavar="blood|dna")],
    slide_id: Annotated[str, typer.Option(metavar="ID", help="The control slide.")] = "control",
    region: Annotated[
        str | None,
        typer.Option(metavar="X0,Y0,X1,Y1", help="On the first day. Else around the stage."),
    ] = None,
    properties: Properties = None,
) -> None:
    """Compare today's scan of the control slide with earlier ones."""
    from smearscan.app.cli.progress import watching
    from smearscan.app.laboratory.daily import check
    from smearscan.configs.geometry import Region

    box = None if region is None else Region.between(*options.corners(region))
    chosen = options.device_properties(properties)
    with watching() as (listener, control):
        history = check.daily_check(instrument, protocol, slide_id, box, chosen, listener, control)
    typer.echo(history.text)
    if not history.passed:
        raise UserError(f"The daily check failed. {' '.join(history.days[-1].faults)}")
