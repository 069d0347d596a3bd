"""From Start to the result, on the real clock, beside a focus map and then the baseline script.

The rival is spared much: it is told where the cells are and how many fields it needs, starts in
focus, saves nothing, takes no blurred field again, and classifies nothing. The script's time is
measured on a few of the rival's frames and multiplied.
"""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.analysis import baseline_seconds
from benchmarks.focus_rivals import focus_map
from benchmarks.focus_runs import move_into_focus, run_rival, square
from benchmarks.tables import print_table
from benchmarks.watching import simulated
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.acquire.scan import scan
from smearscan.app.case.reader import Case

CASES = {"healthy": "blood", "leukaemic": "blood", "aneuploid": "dna"}
FRAMES_TIMED = 4


def _ours(slide: str, seed: int, out: Path) -> tuple[Case, float]:
    properties = {"Simulator.Slide": slide}
    request = ScanRequest(
        protocol=CASES[slide], instrument="demo", out=out, seed=seed, properties=properties
    )
    begun = time.perf_counter()
    case = Case.open(scan(request))
    case.assess()
    return case, time.perf_counter() - begun


def _rival(slide: str, seed: int, case: Case, script: Path, folder: Path) -> tuple[float, float]:
    """The seconds of acquisition and of analysis, over a square of as many fields as ours."""
    fields = [each for each in case.fields().values() if each.kind == "field"]
    side = int(np.ceil(len(fields) ** 0.5))
    with simulated(seed, {"Slide": slide}, CASES[slide], focus_range_um=200) as microscope:
        centre_um = np.median([(each.x_um, each.y_um) for each in fields], axis=0)
        places = square(microscope, side, *centre_um)[1][: len(fields)]
        acquiring = run_rival(microscope, focus_map, places).seconds
        files = []
        for place in places[:: len(places) // FRAMES_TIMED][:FRAMES_TIMED]:
            move_into_focus(microscope, place)
            files.append(folder / f"{len(files)}.tif")
            cv2.imwrite(str(files[-1]), microscope.snap().pixels[..., ::-1])
        each = baseline_seconds(script, CASES[slide], microscope.pixel_um, files)
    return acquiring, each * len(fields)


def _row(slide: str, seed: int, script: Path) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        case, ours = _ours(slide, seed, Path(folder, "case"))
        acquiring, analysing = _rival(slide, seed, case, script, Path(folder))
        return [
            f"`{CASES[slide]}`, {slide}",
            sum(each.kind == "field" for each in case.fields().values()),
            int(case.objects()["accepted"].sum()),
            f"{ours:.0f} s",
            f"{acquiring:.0f} s + {analysing:.0f} s",
            f"{(acquiring + analysing) / ours:.1f}×",
            f"{3600 / ours:.0f}",
        ]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, required=True, help="the script")
    parser.add_argument("--slides", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seed", type=int, default=4001)
    options = parser.parse_args(argv)
    header = "case", "fields", "cells", "smearscan", "focus map + script", "faster"
    rows = (_row(slide, options.seed, options.baseline) for slide in options.slides)
    print_table((*header, "slides an hour"), rows)


if __name__ == "__main__":
    main()
