"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import sys
from importlib import import_module
from pkgutil import iter_modules

import typer

from smearscan.configs.errors import UserError


def build() -> typer.Typer:
    cli = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    for found in iter_modules(__path__):
        module = import_module(f"{__name__}.{found.name}")
        if hasattr(module, "commands"):
            cli.add_typer(module.commands)
    return cli


def main() -> None:
    try:
        build()()
    except UserError as error:
        sys.exit(f"smearscan: {error}")
