"""An object's crop as bytes. The end of its name in the field's file says how it is encoded."""

import re
from dataclasses import dataclass

import cv2
import imagecodecs
import numpy as np

from smearscan.app.case import pictures
from smearscan.pipelines.field import Field, Finding, Image
from smearscan.pipelines.learner import fingerprint

NEAR_LOSSLESS = ".jpg"
JPEG_LS_VALUES = 100_000
"""Up to here a crop is JPEG-LS, which is an eighth smaller than TIFF and far slower."""
FINE_PIXEL_UM = 0.09
"""Up to here the optics spread colour over several pixels, so half of them can hold it."""
WELL_EXPOSED = 0.4
"""Of the white level. In a dimmer channel, JPEG's steps would be large beside the cell's detail."""
_NAME = re.compile(r"crop-\d+(?P<suffix>(@(?P<x>\d+),(?P<y>\d+))?(#(?P<fingerprint>\w+))?\.\w+)")


@dataclass(frozen=True)
class EncodedCrop:
    suffix: str
    """Such as `.tif`. With `@X,Y` before it, only the middle of the box is held, from there."""
    content: bytes

    def name(self, index: int) -> str:
        return f"crop-{index}{self.suffix}"

    @classmethod
    def named(cls, name: str, content: bytes) -> "EncodedCrop":
        return cls(_parts(name)["suffix"], content)


def lossless(pixels: Image, offset_px: tuple[int, int] | None = None) -> EncodedCrop:
    place = "@{},{}".format(*offset_px) if offset_px else ""
    if pixels.size > JPEG_LS_VALUES:
        return EncodedCrop(f"{place}.tif", pictures.encode_lossless(pixels))
    # Pure noise grows, beyond the room that the codec would take by itself.
    content = imagecodecs.jpegls_encode(np.ascontiguousarray(pixels), out=2 * pixels.nbytes + 1024)
    return EncodedCrop(f"{place}.jls", bytes(content))


def near_lossless(crop: Field, finding: Finding) -> EncodedCrop:
    """Of a colour crop, at 8 bits. Its name keeps the fingerprint of the camera's own pixels."""
    quality, colour = (92, "420") if crop.pixel_um <= FINE_PIXEL_UM else (95, "444")
    rgb = np.ascontiguousarray(pictures.to_rgb8(crop.pixels, crop.white_level))
    content = imagecodecs.jpeg8_encode(rgb, level=quality, subsampling=colour, optimize=True)
    return EncodedCrop(f"#{fingerprint(crop, finding)}{NEAR_LOSSLESS}", bytes(content))


def is_well_exposed(pixels: Image, white_level: int) -> bool:
    """Whether every channel reaches `WELL_EXPOSED` somewhere along the crop's top or bottom."""
    return bool(pixels[[0, -1]].max(axis=(0, 1)).min() >= WELL_EXPOSED * white_level)


def offset_of(name: str) -> tuple[int, int] | None:
    """Where a stored middle starts in its object's box. None for a crop that fills the box."""
    parts = _parts(name)
    return (int(parts["x"]), int(parts["y"])) if parts["x"] else None


def fingerprint_in(name: str) -> str | None:
    return _parts(name)["fingerprint"]


def in_counts(rgb: Image, white_level: int, dtype: type | np.dtype[np.generic]) -> Image:
    """8-bit pixels on the camera's scale again."""
    return np.rint(rgb * np.float32(white_level / 255)).astype(dtype) if white_level != 255 else rgb


def with_rim(middle: Image, offset_px: tuple[int, int], box: Image, white_level: int) -> Image:
    """`box`, the whole crop as 8-bit RGB, with the camera's own pixels laid over its middle."""
    box = box if middle.ndim == 3 else cv2.extractChannel(box, 1)
    whole = in_counts(box, white_level, middle.dtype).astype(middle.dtype)
    (x, y), (height, width) = offset_px, middle.shape[:2]
    whole[y : y + height, x : x + width] = middle
    return whole


def _parts(name: str) -> re.Match[str]:
    if not (found := _NAME.fullmatch(name)):
        raise ValueError(f"{name!r} is not a crop's name")
    return found
