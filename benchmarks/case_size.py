"""Where a case's bytes are, and whether its stored crops give the calls that its fields gave.

Sizes are of whole simulated scans. The calls are on real images, which go through the real store.
"""

import argparse
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.tables import print_table, share
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.acquire.scan import scan
from smearscan.app.case import files, pictures
from smearscan.app.case.packed_field import pack_field
from smearscan.app.case.reader import Case
from smearscan.app.case.records import CaseInfo, FieldRecord
from smearscan.app.case.writer import CaseWriter
from smearscan.app.learning.stored_objects import stored_object
from smearscan.pipelines.field import Field, Finding
from smearscan.pipelines.registry import choose_recipe
from training.datasets.images import read_field
from training.datasets.splits import classifier_held_out

SLIDES = {"healthy": ("blood", None), "aneuploid": ("dna", 40)}
"""The protocol, and a limit on the fields."""
REAL = {
    "blood": ("cells-barcelona", "cells-munich", "masks-zheng", "fields-bcisc", "fields-bccd"),
    "dna": ("nuclei-cervix93", "nuclei-cric", "nuclei-isbi"),
}
NUCLEUS_FIELDS = 5
OFF_GRID_PX = 3
"""Cut from each image, so that JPEG's blocks do not fall on those that the file already has."""


def parts(path: Path) -> Iterator[tuple[str, int, int]]:
    """Each kind of picture and the rest, with its number and its bytes."""
    counts, sizes = Counter[str](), Counter[str]()
    for file in (path / files.FIELDS).iterdir():
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                kind = re.sub(r"-\d+[^.]*", "-N", member.filename)
                counts[kind] += 1
                sizes[kind] += member.file_size
    yield from ((f"`{kind}`", counts[kind], size) for kind, size in sizes.most_common())
    index, total = (path / files.INDEX).stat().st_size, files.size_of(path)
    yield "the index", 1, index
    yield "the rest", 1, total - index - sizes.total()
    yield "all", 1, total


def scanned(slide: str, seed: int, out: Path) -> Case:
    protocol, fields = SLIDES[slide]
    properties = {"Simulator.Slide": slide, "Simulator.Clock": "virtual"}
    values = {"out": out, "seed": seed, "fields": fields, "properties": properties}
    return Case.open(scan(ScanRequest(protocol=protocol, instrument="demo", **values)))


def real_fields(data: Path, data_set: str) -> Iterator[Field]:
    """Of the single cells, those that the classifier was not trained on."""
    names = sorted(path.name for path in (data / data_set / "images").iterdir())
    if data_set.startswith("cells-"):
        table = pd.read_csv(data / data_set / "labels.csv")
        names = list(table.image[classifier_held_out(data_set, table.label)])
    for name in names[:NUCLEUS_FIELDS] if data_set in REAL["dna"] else names:
        field = read_field(data, data_set, name)
        yield replace(field, pixels=field.pixels[OFF_GRID_PX:, OFF_GRID_PX:].copy())


def called_again(protocol_name: str, fields: Iterator[Field], out: Path) -> pd.DataFrame:
    """A row an object: what its stored crop leaves the same, and that crop's bytes."""
    rows = []
    with CaseWriter.create(
        out, CaseInfo(recipe=choose_recipe(protocol_name), source="files")
    ) as to:
        protocol = to.case.protocol()
        margin_um, lossless_um = protocol.settings.crop_margin_um, protocol.lossless_margin_um
        for number, field in enumerate(fields):
            findings = protocol.analyse(field).findings
            record = _record(str(number), field)
            packed = pack_field(record, field.pixels, findings, margin_um, False, lossless_um)
            ids = to.add_field(packed, range(len(findings)))
            for key, first, crop, box in zip(
                ids, findings, packed.crops, packed.boxes, strict=True
            ):
                whole, finding = stored_object(to.case, key)
                again = protocol.reclassify(replace(whole, single_cell=field.single_cell), finding)
                exact = field.pixels[box[1] : box[3], box[0] : box[2]]
                sizes = {"bytes": len(crop.content), "tiff": len(pictures.encode_lossless(exact))}
                rows.append(
                    _agreement(first, again) | sizes | {"jpeg": crop.suffix.endswith(".jpg")}
                )
    return pd.DataFrame(rows)


def _record(key: str, field: Field) -> FieldRecord:
    height, width = field.pixels.shape[:2]
    scale = (field.pixel_um, 0), (0, field.pixel_um)
    place = {"x_um": 0, "y_um": 0, "pixel_to_um": scale}
    return FieldRecord(key=key, image=key, sheet=key, width_px=width, height_px=height, **place)


def _agreement(first: Finding, again: Finding) -> dict[str, bool]:
    def flags(each: Finding) -> tuple[bool, float | None]:
        return each.unsure, each.features.get("possible_blast")

    same = (first.cell_class, first.reject_reason) == (again.cell_class, again.reject_reason)
    return {"call": same, "flags": flags(first) == flags(again)}


def _real_rows(data: Path, protocol: str, folder: Path) -> Iterator[list[object]]:
    tables = {x: called_again(protocol, real_fields(data, x), folder / x) for x in REAL[protocol]}
    for name, table in (tables | {"all": pd.concat(tables.values())}).items():
        sizes = (f"{table[column].mean() / 1000:.1f}" for column in ("bytes", "tiff"))
        yield [name, share(table["call"]), share(table["flags"]), table["jpeg"].sum(), *sizes]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slides", nargs="*", choices=SLIDES, default=list(SLIDES))
    parser.add_argument("--seed", type=int, default=4001)
    parser.add_argument("--data", type=Path, help="The real images.")
    parser.add_argument("--protocols", nargs="+", choices=REAL, default=list(REAL))
    options = parser.parse_args(argv)
    with TemporaryDirectory() as name:
        for slide in options.slides:
            summary = (case := scanned(slide, options.seed, Path(name, slide))).summary()
            title = f"{slide}: {summary['fields']} fields, {summary['accepted']} accepted"
            rows = ([part, count, f"{size / 1e6:.2f}"] for part, count, size in parts(case.path))
            print_table([title, "number", "MB"], rows)
        for protocol in options.protocols if options.data else ():
            header = "same call", "same doubts", "near-lossless", "kB a crop", "as a whole TIFF"
            print_table([protocol, *header], _real_rows(options.data, protocol, Path(name)))


if __name__ == "__main__":
    main()
