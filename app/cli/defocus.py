"""`smearscan calibrate defocus` and `smearscan evaluate defocus`."""

from pathlib import Path
from typing import Annotated

import typer

from smearscan.app.cli import options
from smearscan.app.cli.calibrate import calibrate
from smearscan.app.cli.evaluate import evaluate
from smearscan.app.cli.instruments import InstrumentName

SIMULATED_SLIDES = 4
Nuclei = Annotated[
    int, typer.Option(min=10, max=2000, metavar="N", help="Nuclei in focus, on each slide.")
]


@calibrate.command("defocus")
def calibrate_defocus(
    instrument: InstrumentName,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new file for this slide.")],
    region: Annotated[str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Stage µm.")] = None,
    nuclei: Nuclei = 140,
    seed: options.Seed = None,
    properties: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="DEVICE.PROPERTY=VALUE", help="Set a device property."),
    ] = None,
) -> None:
    """Collect a gold standard: nuclei in focus, then the same ones 3 to 50 µm away."""
    from smearscan.app.studies.defocus.gold_standards import record
    from smearscan.configs.geometry import Region

    def progress(count: int) -> None:
        typer.echo(f"{count} of {nuclei} nuclei", err=True)

    area = None if region is None else Region.between(*options.corners(region))
    chosen = options.device_properties(properties)
    offsets_um = record(instrument, out, area, nuclei, seed, chosen, progress).offsets_um
    typer.echo(f"{out}: {(offsets_um == 0).sum()} focused and {(offsets_um > 0).sum()} defocused.")


@evaluate.command("defocus")
def evaluate_defocus(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE...]", help="Gold standards. Without: four simulated slides."),
    ] = None,
    nuclei: Nuclei = 140,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The first simulated slide.")] = 1,
) -> None:
    """Print the published method's grid search and its leave-one-slide-out table."""
    from smearscan.app.studies.defocus.gold_standards import from_files, simulated
    from smearscan.app.studies.defocus.tables import score

    slides = from_files(files or [])
    for number in range(0 if files else SIMULATED_SLIDES):
        typer.echo(f"Simulated slide {number + 1} of {SIMULATED_SLIDES}", err=True)
        slides.append(simulated(seed + number, nuclei))
    typer.echo(score(slides).text)
