"""Decoding JPEG, PNG and the other formats that hold one image."""

import io
from contextlib import suppress

import cv2
import imagecodecs
import numpy as np
import PIL.Image
from PIL.ExifTags import Base

from smearscan.app.io.images.part import Part
from smearscan.configs.errors import UserError
from smearscan.pipelines.field import Image

_JPEG_END, _PNG_END = b"\xff\xd9", b"IEND\xaeB`\x82"


def read_part(part: Part) -> Image:
    """(H, W, 3) RGB or (H, W) grey, turned as its EXIF says."""
    content = part.path.read_bytes()  # OpenCV cannot open every path on Windows.
    if _is_plain_rgb(content):
        # The same pixels in about two thirds of the time, as OpenCV copies what it has decoded.
        decode = imagecodecs.png_decode if content.endswith(_PNG_END) else imagecodecs.jpeg8_decode
        return np.asarray(decode(content))
    channels = cv2.IMREAD_COLOR_RGB if part.colour else cv2.IMREAD_GRAYSCALE
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), channels | cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise UserError("it is cut short or damaged. Copy it again")
    return pixels


def _is_plain_rgb(content: bytes) -> bool:
    """imagecodecs turns no image upright, and fills what is missing of a JPEG with grey."""
    # Damaged EXIF can raise nearly anything, and OpenCV ignores it.
    with suppress(Exception), PIL.Image.open(io.BytesIO(content)) as header:
        if header.mode == "RGB" and header.format == "PNG":
            return content.endswith(_PNG_END) and b"eXIf" not in content
        if header.mode == "RGB" and header.format == "JPEG":
            return content.endswith(_JPEG_END) and header.getexif().get(Base.Orientation, 1) == 1
    return False
