"""The accepted objects as QuPath cells, in the pixels of the OME-TIFF."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import shapely

from smearscan.app.exports.layout import lay_out
from smearscan.app.exports.outlines import cell_outlines, label_colours
from smearscan.app.exports.source import Source


def write(source: Source, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type":"FeatureCollection","features":[')
        for number, feature in enumerate(_features(source)):
            file.write(f"{',' if number else ''}\n{feature}")
        file.write("\n]}\n")


def _features(source: Source) -> Iterator[str]:
    colours, measurements = label_colours(source), source.measurements
    names, values = list(measurements.columns), measurements.to_numpy()
    rows = {object_id: row for row, object_id in enumerate(measurements.index.tolist())}
    labels, images = source.accepted["label"].tolist(), source.accepted["image"].tolist()
    for object_id, cell, nucleus in cell_outlines(source, lay_out(source)):
        row = rows[object_id]
        measured = zip(names, values[row].tolist(), strict=True)
        properties = {
            "objectType": "cell",
            "classification": {"name": labels[row], "color": colours.get(labels[row])},
            "measurements": {"id": object_id}
            | {name: value for name, value in measured if math.isfinite(value)},
            "metadata": {"image": images[row], "simulated": json.dumps(source.simulated)},
        }
        outline, inner = shapely.to_geojson(shapely.orient_polygons([cell, nucleus]))
        yield (
            f'{{"type":"Feature","geometry":{outline},"nucleusGeometry":{inner},'
            f'"properties":{json.dumps(properties, separators=(",", ":"))}}}'
        )
