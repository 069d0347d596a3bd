"""Keypoints and overlap comparison, to recognise a part of the slide from its cells."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.drivers.manual.preview import FAINT, Grey, PreviewFrame, content_um2

Point = NDArray[np.float64]
BLOB_UM = 2.0
SPACING_UM = 6.5
PATCH_PX = 14
MOST_KEYPOINTS = 200


@dataclass(frozen=True)
class Keypoints:
    places_px: Point
    descriptors: Grey
    """(N, PATCH_PX²): the patch around each of the (N, 2) places."""

    @classmethod
    def of(cls, preview: PreviewFrame) -> "Keypoints":
        """The sub-pixel maxima of smoothed absorption: one for each cell or group of cells."""
        smooth = cv2.GaussianBlur(preview.absorbed, (0, 0), BLOB_UM / preview.pitch_um)
        side = 2 * round(SPACING_UM / preview.pitch_um) + 1
        tops = (smooth == cv2.dilate(smooth, np.ones((side, side)))) & (smooth > FAINT / 4)
        found = np.argwhere(tops[1:-1, 1:-1]) + 1
        rows, columns = found[np.argsort(-smooth[*found.T])[:MOST_KEYPOINTS]].T
        places = np.column_stack([columns, rows]).astype(float)
        for axis, (right, down) in enumerate(((1, 0), (0, 1))):
            low, top, high = (smooth[rows + k * down, columns + k * right] for k in (-1, 0, 1))
            places[:, axis] += (high - low) / np.maximum(2 * (2 * top - low - high), 1e-9)
        descriptors = [
            cv2.getRectSubPix(preview.absorbed, (PATCH_PX,) * 2, at) for at in places.tolist()
        ]
        return cls(places, np.array(descriptors, np.float32).reshape(len(places), PATCH_PX**2))


@dataclass(frozen=True)
class OverlapMatch:
    mismatch: float
    """The normalised squared difference: 0 for equal images, 1 for unrelated ones."""
    content_um2: float
    """How much specimen either picture shows in the shared part."""


def compare_overlap(old: Grey, new: Grey, shift_px: Point, pitch_um: float) -> OverlapMatch:
    """Compare two (H, W) maps where they overlap: p in `new` is p + `shift_px` in `old`."""
    size = np.array(new.shape[::-1])
    first = np.ceil(np.maximum(-shift_px, 0)).astype(int)
    last = np.floor(np.minimum(size - shift_px, size)).astype(int)
    if (last <= first).any():
        return OverlapMatch(0, 0)
    here = new[first[1] : last[1], first[0] : last[0]]
    centre = (first + last - 1) / 2 + shift_px
    there = cv2.getRectSubPix(old, here.shape[::-1], centre.tolist())
    here, there = (np.asarray(cv2.blur(part, (2, 2)), np.float32) for part in (here, there))
    energy = cv2.norm(here, cv2.NORM_L2SQR) + cv2.norm(there, cv2.NORM_L2SQR)
    return OverlapMatch(
        cv2.norm(here, there, cv2.NORM_L2SQR) / max(energy, 1e-9),
        content_um2(np.maximum(here, there), pitch_um),
    )
