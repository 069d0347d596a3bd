"""The cost of a field in `smearscan analyze`, beside a plain scikit-image script."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2

from benchmarks import real_fields
from benchmarks.commands import seconds_of, smearscan
from benchmarks.real_fields import rearranged
from benchmarks.tables import print_table
from smearscan.app.case.reader import Case

RUNS = {
    "film-jpeg": ("blood", real_fields.healthy_sized, 0.068, ".jpg", 16, 56),
    "film-png": ("blood", real_fields.healthy_sized, 0.068, ".png", 16, 40),
    "leukaemic-jpeg": ("blood", real_fields.leukaemic_sized, 0.068, ".jpg", 16, 40),
    "oral-jpeg": ("dna", real_fields.oral, 0.25, ".jpg", 24, 216),
    "oral-png": ("dna", real_fields.oral, 0.25, ".png", 24, 216),
    "cervical-png": ("dna", real_fields.cervical, 0.254, ".png", 24, 216),
}
"""The protocol, the fields, their pixel size, the file type, and a short and a long run's fields.

Under 16 blood fields, every red cell would be named, and further fields would seem too cheap.
"""


def baseline_seconds(script: Path, protocol: str, pixel_um: float, files: list[Path]) -> float:
    """For each field. The script leaves out its start and its decoding."""
    command = [sys.executable, script, protocol, str(pixel_um), *files]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return float(done.stderr.split()[-1]) / len(files)


def _row(name: str, data: Path, baseline: Path, folder: Path) -> list[object]:
    protocol, source, pixel_um, suffix, few, many = RUNS[name]
    images, files = list(source(data)), [folder / f"{number}{suffix}" for number in range(many)]
    for number, path in enumerate(files):
        image = images[number % len(images)]
        cv2.imwrite(str(path), image if number < len(images) else rearranged(image, number))
    options = "--protocol", protocol, "--pixel-size", pixel_um, "--out"
    one_s, few_s, many_s = (
        seconds_of(smearscan("analyze", *files[:count], *options, folder / f"case-{count}"))
        for count in (1, few, many)
    )
    further, whole = (many_s - few_s) / (many - few), many_s / many
    theirs = baseline_seconds(
        baseline, protocol, pixel_um, files[: len(images) : (len(images) + 2) // 3]
    )
    objects = len(Case.open(folder / f"case-{many}").observations()) / many
    return [
        *(name, f"{objects:.0f}", f"{theirs * 1000:.0f} ms", f"{further * 1000:.0f} ms"),
        *(f"{theirs / further:.1f}×", f"{many} in {many_s:.1f} s", f"{theirs / whole:.1f}×"),
        f"{one_s:.1f} s",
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

    header = "fields", "objects", "baseline", "each further field", "faster", "whole run", "faster"
    print_table((*header, "one field"), map(row, options.runs))


if __name__ == "__main__":
    main()
