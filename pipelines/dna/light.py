"""A field as linear light in the channel that Feulgen stain absorbs."""

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.pipelines.field import Field, Image

Plane = NDArray[np.float32]
Box = tuple[slice, slice]
"""Rows and columns of the field."""

_BLACK = 0.02
"""Darker than this share of the blank, a whole row or column is a border and not a specimen."""


def green(pixels: Image) -> Image:
    return cv2.extractChannel(pixels, 1) if pixels.ndim == 3 else pixels


def resample(
    plane: Image, box: Box, shape: tuple[int, ...], method: int = cv2.INTER_LINEAR
) -> Plane:
    """The part `box` of what `plane` would be, were it stretched to `shape`."""
    rows, columns = box
    scale_y, scale_x = plane.shape[0] / shape[0], plane.shape[1] / shape[1]
    to_plane = np.array(
        [
            [scale_x, 0, (columns.start + 0.5) * scale_x - 0.5],
            [0, scale_y, (rows.start + 0.5) * scale_y - 0.5],
        ]
    )
    size = (columns.stop - columns.start, rows.stop - rows.start)
    flags = method | cv2.WARP_INVERSE_MAP
    part = cv2.warpAffine(plane, to_plane, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(part, np.float32)


def shrink(plane: Image, size: tuple[int, int]) -> Plane:
    """Average down to `size` (width, height)."""
    # OpenCV averages by exactly two many times faster than by any other factor.
    while plane.shape[1] >= 2 * size[0] and plane.shape[0] >= 2 * size[1]:
        if plane.shape[0] % 2 or plane.shape[1] % 2:
            break
        plane = cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(plane, size, interpolation=cv2.INTER_AREA), np.float32)


class Light:
    """Transmission after dark and flat-field correction: about 1 where the slide is bare."""

    def __init__(self, field: Field, reduced_um: float) -> None:
        self.field, self.reduced_um = field, reduced_um
        self.counts = green(field.pixels)
        self.shape = self.counts.shape
        height, width = (max(1, round(n * field.pixel_um / reduced_um)) for n in self.shape)
        reduced = shrink(self.counts, (width, height))
        self._flat: tuple[Plane, Plane] | None = None
        if field.illumination:
            dark, blank = green(field.illumination.dark), green(field.illumination.blank)
            self._flat = dark, blank
            dark, blank = shrink(dark, (width, height)), shrink(blank, (width, height))
            reduced = (reduced - dark) / np.maximum(blank - dark, 1)
        self.blank = max(float(np.percentile(reduced[::3, ::3], 95)), 1e-3)
        self.reduced: Plane = reduced / np.float32(self.blank)
        """The whole field at `reduced_um` a pixel, with black borders painted over."""
        self.inside = self._inside_borders()
        self._paint_over_borders()

    def crop(self, box: Box) -> Plane:
        counts = self.counts[box].astype(np.float32)
        if self._flat:
            dark, blank = (resample(plane, box, self.shape) for plane in self._flat)
            counts = (counts - dark) / np.maximum(blank - dark, 1)
        return counts / np.float32(self.blank)

    def box_around(self, x0: float, y0: float, x1: float, y1: float, margin_um: float) -> Box:
        margin = margin_um / self.field.pixel_um
        rows, columns = self.inside
        return _span(y0 - margin, y1 + margin, rows), _span(x0 - margin, x1 + margin, columns)

    def _inside_borders(self) -> Box:
        black = _BLACK * float(self.counts[::16, ::16].max())
        return _lit(self.counts[:, ::16].max(1) > black), _lit(self.counts[::16].max(0) > black)

    def _paint_over_borders(self) -> None:
        pads = [
            (int(np.ceil(lit.start * small / full)), int(np.ceil((full - lit.stop) * small / full)))
            for lit, small, full in zip(self.inside, self.reduced.shape, self.shape, strict=True)
        ]
        (top, bottom), (left, right) = pads
        kept = self.reduced[top : -bottom or None, left : -right or None]
        if kept.size:
            self.reduced = np.pad(kept, pads, mode="edge")


def _lit(lines: NDArray[np.bool_]) -> slice:
    return slice(int(lines.argmax()), len(lines) - int(lines[::-1].argmax()))


def _span(start: float, stop: float, limits: slice) -> slice:
    first = min(max(int(start), limits.start), limits.stop - 1)
    return slice(first, max(min(int(stop) + 1, limits.stop), first + 1))
