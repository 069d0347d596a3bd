"""Encoded tiles parked on disk, for the formats that want them level by level and row by row."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import imagecodecs

from smearscan.app.exports.stitching import Address, TilePyramid
from smearscan.pipelines.field import Image

JPEG_QUALITY = 92


@dataclass(frozen=True)
class Spool:
    file: BinaryIO
    spans: dict[Address, tuple[int, int]]

    def read(self, address: Address) -> bytes:
        """An empty tile gives no bytes."""
        start, length = self.spans.get(address, (0, 0))
        self.file.seek(start)
        return self.file.read(length)


@contextmanager
def spooled(pyramid: TilePyramid, encode: Callable[[Image], bytes], path: Path) -> Iterator[Spool]:
    with path.open("w+b") as file:
        spans = {at: (file.tell(), file.write(encode(tile))) for at, tile in pyramid.tiles()}
        yield Spool(file, spans)


def encode_jpeg(tile: Image) -> bytes:
    """With colour halved along the rows only, as both TIFF and DICOM can declare it."""
    return bytes(imagecodecs.jpeg8_encode(tile, level=JPEG_QUALITY, subsampling="422"))
