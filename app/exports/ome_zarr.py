"""The stitched slide as OME-Zarr 0.5."""

from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import zarr
from yaozarrs import v05
from zarr.codecs import ZstdCodec

from smearscan.app.exports.case_view import CaseView
from smearscan.app.exports.stitching import TILE_PX, TilePyramid

_CHANNELS = {"red": "FF0000", "green": "00FF00", "blue": "0000FF"}


def write(source: CaseView, path: Path) -> None:
    pyramid = TilePyramid(source)
    group = zarr.create_group(path, zarr_format=3, attributes={"ome": _metadata(source, pyramid)})
    arrays = [
        group.create_array(
            str(level),
            shape=(3, *pyramid.shape(level)),
            chunks=(3, TILE_PX, TILE_PX),
            dtype=pyramid.dtype,
            compressors=ZstdCodec(level=1),
            dimension_names=("c", "y", "x"),
        )
        for level in range(pyramid.levels)
    ]
    # A tile is a chunk. Writing it through the array would take twice as long.
    for (level, row, column), tile in pyramid.tiles():
        chunk = path / str(level) / arrays[level].metadata.encode_chunk_key((0, row, column))
        chunk.parent.mkdir(parents=True, exist_ok=True)
        planes = b"".join(plane.data for plane in cv2.split(tile))
        chunk.write_bytes(imagecodecs.zstd_encode(planes, level=1))


def _metadata(source: CaseView, pyramid: TilePyramid) -> dict[str, Any]:
    pixel_um, white = pyramid.layout.pixel_um, pyramid.white_level
    space = [{"name": name, "type": "space", "unit": "micrometer"} for name in "yx"]
    datasets = [
        {
            "path": str(level),
            "coordinateTransformations": [
                {"type": "scale", "scale": [1, *[pixel_um * 2**level] * 2]},
                {"type": "translation", "translation": [0, *[pixel_um * (2**level - 1) / 2] * 2]},
            ],
        }
        for level in range(pyramid.levels)
    ]
    window = {"min": 0, "max": white, "start": 0, "end": white}
    image = {
        "multiscales": [
            {
                "name": source.title or "Slide",
                "axes": [{"name": "c", "type": "channel"}, *space],
                "datasets": datasets,
            }
        ],
        "omero": {
            "channels": [
                {"label": label, "color": colour, "window": window, "active": True}
                for label, colour in _CHANNELS.items()
            ]
        },
    }
    return v05.Image.model_validate(image).model_dump(mode="json", exclude_none=True, by_alias=True)
