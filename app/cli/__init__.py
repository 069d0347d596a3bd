"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import io
import os
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

FIRST = ("demo", "scan", "analyze", "window", "summary", "export", "check", "ploidy")
"""The modules whose commands `--help` lists first."""


def build() -> typer.Typer:
    cli = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    cli.callback(invoke_without_command=True)(_start)
    names = [found.name for found in iter_modules(__path__)]
    for name in sorted(names, key=lambda name: (*FIRST, name).index(name)):
        if commands := getattr(import_module(f"{__name__}.{name}"), "commands", None):
            cli.add_typer(commands)
    return cli


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write to a file or a pipe in a code page that lacks most patients' names.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        build()(prog_name="smearscan")
    except Exception as error:
        if os.environ.get("SMEARSCAN_DEBUG"):
            raise
        from smearscan.app.logs import sentence_for

        sys.exit(f"smearscan: {sentence_for(error)}")


def _start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Automated slide microscopy. Research software, not a certified medical device.

    With no command, the window opens.
    """
    if version:
        from smearscan.app.version import VERSION

        typer.echo(f"smearscan {VERSION}")
        raise typer.Exit
    from smearscan.app.logs import start_logging

    start_logging()
    if context.invoked_subcommand is None:
        from smearscan.app.cli.window import open_window

        open_window()
