"""TIFF files: pages, planes, channels, and tiles of whole-slide images."""

from dataclasses import replace
from itertools import pairwise, product
from math import prod
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
from tifffile import PHOTOMETRIC, TiffFile, TiffPageSeries

from smearscan.app.io.images.decoded import refuse_too_large
from smearscan.app.io.images.part import Part
from smearscan.app.io.images.tiff_scale import stated_pixel_um
from smearscan.configs.errors import UserError
from smearscan.pipelines.field import Image

MOST_SLIDE_PIXELS = 200_000_000_000
SIDE_PICTURES = ("thumbnail", "label", "macro", "overview", "map")
SAME_PLACE_CORRELATION = 0.7


def list_parts(path: Path) -> list[Part]:
    with _open(path) as tiff:
        _refuse_truncated(tiff)
        pixel_um = stated_pixel_um(tiff)
        parts = [
            Part(
                path,
                colour=_has_colour_axis(series),
                pixel_um=pixel_um,
                series=index,
                planes=planes,
                size_px=(series.sizes["width"], series.sizes["height"]),
            )
            for index, series in enumerate(tiff.series)
            if index == 0 or not _is_side_picture(series)
            for planes in _places(series)
        ]
    if len(parts) == 1:
        return parts
    return [replace(part, page=page) for page, part in enumerate(parts, 1)]


def read_part(part: Part) -> Image:
    with _open(part.path) as tiff:
        series = tiff.series[part.series or 0]
        views = (_read_plane(series, plane, part.window_px) for plane in part.planes)
        pixels = max(views, key=_detail) if len(part.planes) > 1 else next(views)
        return _in_rgb_order(pixels, tiff) if _channel_axis(series) == "C" else pixels


def _in_rgb_order(pixels: Image, tiff: TiffFile) -> Image:
    """A grey camera behind colour filters stores its channels in the order of the filters."""
    channels = ElementTree.fromstring(tiff.ome_metadata or "<OME/>").findall(".//{*}Channel")
    names = [channel.get("Name", "").lower() for channel in channels[:3]]
    for colours in (("red", "green", "blue"), ("r", "g", "b")):
        if set(names) == set(colours):
            return pixels[..., [names.index(colour) for colour in colours]]
    return pixels


def _open(path: Path) -> TiffFile:
    # Each file of a multi-file set is listed by itself, so following links would count it twice.
    return TiffFile(path, _multifile=False, is_mmstack=False)


def _refuse_truncated(tiff: TiffFile) -> None:
    """tifffile only logs a chain of pages that breaks off, and would give the rest as whole."""
    tiff.pages[-1]
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
        raise UserError("it is cut short or damaged. Copy it again")


def _is_side_picture(series: TiffPageSeries) -> bool:
    return series.name.lower() in SIDE_PICTURES or series.keyframe.is_reduced


def _channel_axis(series: TiffPageSeries) -> str:
    if "S" in series.axes:
        return "S"
    channels = series.sizes.get("channel", 1)
    if channels not in (1, 3):
        raise UserError(f"it has {channels} channels. Save it as RGB or grey")
    return "C" if channels == 3 else ""


def _has_colour_axis(series: TiffPageSeries) -> bool:
    return bool(_channel_axis(series)) or series.keyframe.photometric == PHOTOMETRIC.PALETTE


def _places(series: TiffPageSeries) -> list[tuple[tuple[int, ...], ...]]:
    """The planes of a series, grouped by the place that they show."""
    width, height = series.sizes["width"], series.sizes["height"]
    if width * height > MOST_SLIDE_PIXELS:
        raise UserError(f"it has {width}×{height} pixels, and the limit is {MOST_SLIDE_PIXELS:,}")
    refuse_too_large(prod(series.keyframe.chunks[:2]), 1)
    image_axes = "YX" + _channel_axis(series)
    outer = {a: n for a, n in zip(series.axes, series.shape, strict=True) if a not in image_axes}
    # ImageJ calls any pile of images a Z stack, so the pictures decide whether they are one.
    repeats = {axis for axis in outer.keys() & {"Z", "T"} if _shows_one_place(series, outer, axis)}
    groups: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
    for plane in product(*map(range, outer.values())):
        place = tuple(at for axis, at in zip(outer, plane, strict=True) if axis not in repeats)
        groups.setdefault(place, []).append(plane)
    return [tuple(group) for group in groups.values()]


def _shows_one_place(series: TiffPageSeries, outer: dict[str, int], axis: str) -> bool:
    x, y = series.sizes["width"] // 2, series.sizes["height"] // 2
    centre = (max(x - 1024, 0), max(y - 1024, 0), x + 1024, y + 1024)
    thumbnails, middle = [], outer[axis] // 2
    # Several pairs decide: one field that was photographed twice must not hide all the others.
    for at in range(max(middle - 2, 0), min(middle + 2, outer[axis])):
        view = _read_plane(series, tuple(at if name == axis else 0 for name in outer), centre)
        small = cv2.resize(_grey(view), (96, 96), interpolation=cv2.INTER_AREA)
        # Uneven light is common to all fields of a microscope, so it is taken out.
        thumbnails.append(small - cv2.GaussianBlur(small, (0, 0), 6))
    matches = [cv2.matchTemplate(*pair, cv2.TM_CCOEFF_NORMED) for pair in pairwise(thumbnails)]
    return bool(np.median(matches) > SAME_PLACE_CORRELATION)


def _read_plane(
    series: TiffPageSeries, plane: tuple[int, ...], window: tuple[int, int, int, int] | None
) -> Image:
    channel = _channel_axis(series)
    if window is None and not plane:
        pixels = series.asarray(maxworkers=1)
    else:
        import zarr

        left, top, right, bottom = window or (None,) * 4
        inner = {"Y": slice(top, bottom), "X": slice(left, right), channel: slice(None)}
        outer = iter(plane)
        index = tuple(inner[axis] if axis in inner else next(outer) for axis in series.axes)
        pixels = np.asarray(zarr.open_array(series.aszarr(level=0), mode="r")[index])
    if channel and series.axes.index(channel) < series.axes.index("Y"):
        pixels = np.moveaxis(pixels, 0, -1)
    pixels = _as_seen(pixels, series.keyframe)
    return pixels if window else _upright(pixels, series.keyframe.tags.valueof("Orientation", 1))


def _as_seen(pixels: Image, page: Any) -> Image:
    if page.photometric == PHOTOMETRIC.PALETTE:
        shift = 8 if page.colormap.max() > 255 else 0
        return np.asarray(page.colormap.T >> shift, np.uint8)[pixels]
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        return np.asarray((1 << page.bitspersample) - 1 - pixels, pixels.dtype)
    decoded_as_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression in (6, 7, 33003)
    if page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.MINISBLACK) or decoded_as_rgb:
        return pixels
    raise UserError(f"its colours are {PHOTOMETRIC(page.photometric).name}. Save it as RGB")


def _upright(pixels: Image, orientation: int) -> Image:
    turned = pixels.swapaxes(0, 1) if orientation >= 5 else pixels
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return turned[::down, ::across]


def _grey(pixels: Image) -> Image:
    return (pixels[..., min(1, pixels.shape[2] - 1)] if pixels.ndim == 3 else pixels).astype("f4")


def _detail(pixels: Image) -> float:
    return float(cv2.Laplacian(cv2.GaussianBlur(_grey(pixels), (0, 0), 1.5), cv2.CV_32F).var())
