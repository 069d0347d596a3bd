"""What the case store costs: saving, size, `summary`, review, `check` and each export.

A few simulated fields are scanned. The large cases repeat those fields, with their real crops,
outlines and features, through the real writer. Commands run as new processes and count whole.
"""

import argparse
import math
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.memory import PeakMemory
from benchmarks.tables import print_table
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.acquire.scan import scan
from smearscan.app.case import files
from smearscan.app.case.packed_field import pack_field
from smearscan.app.case.reader import Case
from smearscan.app.case.repacking import pack_again
from smearscan.app.case.review import Review
from smearscan.app.case.writer import CaseWriter
from smearscan.app.exports import FORMATS
from smearscan.configs.geometry import Region

Clock = Callable[[], float]
REGION = Region.between(20_000, 9_000, 21_500, 11_000)
CROWDED = 8
"""Times the usual density of nuclei, which puts about fifty in a field."""


def cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def scanned(out: Path, protocol: str, fields: int, density: float = 1, whole: bool = False) -> Case:
    request = ScanRequest(
        instrument="demo",
        protocol=protocol,
        profile="cervical" if protocol == "dna" else None,
        out=out,
        region=REGION,
        fields=fields,
        whole=True,
        seed=11,
        keep_whole_fields=whole,
        properties={
            "Simulator.Clock": "virtual",
            "Simulator.Density": str(density),
            "Simulator.BarePatches": "0",
        },
    )
    return Case.open(scan(request))


def repeated(seed: Case, out: Path, objects: int) -> Path:
    """A square of `seed`'s fields, over and over, until it holds this many objects."""
    fields = [key for key, record in seed.fields().items() if record.kind == "field"]
    packs = [pack_again(seed, key, list(seed.findings_in(key).values())) for key in fields]
    count = math.ceil(objects / statistics.mean(len(packed.findings) for packed in packs))
    with CaseWriter.create(out, seed.info) as writer:
        for number, packed in zip(range(count), cycle(packs)):
            row, column = divmod(number, math.isqrt(count))
            record, step_um = packed.record, 0.9 * packed.record.pixel_um
            place = {
                "key": str(number),
                "x_um": column * record.width_px * step_um,
                "y_um": row * record.height_px * step_um,
            }
            moved = replace(packed, record=record.model_copy(update=place))
            writer.add_field(moved, range(len(packed.findings)))
        writer.finish("The region was scanned.")
    return out


def megabytes(path: Path) -> float:
    return sum(part.stat().st_size for part in (path, *path.rglob("*")) if part.is_file()) / 1e6


def saving(folder: Path, protocol: str, fields: int, clock: Clock) -> list[object]:
    """Fields are scanned whole, and then saved again under the clock as a default scan saves."""
    seed = scanned(folder / f"{protocol}-whole", protocol, fields, whole=True)
    margin_um = seed.settings.crop_margin_um
    pack_s = add_s = 0.0
    info = seed.info.model_copy(update={"keep_whole_fields": False})
    with CaseWriter.create(folder / protocol, info) as writer:
        for key, record in seed.fields().items():
            pixels, findings = seed.field_pixels(key), list(seed.findings_in(key).values())
            begun = clock()
            packed = pack_field(record, pixels, findings, margin_um, keep_whole=False)
            pack_s, begun = pack_s + clock() - begun, clock()
            writer.add_field(packed, range(len(findings)))
            add_s += clock() - begun
    counts, images = seed.summary(), len(seed.fields())
    job, times = ("2,000 fields", 2000 / counts["fields"])
    if protocol == "blood":
        job, times = "200 cells", 200 / counts["accepted"]
    return [
        f"{protocol}: {counts['fields']} fields, {len(seed.objects())} objects",
        *(f"{1000 * seconds / images:.1f}" for seconds in (pack_s, add_s)),
        f"{job}: {times * megabytes(writer.path):,.0f} MB",
        f"{times * megabytes(seed.path):,.0f} MB",
    ]


def reviewing(path: Path, clock: Clock) -> Iterator[tuple[str, str]]:
    begun = clock()
    with Review.open(path, "benchmark") as review:
        review.unseen()
        yield "open a review, with its result", f"{clock() - begun:.2f} s"
        ids = review.objects.index[review.objects["accepted"]].tolist()

        def timed(edit: Callable[[int], object], turns: int = 9) -> str:
            spent = []
            for turn in range(turns):
                begun = clock()
                edit(turn)
                review.unseen()
                spent.append(clock() - begun)
            return f"{1000 * statistics.median(spent):.0f} ms"

        yield (
            "relabel one, with the new result",
            timed(lambda at: review.relabel([ids[at]], "leukocyte")),
        )
        yield "reject 100", timed(lambda at: review.reject(ids[100 * at :][:100]))
        yield "undo", timed(lambda _: review.undo())
        yield "note 100 as shown", timed(lambda at: review.mark_shown(ids[100 * at :][:100]))
        yield "relabel all", timed(lambda _: review.relabel(ids, "epithelial"), turns=1)
        yield "reject one after that", timed(lambda at: review.reject([ids[at]]))
        yield "read one crop", timed(lambda at: review.case.crop(ids[-at]))


def commands(path: Path, formats: list[str], clock: Clock) -> Iterator[tuple[str, str]]:
    def timed(*words: object) -> str:
        command, begun = [sys.executable, "-m", "smearscan.app", *map(str, words)], clock()
        with (
            subprocess.Popen(command, stdout=subprocess.DEVNULL) as process,
            PeakMemory(process.pid) as peak,
        ):
            if process.wait():
                raise subprocess.CalledProcessError(process.returncode, command)
        return f"{clock() - begun:.2f} s, {peak.megabytes:,.0f} MB"

    yield "`summary`", timed("summary", path)
    (path / files.SUMMARY).unlink()
    yield "`summary` with its cache deleted", timed("summary", path)
    yield "`check`", timed("check", path)
    for name in formats:
        with TemporaryDirectory(dir=path.parent) as folder:
            out = Path(folder, "export")
            yield f"`export --format {name}`", timed("export", path, "--format", name, "--out", out)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--formats", nargs="*", default=list(FORMATS))
    parser.add_argument("--fields", type=int, default=40, help="Scanned to tell a case's size.")
    parser.add_argument("--cpu", action="store_true", help="Give processor time, for a busy PC.")
    options = parser.parse_args(argv)
    clock = cpu_seconds if options.cpu else time.perf_counter
    with TemporaryDirectory() as name:
        folder = Path(name)
        if options.fields:
            print_table(
                [
                    "scanned",
                    "pack, ms an image",
                    "store, ms",
                    "in proportion",
                    "with --keep-fields",
                ],
                (
                    saving(folder, protocol, math.ceil(options.fields * share), clock)
                    for protocol, share in (("dna", 1), ("blood", 0.3))
                ),
            )
        if options.objects:
            seed, columns = scanned(folder / "seed", "dna", 12, CROWDED), {}
            for objects in options.objects:
                path = repeated(seed, folder / "large", objects)
                title = f"{objects:,} objects in {len(Case.open(path).fields()):,} fields"
                columns[title] = dict(
                    [*commands(path, options.formats, clock), *reviewing(path, clock)]
                )
                shutil.rmtree(path)
            rows = ([task, *(each[task] for each in columns.values())] for task in columns[title])
            print_table(["", *columns], rows)


if __name__ == "__main__":
    main()
