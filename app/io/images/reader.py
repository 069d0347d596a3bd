"""Image files split into fields, and decoded."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import PIL.Image

from smearscan.app.io.images import decoding, tiff
from smearscan.app.io.images.decoded import DecodedImage, as_decoded_image, refuse_too_large
from smearscan.app.io.images.discovery import UNSUPPORTED_SUFFIXES
from smearscan.app.io.images.part import Part
from smearscan.configs.errors import UserError

TILED_ABOVE_PIXELS = 40_000_000
TILE_PX = 3072
TILE_OVERLAP_UM = 50.0

PIL.Image.MAX_IMAGE_PIXELS = None  # our own limit applies, with its own message


class UnreadableImage(UserError):
    """One file cannot be analysed. The others still can."""


def list_parts(path: Path) -> list[Part]:
    """The images in a file, from its headers."""
    with naming(path):
        if path.suffix.lower() in UNSUPPORTED_SUFFIXES:
            raise UserError("this format is not read. Export it as OME-TIFF or PNG")
        with path.open("rb") as file:
            is_tiff = file.read(2) in (b"II", b"MM")  # a renamed file keeps its format
        if is_tiff:
            return tiff.list_parts(path)
        with PIL.Image.open(path) as header:
            refuse_too_large(*header.size)
            return [Part(path, PIL.Image.getmodebase(header.mode) != "L", size_px=header.size)]


def split_into_tiles(part: Part, pixel_um: float) -> list[Part]:
    """A whole-slide image as tiles that overlap by more than any cell's width."""
    width, height = part.size_px
    if part.series is None or width * height <= TILED_ABOVE_PIXELS:
        return [part]
    overlap = min(round(TILE_OVERLAP_UM / pixel_um), TILE_PX // 2)
    return [
        replace(part, window_px=(x, y, min(x + TILE_PX, width), min(y + TILE_PX, height)))
        for y in range(0, max(height - overlap, 1), TILE_PX - overlap)
        for x in range(0, max(width - overlap, 1), TILE_PX - overlap)
    ]


def read_part(part: Part) -> DecodedImage:
    with naming(part.path):
        if part.window_px is None:
            refuse_too_large(*part.size_px)
        pixels = (decoding if part.series is None else tiff).read_part(part)
        return as_decoded_image(pixels, part.pixel_um)


def read_image(path: Path) -> DecodedImage:
    """The first image in a file."""
    return read_part(list_parts(path)[0])


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn any failure into one that names the file."""
    try:
        yield
    except UserError as error:
        raise UnreadableImage(f"{path}: {str(error).rstrip('.')}.") from error
    except PIL.UnidentifiedImageError as error:
        raise UnreadableImage(f"{path}: it is no image, or is damaged. Copy it again.") from error
    except Exception as error:  # each codec has exceptions of its own
        cause = getattr(error, "strerror", None) or f"it is cut short or damaged ({error})"
        raise UnreadableImage(f"{path}: {cause}. Copy it again.") from error
