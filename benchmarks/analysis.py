"""The cost of each further field in `smearscan analyze`, beside a plain scikit-image script."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2

from benchmarks import real_fields
from benchmarks.commands import seconds_of, smearscan
from benchmarks.tables import print_table
from smearscan.app import api
from smearscan.app.io.images.reader import read_image

RUNS = {
    "blood-jpeg": ("blood", real_fields.leukaemic_sized, 0.068, ".jpg", 40),
    "blood-png": ("blood", real_fields.leukaemic_sized, 0.068, ".png", 24),
    "oral-jpeg": ("dna", real_fields.oral, 0.25, ".jpg", 192),
    "oral-png": ("dna", real_fields.oral, 0.25, ".png", 192),
    "cervical-png": ("dna", real_fields.cervical, 0.254, ".png", 192),
}
"""The protocol, the fields, their pixel size, the file type, and how many further are timed."""


def baseline_seconds(script: Path, protocol: str, pixel_um: float, files: list[Path]) -> float:
    """For each field. The script leaves out its start and its decoding."""
    command = [sys.executable, script, protocol, str(pixel_um), *files]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return float(done.stderr.split()[-1]) / len(files)


def _row(name: str, data: Path, baseline: Path, folder: Path) -> list[object]:
    protocol, source, pixel_um, suffix, further = RUNS[name]
    files, images = [], list(source(data))
    for number, pixels in enumerate(images):
        files.append(folder / f"{number}{suffix}")
        cv2.imwrite(str(files[-1]), pixels)
    distinct = files.copy()
    for number in range(len(files), len(files) + further):
        files.append(folder / f"{number}{suffix}")
        cv2.imwrite(str(files[-1]), real_fields.rearranged(images[number % len(images)], number))
    options = "--protocol", protocol, "--pixel-size", pixel_um, "--out"
    first, few, many = (
        seconds_of(smearscan("analyze", *chosen, *options, folder / f"case-{len(chosen)}"))
        for chosen in (files[:1], distinct, files)
    )
    ours = (many - few) / further
    begun = time.perf_counter()
    for path in distinct:
        read_image(path)
    decoding = (time.perf_counter() - begun) / len(distinct)
    theirs = baseline_seconds(baseline, protocol, pixel_um, distinct[:: len(distinct) // 3])
    objects = len(api.read_table(folder / f"case-{len(distinct)}")) / len(distinct)
    return [
        *(name, f"{objects:.0f}", f"{theirs * 1000:.0f} ms", f"{ours * 1000:.0f} ms"),
        *(f"{theirs / ours:.1f}×", f"{decoding * 1000:.0f} ms", f"{first:.1f} s"),
    ]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--baseline", type=Path, required=True, help="the script")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    options = parser.parse_args(argv)

    def row(name: str) -> list[object]:
        with tempfile.TemporaryDirectory() as folder:
            return _row(name, options.data, options.baseline, Path(folder))

    header = "fields", "objects", "baseline", "ours", "faster", "decoding, one core", "one field"
    print_table(header, map(row, options.runs))


if __name__ == "__main__":
    main()
