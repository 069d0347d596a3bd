"""What the case store costs: the time to save a field.

A few simulated fields are scanned. The large cases of other benchmarks repeat those fields, with
their real crops, outlines and features, through the real writer.
"""

import argparse
import math
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.tables import print_table
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.acquire.scan import scan
from smearscan.app.case.packed_field import pack_field
from smearscan.app.case.reader import Case
from smearscan.app.case.repacking import pack_again
from smearscan.app.case.writer import CaseWriter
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


def saving(folder: Path, protocol: str, fields: int, clock: Clock) -> list[object]:
    """Fields are scanned whole, and then saved again under the clock as a long scan saves."""
    seed = scanned(folder / f"{protocol}-whole", protocol, fields, whole=True)
    margin_um, lossless_um = seed.settings.crop_margin_um, seed.protocol().lossless_margin_um
    coarse = seed.settings.detailed_fields is not None
    pack_s = add_s = 0.0
    info = seed.info.model_copy(update={"keep_whole_fields": False})
    with CaseWriter.create(folder / protocol, info) as writer:
        for key, record in seed.fields().items():
            pixels, findings = seed.field_pixels(key), list(seed.findings_in(key).values())
            begun = clock()
            packed = pack_field(record, pixels, findings, margin_um, False, lossless_um, coarse)
            pack_s, begun = pack_s + clock() - begun, clock()
            writer.add_field(packed, range(len(findings)))
            add_s += clock() - begun
    images = len(seed.fields())
    return [
        f"{protocol}: {images} images, {len(seed.objects())} objects",
        *(f"{1000 * seconds / images:.1f}" for seconds in (pack_s, add_s)),
    ]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fields", type=int, default=40, help="How many are scanned.")
    parser.add_argument("--cpu", action="store_true", help="Give processor time, for a busy PC.")
    options = parser.parse_args(argv)
    clock = cpu_seconds if options.cpu else time.perf_counter
    with TemporaryDirectory() as name:
        print_table(
            ["scanned", "pack, ms an image", "store, ms"],
            (
                saving(Path(name), protocol, math.ceil(options.fields * share), clock)
                for protocol, share in (("dna", 1), ("blood", 0.3))
            ),
        )


if __name__ == "__main__":
    main()
