"""Gold standards by source: a microscope, files, or the simulator."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from smearscan.app.case.files import writing
from smearscan.app.studies.defocus.focal_series import collect
from smearscan.configs.durable import write_durably
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.microscope import open_microscope
from smearscan.pipelines.bundle import file_sha256
from smearscan.pipelines.dna.published.gold_standard import GoldStandard, read_gold_standard


def record(
    instrument: str,
    out: Path,
    region: Region | None,
    nuclei: int,
    seed: int | None,
    properties: Mapping[str, str],
    progress: Callable[[int], None],
) -> GoldStandard:
    """Collect from the slide on the stage into a new file."""
    if out.exists():
        raise UserError(f"{out} exists already. Give each slide a file of its own.")
    with writing(out):  # a place that cannot be written is found before the stage moves
        out.parent.mkdir(parents=True, exist_ok=True)
        out.touch()
        out.unlink()
    with open_microscope(load_instrument(instrument, "dna"), seed, properties) as microscope:
        gold = collect(microscope, region, nuclei, progress)
    with writing(out):
        write_durably(out, gold.to_bytes())
    return gold


def from_files(paths: Sequence[Path]) -> list[GoldStandard]:
    slides = [read_gold_standard(path) for path in paths]
    if len({file_sha256(path) for path in paths}) < len(paths):
        raise UserError("A gold standard is given twice, and would be scored on itself.")
    return slides


def simulated(seed: int, nuclei: int, properties: Mapping[str, str] | None = None) -> GoldStandard:
    """From a slide of the `demo` instrument. Odd seeds give slides with a tumour."""
    chosen = {
        "Simulator.Clock": "virtual",
        "Simulator.Slide": "aneuploid" if seed % 2 else "diploid",
        **(properties or {}),
    }
    with open_microscope(load_instrument("demo", "dna"), seed, chosen) as microscope:
        return collect(microscope, None, nuclei)
