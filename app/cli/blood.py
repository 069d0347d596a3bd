"""`smearscan evaluate published-blood`."""

from pathlib import Path
from typing import Annotated

import typer

from smearscan.app.cli.evaluate import evaluate
from smearscan.configs.errors import UserError


@evaluate.command("published-blood")
def published_blood(
    folder: Annotated[
        Path, typer.Argument(help="Holds images/, one cell each, and labels.csv (image, label).")
    ],
    pixel_size: Annotated[float, typer.Option(metavar="UM", help="µm a pixel.")],
    finder: Annotated[
        str, typer.Option(metavar="published|default", help="What outlines the cells.")
    ] = "published",
    epochs: Annotated[
        int | None, typer.Option(min=1, help="Of the network. The default is the paper's 8,333.")
    ] = None,
) -> None:
    """Print the published method's tables for blasts against normal leukocytes."""
    from smearscan.app.studies.blood.cell_features import measure_folder
    from smearscan.app.studies.blood.tables import PublishedTables

    if not pixel_size > 0:
        raise UserError("The pixel size must be above 0 µm.")
    typer.echo(PublishedTables.fit(measure_folder(folder, pixel_size, finder), epochs).text)
