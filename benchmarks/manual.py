"""Cells counted twice when a simulated hand wanders, doubles back and jerks the slide away.

The truth's own objects stand in for a protocol's, and are merged as a scan merges them. So every
error here is the tracker's.
"""

import argparse
import math
import time
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import binomtest

from benchmarks.tables import print_table
from smearscan.app.engine.merging import SINGLE, Observation, ObservationIndex
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.manual import ManualTracker, TrackedFrame
from smearscan.drivers.microscope import Microscope, open_microscope
from smearscan.simulators import truth
from smearscan.simulators.objects import SlideObject

NOT_CELLS = ("debris", "deposit", "platelet")
MATCH_UM = 4.0
SHARP_UM = 0.65
CAMERAS = {
    "dna": {
        **{"Slide": "aneuploid", "Width": 680, "Height": 512, "PixelUm": 0.36},
        **{"Aperture": 0.65, "Oil": 0},
    },
    "blood": {"Slide": "leukaemic", "Width": 816, "Height": 614, "PixelUm": 0.375},
}
"""The full fields of the two cameras, at the pixel size to which the tracker reduces them."""
MOST_FRAMES_A_SECOND = 1000


@dataclass
class ManualCount:
    fields: int = 0
    sharp_fields: int = 0
    sheets: set[str] = field(default_factory=set)
    counted: Counter[int] = field(default_factory=Counter)
    observations: int = 0
    captured: set[int] = field(default_factory=set)
    offered: set[int] = field(default_factory=set)
    """Cells that stood still in a sharp frame."""
    tracking_s: list[float] = field(default_factory=list)

    @property
    def twice(self) -> int:
        return self.counted.total() - len(self.counted)


def count_by_hand(camera: dict[str, object], seed: int, seconds: float) -> ManualCount:
    instrument = load_instrument("olympus-cx43-manual-sim")
    instrument = instrument.model_copy(update={"pixel_um": camera["PixelUm"]})
    properties = {f"Simulator.{k}": str(v) for k, v in ({"Clock": "virtual"} | camera).items()}
    count, cell_index = ManualCount(), ObservationIndex(MATCH_UM)
    with open_microscope(instrument, seed, properties) as microscope:
        known, tracker = truth.of(microscope.core), ManualTracker(microscope)
        for _ in range(round(seconds * MOST_FRAMES_A_SECOND)):
            if known.time_s >= seconds:
                return count
            begun = time.thread_time()
            view = tracker.step()
            count.tracking_s.append(time.thread_time() - begun)
            now, before = known.frames[-1], known.frames[max(len(known.frames) - 3, 0)]
            sharp = abs(now.defocus_um) <= SHARP_UM
            if sharp and math.hypot(now.x_um - before.x_um, now.y_um - before.y_um) < 1:
                count.offered |= {cell.id for cell, _ in _whole_cells(microscope, known, view)}
            if view.capture:
                count.fields, count.sharp_fields = count.fields + 1, count.sharp_fields + sharp
                count.sheets.add(view.sheet)
                _enter(_whole_cells(microscope, known, view), cell_index, count)
    raise RuntimeError("The simulator's clock does not advance.")


def _whole_cells(
    microscope: Microscope, known: truth.Truth, view: TrackedFrame
) -> list[tuple[SlideObject, Observation]]:
    frame, reach_um = known.frames[-1], max(microscope.field_um)
    centre = np.array([frame.x_um, frame.y_um])
    found = []
    for cell in known.objects(Region.between(*centre - reach_um, *centre + reach_um)):
        at_px = np.linalg.solve(known.pixel_to_um, (cell.x_um, cell.y_um) - centre)
        at_um, radius_um = at_px * microscope.pixel_um, cell.diameter_um / 2
        whole = (np.abs(at_um) + radius_um < np.array(microscope.field_um) / 2).all()
        if whole and cell.label not in NOT_CELLS and not cell.lift_um:
            x_um, y_um = view.frame.x_um + at_um[0], view.frame.y_um + at_um[1]
            found.append((cell, Observation(view.sheet, x_um, y_um, radius_um, radius_um, SINGLE)))
    return found


def _enter(
    cells: list[tuple[SlideObject, Observation]], cell_index: ObservationIndex, count: ManualCount
) -> None:
    count.observations += len(cells)
    count.captured |= {cell.id for cell, _ in cells}
    for index in cell_index.merge([seen for _, seen in cells]).keep:
        cell_index.add(count.counted.total(), cells[index][1])
        count.counted[cells[index][0].id] += 1


def _row(protocol: str, rate: float, counts: list[ManualCount]) -> list[object]:
    fields, cells = sum(c.fields for c in counts), sum(len(c.counted) for c in counts)
    twice = sum(c.twice for c in counts)
    offered = sum(len(c.offered) for c in counts)
    return [
        *(f"`{protocol}`", f"{rate:g}", fields, sum(len(c.sheets) for c in counts)),
        f"{sum(c.sharp_fields for c in counts) / fields:.0%}",
        *(cells, sum(c.observations - len(c.captured) for c in counts)),
        f"{twice} ({twice / cells:.2%}; up to {binomtest(twice, cells).proportion_ci().high:.2%})",
        sum(len(c.captured - c.counted.keys()) for c in counts),
        f"{sum(len(c.offered & c.captured) for c in counts) / offered:.0%}",
        f"{1000 * np.mean([s for c in counts for s in c.tracking_s]):.0f} ms",
    ]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--protocols", nargs="+", default=list(CAMERAS), choices=CAMERAS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[101, 102, 103])
    parser.add_argument("--seconds", type=float, default=180, help="of the hand, for each seed")
    parser.add_argument("--rates", nargs="+", type=float, default=[5], help="frames a second")
    options = parser.parse_args(argv)
    header = (
        *("slide", "frames a second", "fields", "sheets", "sharp", "cells", "seen again"),
        *("counted twice", "merged wrongly", "captured of those shown", "CPU a frame"),
    )

    def row(protocol: str, rate: float) -> list[object]:
        camera = CAMERAS[protocol] | {"FrameRate": rate}
        counts = [count_by_hand(camera, seed, options.seconds) for seed in options.seeds]
        return _row(protocol, rate, counts)

    print_table(header, (row(name, rate) for name in options.protocols for rate in options.rates))


if __name__ == "__main__":
    main()
