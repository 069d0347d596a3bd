"""The short waits of the command line: `--help`, `train`, and a resume of a large analysis."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import cv2
import pandas as pd

from benchmarks import real_fields
from benchmarks.commands import seconds_of, smearscan
from benchmarks.small_scans import stopping_after
from benchmarks.tables import print_table
from smearscan.app.acquire.files import analyze
from smearscan.app.acquire.request import AnalyzeRequest
from training.datasets.images import PIXEL_UM


def training_seconds(data: Path, cells: int, folder: Path) -> float:
    source = data / "cells-barcelona"
    for row in pd.read_csv(source / "labels.csv").sample(cells, random_state=0).itertuples():
        (folder / "cells" / row.label).mkdir(parents=True, exist_ok=True)
        shutil.copy(source / "images" / row.image, folder / "cells" / row.label)
    options = "--protocol", "blood", "--pixel-size", PIXEL_UM[source.name]
    return seconds_of(smearscan("train", folder / "cells", *options, "--out", folder / "model"))


def resuming_seconds(data: Path, fields: int, folder: Path) -> float:
    """An analysis that was stopped after this many fields, and has about ten more."""
    files = [folder / f"{number:05d}.jpg" for number in range(fields + 12)]
    images = list(real_fields.oral(data))
    for number, path in enumerate(files):
        cv2.imwrite(str(path), real_fields.rearranged(images[number % len(images)], number))
    request = AnalyzeRequest(protocol="dna", paths=tuple(files), pixel_um=0.25, out=folder / "case")
    return seconds_of(smearscan("analyze", "--resume", analyze(request, *stopping_after(fields))))


def _rows(data: Path) -> Iterator[tuple[str, str]]:
    yield "`--help`", f"{median(seconds_of(smearscan('--help')) for _ in range(5)):.2f} s"
    tasks = {
        "`train`, {:,} cells": training_seconds,
        "`analyze --resume` after {:,} fields": resuming_seconds,
    }
    for title, seconds in tasks.items():
        for size in (100, 1000):
            with tempfile.TemporaryDirectory() as folder:
                yield title.format(size), f"{seconds(data, size, Path(folder)):.1f} s"


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    print_table(("command", "time"), _rows(parser.parse_args(argv).data))


if __name__ == "__main__":
    main()
