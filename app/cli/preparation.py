"""`smearscan preparation`."""

import typer

from smearscan.app.cli import options
from smearscan.app.cli.options import CaseFolder

commands = typer.Typer()


@commands.command()
def preparation(
    context: typer.Context,
    case: CaseFolder,
    specimen: options.Text = None,
    fixation: options.Text = None,
    stain: options.Text = None,
    hydrolysis: options.Text = None,
) -> None:
    """State how a DNA case's slide was prepared, for its report."""
    from smearscan.app.laboratory.preparation import state_preparation

    given = {key: text for key, text in context.params.items() if text is not None}
    del given["case"]
    for key, text in state_preparation(case, given).items():
        typer.echo(f"{key.capitalize()}: {text or 'not stated'}")
