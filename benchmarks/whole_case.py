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
from smearscan.app.engine.events import Event, FieldStored, Started

CASES = {"healthy": "blood", "leukaemic": "blood", "aneuploid": "dna", "diploid": "dna"}
PROFILES = {"diploid": "oral"}
"""Under which a slide without events is searched to 20,000 nuclei."""
FRAMES_TIMED = 4


def _ours(slide: str, seed: int, fields: int | None, out: Path) -> tuple[Case, list[float]]:
    """The seconds up to the first field, up to the last, and up to the result."""
    request = ScanRequest(
        protocol=CASES[slide],
        profile=PROFILES.get(slide),
        instrument="demo",
        out=out,
        seed=seed,
        fields=fields,
        properties={"Simulator.Slide": slide},
    )
    begun, marks = time.perf_counter(), {}

    def listen(event: Event) -> None:
        if isinstance(event, Started):
            marks["fields"] = time.perf_counter() - begun
        elif isinstance(event, FieldStored) and event.record.kind == "field":
            marks["stored"] = time.perf_counter() - begun

    case = Case.open(scan(request, listen))
    case.assess()
    whole = time.perf_counter() - begun
    return case, [marks["fields"], marks["stored"], whole]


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


def _row(slide: str, options: argparse.Namespace) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        case, marks = _ours(slide, options.seed, options.fields, Path(folder, "case"))
        kinds, ours = [each.kind for each in case.fields().values()], marks[-1]
        row = [
            f"`{CASES[slide]}`, {slide}",
            f"{kinds.count('field')} + {kinds.count('retake')}",
            int(case.objects()["accepted"].sum()),
            " + ".join(f"{seconds:.1f}" for seconds in np.diff([0, *marks])),
            f"{ours:.0f} s",
        ]
        if script := options.baseline:
            acquiring, analysing = _rival(slide, options.seed, case, script, Path(folder))
            rival = f"{acquiring:.0f} s + {analysing:.0f} s"
            row += [rival, f"{(acquiring + analysing) / ours:.1f}×"]
        return row


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="the script. Without it no rival runs")
    parser.add_argument("--slides", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seed", type=int, default=4001)
    parser.add_argument("--fields", type=int, help="end each scan after so many")
    options = parser.parse_args(argv)
    header = "case", "fields + retakes", "cells", "start + fields + retakes, s", "smearscan"
    rival = ("focus map + script", "faster") if options.baseline else ()
    print_table((*header, *rival), (_row(slide, options) for slide in options.slides))


if __name__ == "__main__":
    main()
