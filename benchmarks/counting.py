"""Whole simulated scans against the truth: focus, objects counted exactly once, and memory."""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.focus_runs import SHARP_UM
from benchmarks.matching import match
from benchmarks.memory import PeakMemory
from benchmarks.tables import print_table
from smearscan.app.acquire.jobs import ScanJob
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.acquire.scan import instrument_for, scan
from smearscan.app.case.reader import Case
from smearscan.configs.geometry import Region
from smearscan.drivers.microscope import open_microscope
from smearscan.simulators import truth

MATCH_UM = {"dna": 4.0, "blood": 6.0}
NOT_CELLS = ("doublet", "debris", "deposit", "platelet")
RUNS = (("dna", "aneuploid"), ("blood", "healthy"), ("blood", "leukaemic"))
REGIONS = {
    "dna": Region.between(18_500, 8800, 21_600, 11_280),
    "blood": Region.between(20_000, 8000, 22_860, 12_150),
}
"""About 200 fields each."""


@dataclass(frozen=True)
class CountingScore:
    fields: int
    sharp: int
    cells: int
    once: int
    twice: int
    invented: int


def scan_and_score(request: ScanRequest) -> CountingScore:
    with open_microscope(instrument_for(request), request.seed, request.properties) as microscope:
        known = truth.of(microscope.core)
        return score(Case.open(scan(request, microscope=microscope)), known)


def score(case: Case, known: truth.Truth) -> CountingScore:
    """Cells are those that lie in the region and on the surface. Each must be accepted once."""
    region, within = ScanJob.read(case).region, MATCH_UM[case.info.recipe.protocol]
    fields = [record for record in case.fields().values() if record.kind == "field"]
    frames = np.array([(frame.x_um, frame.y_um, frame.defocus_um) for frame in known.frames])
    here = cdist([(field.x_um, field.y_um) for field in fields], frames[:, :2]) < 10
    sharp = (here & (np.abs(frames[:, 2]) <= SHARP_UM)).any(axis=1)
    around = Region.between(*np.add(list(dict(region).values()), (-400, -400, 400, 400)))
    everything = known.objects(around)
    wanted = np.array(
        [
            one.label not in NOT_CELLS and not one.lift_um and region.contains(one.x_um, one.y_um)
            for one in everything
        ]
    )
    true_um = np.array([(one.x_um, one.y_um) for one in everything])
    objects = case.objects()
    found_um = objects.loc[objects["accepted"], ["x_um", "y_um"]].to_numpy()
    counts, spare = np.zeros(len(true_um), int), set(range(len(found_um)))
    for found, true in match(found_um, true_um, within):
        counts[true] += 1
        spare.remove(found)
    invented = 0
    for distances in cdist(found_um[sorted(spare)], true_um):
        counts[distances.argmin()] += distances.min() <= within
        invented += distances.min() > within
    counts = counts[wanted]
    once, twice = int((counts == 1).sum()), int((counts > 1).sum())
    return CountingScore(len(fields), int(sharp.sum()), len(counts), once, twice, int(invented))


def _row(protocol: str, slide: str, seed: int) -> list[object]:
    with tempfile.TemporaryDirectory() as folder, PeakMemory() as memory:
        request = ScanRequest(
            protocol=protocol,
            instrument="demo",
            out=Path(folder, "case"),
            region=REGIONS[protocol],
            whole=True,
            seed=seed,
            properties={"Simulator.Clock": "virtual", "Simulator.Slide": slide},
        )
        found = scan_and_score(request)
    return [
        *(f"`{protocol}`, {slide}", found.fields, f"{found.sharp / found.fields:.1%}"),
        *(found.cells, f"{found.once / found.cells:.1%}", found.twice, found.invented),
        f"{memory.megabytes:.0f} MB",
    ]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--slides", nargs="+", default=[slide for _, slide in RUNS])
    options = parser.parse_args(argv)
    header = "slide", "fields", "sharp", "cells", "once", "twice", "invented", "peak memory"
    print_table(header, (_row(*run, options.seed) for run in RUNS if run[1] in options.slides))


if __name__ == "__main__":
    main()
