"""The accepted objects as QuPath cells, in the pixels of the OME-TIFF."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import shapely
from pydantic_core import to_json

from smearscan.app.exports.case_view import CaseView
from smearscan.app.exports.layout import lay_out
from smearscan.app.exports.outlines import label_colours, outlines

NOTED = ("subtype", "tags", "comment")
_COMPACT = json.JSONEncoder(separators=(",", ":"))
"""For the texts, which stay ASCII. It is slow over digits."""


def write(source: CaseView, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type":"FeatureCollection","features":[')
        for number, feature in enumerate(_features(source)):
            file.write(f"{',' if number else ''}\n{feature}")
        file.write("\n]}\n")


def _features(source: CaseView) -> Iterator[str]:
    colours, names = label_colours(source), list(source.measurements.columns)
    simulated = json.dumps(source.simulated)
    for batch in outlines(source, lay_out(source.fields, source.whole_fields)):
        for (object_id, label, image, *noted), values, cell, nucleus in zip(
            batch.objects[["label", "image", *NOTED]].astype(object).itertuples(),
            source.measurements.loc[batch.objects.index].to_numpy().tolist(),
            shapely.to_geojson(batch.cells),
            shapely.to_geojson(batch.nuclei),
            strict=True,
        ):
            measured = zip(names, values, strict=True)
            numbers = {"id": object_id} | {name: x for name, x in measured if math.isfinite(x)}
            properties = {
                "objectType": "cell",
                "classification": {"name": label, "color": colours[label]},
                "metadata": {"image": image, "simulated": simulated}
                | {key: text for key, text in zip(NOTED, noted, strict=True) if text},
            }
            yield (
                f'{{"type":"Feature","geometry":{cell},"nucleusGeometry":{nucleus or cell},'
                f'"properties":{{"measurements":{to_json(numbers).decode()},'
                f"{_COMPACT.encode(properties)[1:]}}}"
            )
