"""Recognising a part of the slide by its cells, with no knowledge of where it lies."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.drivers.manual.preview import FAINT, Glimpse, Grey, content_um2

Point = NDArray[np.float64]
BLOB_UM = 2.0
SPACING_UM = 6.5
PATCH_PX = 14
MOST_LANDMARKS = 200


@dataclass(frozen=True)
class Landmarks:
    places_px: Point
    looks: Grey
    """One row a landmark: the picture around it."""

    @classmethod
    def of(cls, glimpse: Glimpse) -> "Landmarks":
        """The darkest point of each cell or group, which any frame of it finds at the same spot."""
        smooth = cv2.GaussianBlur(glimpse.absorbed, (0, 0), BLOB_UM / glimpse.pitch_um)
        side = 2 * round(SPACING_UM / glimpse.pitch_um) + 1
        tops = (smooth == cv2.dilate(smooth, np.ones((side, side)))) & (smooth > FAINT / 4)
        found = np.argwhere(tops[1:-1, 1:-1]) + 1
        rows, columns = found[np.argsort(-smooth[*found.T])[:MOST_LANDMARKS]].T
        places = np.column_stack([columns, rows]).astype(float)
        for axis, (right, down) in enumerate(((1, 0), (0, 1))):
            low, top, high = (smooth[rows + k * down, columns + k * right] for k in (-1, 0, 1))
            places[:, axis] += (high - low) / np.maximum(2 * (2 * top - low - high), 1e-9)
        looks = [cv2.getRectSubPix(glimpse.absorbed, (PATCH_PX,) * 2, at) for at in places.tolist()]
        return cls(places, np.array(looks, np.float32).reshape(len(places), PATCH_PX**2))


@dataclass(frozen=True)
class Likeness:
    mismatch: float
    """From 0 for equal pictures to 1 for unrelated ones."""
    content_um2: float
    """How much specimen either picture shows in the shared part."""


def likeness(old: Grey, new: Grey, shift_px: Point, pitch_um: float) -> Likeness:
    """Of the shared part, where what lies at p in `new` lies at p + `shift_px` in `old`."""
    size = np.array(new.shape[::-1])
    first = np.ceil(np.maximum(-shift_px, 0)).astype(int)
    last = np.floor(np.minimum(size - shift_px, size)).astype(int)
    if (last <= first).any():
        return Likeness(0, 0)
    here = new[first[1] : last[1], first[0] : last[0]]
    centre = (first + last - 1) / 2 + shift_px
    there = cv2.getRectSubPix(old, here.shape[::-1], centre.tolist())
    here, there = (np.asarray(cv2.blur(part, (2, 2)), np.float32) for part in (here, there))
    energy = cv2.norm(here, cv2.NORM_L2SQR) + cv2.norm(there, cv2.NORM_L2SQR)
    return Likeness(
        cv2.norm(here, there, cv2.NORM_L2SQR) / max(energy, 1e-9),
        content_um2(np.maximum(here, there), pitch_um),
    )
