"""`smearscan export`."""

from pathlib import Path
from typing import Annotated

import typer

from smearscan.app.cli.options import CaseFolder

commands = typer.Typer()


@commands.command()
def export(
    case: CaseFolder,
    format: Annotated[
        str, typer.Option(help="csv, pdf, geojson, ome-tiff, ome-zarr, fcs, dicom or hl7.")
    ],
    out: Annotated[Path, typer.Option(help="The file, or for ome-zarr and dicom the folder.")],
    anonymize: Annotated[
        bool, typer.Option("--anonymize", help="Leave out identifiers, names, dates and comments.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier export.")
    ] = False,
    version: Annotated[
        int | None, typer.Option(help="A signed version, as it was then. By default, the present.")
    ] = None,
    table: Annotated[
        str | None, typer.Option(help="For csv: red-cells or platelets, in place of the objects.")
    ] = None,
) -> None:
    """Write a case's report, objects or stitched slide."""
    from smearscan.app import exports

    typer.echo(exports.export(case, format, out, anonymize, overwrite, version, table))
