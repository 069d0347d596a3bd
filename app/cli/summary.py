"""`smearscan summary`."""

import json
from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def summary(
    case: Annotated[Path, typer.Argument(help="The case's folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Print a case's state and result."""
    from smearscan.app.case.index import CaseIndex
    from smearscan.app.case.summary import summarize
    from smearscan.app.case.text import describe

    found = summarize(CaseIndex.open(case))
    typer.echo(json.dumps(found, indent=2) if as_json else describe(found))
