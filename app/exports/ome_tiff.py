"""The stitched slide as a pyramidal OME-TIFF."""

from pathlib import Path
from typing import Any

import imagecodecs
import tifffile

from smearscan.app.exports.case_view import SOFTWARE, CaseView
from smearscan.app.exports.spool import encode_jpeg, spooled
from smearscan.app.exports.stitching import TILE_PX, TilePyramid
from smearscan.pipelines.field import Image

_LOSSLESS: dict[str, Any] = {"compression": "adobe_deflate", "predictor": True}
_LOSSY: dict[str, Any] = {"compression": "jpeg", "subsampling": (2, 1)}


def write(source: CaseView, path: Path) -> None:
    pyramid = TilePyramid(source)
    pixel_um = pyramid.layout.pixel_um
    encode, coding = (_deflate, _LOSSLESS) if source.whole_fields else (encode_jpeg, _LOSSY)
    metadata = {
        "axes": "YXS",
        "Name": "".join(filter(str.isprintable, source.title)) or "Slide",
        "Creator": SOFTWARE,
        "SignificantBits": pyramid.white_level.bit_length(),
        "PhysicalSizeX": pixel_um,
        "PhysicalSizeY": pixel_um,
    }
    with (
        spooled(pyramid, encode, path.with_name("tiles")) as spool,
        tifffile.TiffWriter(path, bigtiff=True, ome=True) as tiff,
    ):
        for level in range(pyramid.levels):
            per_cm = 1e4 / (pixel_um * 2**level)
            tiff.write(
                map(spool.read, pyramid.grid(level)),
                shape=(*pyramid.shape(level), 3),
                dtype=pyramid.dtype,
                tile=(TILE_PX, TILE_PX),
                photometric="rgb",
                resolution=(per_cm, per_cm),
                resolutionunit="CENTIMETER",
                subifds=None if level else pyramid.levels - 1,
                subfiletype=1 if level else 0,
                metadata=None if level else metadata,
                **coding,
            )


def _deflate(tile: Image) -> bytes:
    differences = imagecodecs.delta_encode(tile, axis=1).tobytes()
    return bytes(imagecodecs.deflate_encode(differences, level=1))
