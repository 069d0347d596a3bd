"""Simulated scans on rigs whose pictures do not lie where the stage says, against the truth."""

import argparse
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.counting import MATCH_UM, NOT_CELLS
from benchmarks.rigs.registration import RIGS
from benchmarks.tables import print_table
from benchmarks.watching import simulated
from smearscan.app.acquire.jobs import ScanJob
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.acquire.scan import scan
from smearscan.app.case.reader import Case
from smearscan.app.engine.runner import Interrupted
from smearscan.configs.calibration import Calibration
from smearscan.configs.geometry import Region
from smearscan.drivers.mosaic.stage_model import as_matrix
from smearscan.simulators import truth

CAMERAS = {
    "dna": {"Width": 680, "Height": 512, "PixelUm": 0.36, "Density": 2},
    "blood": {"Width": 1360, "Height": 1024, "PixelUm": 0.225, "Slide": "leukaemic"},
}
"""The demo's fields of view, in fewer pixels."""
REGIONS = {
    "dna": Region.between(20_000, 10_000, 21_100, 10_820),
    "blood": Region.between(20_000, 10_000, 21_100, 10_820),
}
DNA_PIXEL_UM = 0.18
SAME_UM = 16.0
"""Two objects this near one true cell, and nearer to it than to any other, are that cell twice."""


@dataclass(frozen=True)
class Tally:
    cells: int
    doubled: int
    missed: int
    misplaced: int


@dataclass(frozen=True)
class Run:
    case: Case
    known: truth.Truth
    stop: str
    """The message of an early stop."""


def run(
    out: Path,
    settings: Mapping[str, object],
    rig: Mapping[str, object],
    protocol: str = "dna",
    calibrated: bool = False,
    seed: int = 3,
    **request: object,
) -> Run:
    """Configure, and perhaps calibrate, under `settings`. Then scan under `rig`."""
    values = {"instrument": "demo", "region": REGIONS[protocol], "whole": True} | request
    with simulated(seed, {"Clock": "virtual", **settings}, protocol) as microscope:
        known, stop = truth.of(microscope.core), ""
        if calibrated:
            microscope.apply(Calibration(pixel_to_um=as_matrix(known.pixel_to_um)))
        for name, value in rig.items():
            microscope.core.setProperty("Simulator", name, str(value))
        try:
            scan(ScanRequest(protocol=protocol, out=out, **values), microscope=microscope)
        except Interrupted as error:
            stop = str(error)
    return Run(Case.open(out), known, stop)


def tally(case: Case, known: truth.Truth) -> Tally:
    """Each accepted object belongs to the nearest true one. A rejected cell is not missed."""
    region, within = ScanJob.read(case).region, MATCH_UM[case.info.recipe.protocol]
    everything = known.objects(
        Region.between(*np.add([*dict(region).values()], (-400, -400, 400, 400)))
    )
    wanted = np.array(
        [
            one.label not in NOT_CELLS and not one.lift_um and region.contains(one.x_um, one.y_um)
            for one in everything
        ]
    )
    objects = case.objects()
    apart = cdist(objects[["x_um", "y_um"]], [(one.x_um, one.y_um) for one in everything])
    counted = apart[objects["accepted"].to_numpy(bool)]
    nearest, off_um = counted.argmin(axis=1), counted.min(axis=1)
    counts = np.bincount(nearest[off_um < SAME_UM], minlength=len(everything))
    return Tally(
        int(wanted.sum()),
        int(np.maximum(counts - 1, 0)[wanted].sum()),
        int((apart.min(axis=0, initial=np.inf) >= SAME_UM)[wanted].sum()),
        int(((off_um > within) & (wanted[nearest] | (off_um >= SAME_UM))).sum()),
    )


def _row(name: str, protocol: str, calibrated: bool, seed: int) -> list[object]:
    camera, rig = CAMERAS[protocol], dict(RIGS.get(name, {}))
    if "PixelUm" in rig:
        rig["PixelUm"] = rig["PixelUm"] / DNA_PIXEL_UM * camera["PixelUm"]
    with tempfile.TemporaryDirectory() as folder:
        done = run(Path(folder, "case"), camera, rig, protocol, calibrated, seed)
        found, fields = tally(done.case, done.known), len(done.case.fields())
    return [
        *(name, fields, len(done.known.frames), found.cells, found.doubled),
        *("" if done.stop else found.missed, found.misplaced, done.stop.partition(". ")[0]),
    ]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rigs", nargs="+", default=["sound", *RIGS])
    parser.add_argument("--protocol", choices=CAMERAS, default="dna")
    parser.add_argument("--calibrated", action="store_true")
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args(argv)
    header = "rig", "fields", "frames", "cells", "doubled", "missed", "misplaced", "stop"
    rows = (_row(name, options.protocol, options.calibrated, options.seed) for name in options.rigs)
    print_table(header, rows)


if __name__ == "__main__":
    main()
