"""Finding specimen to focus on, as opposed to bare glass or dust on the sensor."""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from smearscan.drivers.focus.spectra import SIDE, Floats, binning
from smearscan.drivers.frame import Frame, Pixels

MOST_SPOTS = 24
LEAST_CONTRAST = 0.008
"""Local contrast, as a share of the brightness, below which nothing is worth focusing on."""
SAMPLES_A_PATCH = 8
REMEMBERED_FIELDS = 7
CELL_CONTRAST = 0.15
"""A stained cell near focus darkens its surroundings this much, and a speck of dust less."""


@dataclass(frozen=True)
class Content:
    """The dark objects in one frame."""

    spots_px: Floats
    """(N, 2) centres of the strongest objects."""
    amount: float
    """The summed contrast of all objects."""
    contrast: float
    """Of the strongest object."""
    cells: int


class ContentFinder:
    """Subtracts sensor dust, estimated as the median of recent fields."""

    def __init__(self, shape: tuple[int, int], pixel_um: float) -> None:
        self._step_px = SIDE * binning(shape, pixel_um) // SAMPLES_A_PATCH
        self._recent: deque[Floats] = deque(maxlen=REMEMBERED_FIELDS)
        self._last_xy_um = (math.inf, math.inf)
        self._fields_seen = 0
        self._dust: Floats | None = None

    def overview(self, pixels: Pixels) -> Floats:
        """An (h, w) map of local contrast at the scale of a cell, relative to the brightness."""
        height, width = (max(1, side // self._step_px) for side in pixels.shape[:2])
        sparse = cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
        green = cv2.extractChannel(sparse, 1) if sparse.ndim == 3 else sparse
        small = cv2.pyrDown(green.astype(np.float32))
        # Odd reflection carries the slope of the vignetting on past the edge.
        padded = np.pad(small, 8, "reflect", reflect_type="odd")
        background = cv2.blur(cv2.blur(padded, (9, 9)), (9, 9))[8:-8, 8:-8]
        return np.asarray((small - background) / max(cv2.mean(small)[0], 1.0))

    def find(
        self, overview: Floats, elsewhere: Floats | None = None, least_contrast: float = 0.0
    ) -> Content:
        """The objects in an `overview`.

        `elsewhere` is this field's overview far from focus, and serves until the dust is known.
        """
        dust = elsewhere if self._dust is None else self._dust
        moving = overview if dust is None else overview - np.minimum(dust, 0)
        # Stained objects are darker than their surroundings.
        darkness = cv2.GaussianBlur(np.maximum(-moving, 0), (0, 0), 1.2)
        grain = 1.5 * float(np.median(np.abs(np.diff(overview[::8], n=2, axis=1))))
        darkest = float(darkness.max())
        floor = max(LEAST_CONTRAST, least_contrast, min(grain, 3 * LEAST_CONTRAST), 0.08 * darkest)
        apart = np.ones((SAMPLES_A_PATCH + 3,) * 2, np.uint8)
        peaks = (darkness >= cv2.dilate(darkness, apart)) & (darkness > floor)
        rows, columns = np.nonzero(peaks)
        inner = np.minimum.reduce(
            [rows, columns, len(peaks) - 1 - rows, len(peaks.T) - 1 - columns]
        )
        # An object cut by the edge is a poor guide, and is used only for want of others.
        rank = darkness[rows, columns] * np.where(inner >= SAMPLES_A_PATCH // 2 - 1, 1, 0.1)
        chosen = np.argsort(-rank)[:MOST_SPOTS]
        spots_px = (np.stack([columns, rows], axis=1)[chosen] + 0.25) * self._step_px
        contrasts = darkness[peaks]
        cells = int((contrasts > CELL_CONTRAST).sum())
        return Content(spots_px, float(contrasts.sum()), darkest, cells)

    def update_dust(self, frame: Frame, overview: Floats) -> None:
        """Add a field to the dust estimate, unless it lies within 30 µm of the last."""
        if math.dist(self._last_xy_um, (frame.x_um, frame.y_um)) <= 30:
            return
        self._recent.append(overview)
        self._last_xy_um, self._fields_seen = (frame.x_um, frame.y_um), self._fields_seen + 1
        if self._fields_seen > 1 and (
            self._fields_seen < REMEMBERED_FIELDS or self._fields_seen % 16 == 7
        ):
            self._dust = np.sort(self._recent, axis=0)[len(self._recent) // 2]
