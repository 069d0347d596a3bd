"""`smearscan summary`."""

import json
from typing import Annotated

import typer

from smearscan.app.cli.options import CaseFolder

commands = typer.Typer()


@commands.command()
def summary(
    case: CaseFolder,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Print a case's state and result."""
    from smearscan.app.case.text import describe
    from smearscan.app.case.worklist import read_summary

    found = read_summary(case)
    typer.echo(json.dumps(found, indent=2) if as_json else describe(found))
