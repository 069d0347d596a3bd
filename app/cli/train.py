"""`smearscan train`."""

from pathlib import Path
from typing import Annotated

import typer

from smearscan.app.cli.options import named_cases

commands = typer.Typer()


@commands.command()
def train(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE...",
            help="Signed cases, folders of them, folders of cell images with one subfolder a "
            "label, or gold standards from `calibrate defocus`.",
            callback=named_cases,
        ),
    ],
    protocol: Annotated[str, typer.Option(metavar="blood|dna")],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    pixel_size: Annotated[
        float | None, typer.Option(metavar="UM", help="Of the cell images, in µm.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace MODEL.")] = False,
) -> None:
    """Adapt the classifier to this laboratory, and compare the two."""
    from rich.console import Console
    from rich.progress import Progress

    from smearscan.app.learning import train as training

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading cells", total=None)
        comparison = training.train(
            sources,
            protocol,
            out,
            pixel_size,
            overwrite,
            lambda done, total: bar.update(task, completed=done, total=total),
        )
    typer.echo(comparison.text)
    typer.echo(f'\nWrote {out}. It is not in use until you run: smearscan models use "{out}"')
