"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

COMMAND_MODULES = (
    *("demo", "scan", "tray", "analyze", "window", "summary", "export", "check", "correct", "void"),
    *("cases", "ploidy", "preparation", "classes", "accounts", "laboratory", "lis"),
    *("blood", "calibrate", "daily", "defocus", "evaluate", "instruments", "models", "train"),
)
"""In the order in which `--help` lists their commands."""


def build() -> typer.Typer:
    cli = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    cli.callback(invoke_without_command=True)(_start)
    for name in COMMAND_MODULES:
        if commands := getattr(import_module(f"{__name__}.{name}"), "commands", None):
            cli.add_typer(commands)
    return cli


def main() -> None:
    # Searching the libraries for garbage, as they load and again at the end, costs 0.4 s.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write to a file or a pipe in a code page that lacks most patients' names.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        build()(prog_name="smearscan")
    except Exception as error:
        if os.environ.get("SMEARSCAN_DEBUG"):
            raise
        from smearscan.app.io.logs import sentence_for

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
    from smearscan.app.accounts.login import ask_with, environment_credentials
    from smearscan.app.cli.accounts import ask_credentials
    from smearscan.app.io.logs import start_logging

    start_logging()
    ask_with(environment_credentials, ask_credentials)
    if context.invoked_subcommand is None:
        from smearscan.app.cli.window import open_window

        open_window()
