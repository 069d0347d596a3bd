"""A segmented object, before it is measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.pipelines.dna.light import Box, Light, Plane

Mask = NDArray[np.bool_]

RING_UM = 1.5
"""The width of the ring that gives an object's local background."""


@dataclass(frozen=True)
class Candidate:
    """An object within `box`, which leaves `margin_um` around it where the field allows."""

    box: Box
    light: Plane
    mask: Mask
    others: Mask
    """The mask of the other objects in the box."""
    score: float = 2.0
    """The logit of a nucleus's centre lying in it. Segmentation by threshold leaves the default."""
    blur_um: float = 0.0
    """The finder's estimate of the blur's sigma, which sets the width of the measured halo."""

    @cached_property
    def contour(self) -> NDArray[np.int32]:
        """(N, 2) columns and rows in the box."""
        return largest_contour(self.mask)

    @cached_property
    def bounds(self) -> Sequence[int]:
        """The mask's left, top, width and height in the box."""
        return cv2.boundingRect(self.mask.view(np.uint8))

    @property
    def area_px(self) -> int:
        return int(np.count_nonzero(self.mask))

    @property
    def has_neighbours(self) -> bool:
        return bool(np.count_nonzero(self.others))

    @cached_property
    def centre_px(self) -> tuple[float, float]:
        """Column and row in the field."""
        moments = cv2.moments(self.mask.view(np.uint8))
        return (
            self.box[1].start + moments["m10"] / moments["m00"],
            self.box[0].start + moments["m01"] / moments["m00"],
        )

    def outline_px(self) -> Plane:
        """(N, 2) corners in the field."""
        corners = cv2.approxPolyDP(self.contour, 0.6, closed=True)[:, 0]
        if len(corners) < 3:
            corners = cv2.boxPoints(cv2.minAreaRect(self.contour))
        return np.asarray(corners + np.array([self.box[1].start, self.box[0].start]), np.float32)

    def edge_distance_px(self, light: Light) -> int:
        x, y, width, height = self.bounds
        top, left = y + self.box[0].start, x + self.box[1].start
        rows, columns = light.inside
        below, right = rows.stop - top - height, columns.stop - left - width
        return int(min(top - rows.start, left - columns.start, below, right))


def halo_um(blur_um: float) -> float:
    """How far past its outline, in µm, diffraction and defocus spread an object's absorbance."""
    return max(1.1, 0.4 + 2.2 * blur_um, 3 * blur_um - 0.4)


def margin_um(blur_um: float) -> float:
    return halo_um(blur_um) + RING_UM + 0.3


def central(candidates: list[Candidate], light: Light) -> Candidate:
    """The candidate at the middle of the image. Failing one, a patch that is never accepted."""
    y, x = (size / 2 for size in light.shape)

    def distance_px(candidate: Candidate) -> float:
        point = x - candidate.box[1].start, y - candidate.box[0].start
        return -cv2.pointPolygonTest(candidate.contour, point, measureDist=True)

    near = [each for each in candidates if distance_px(each) <= min(x, y) / 2]
    if near:
        return min(near, key=lambda each: (each.score < 0, distance_px(each)))
    box = light.box_around(x, y, x, y, 3 * margin_um(0))
    crop = light.crop(box)
    mask = np.zeros(crop.shape, bool)
    mask[tuple(slice(size // 4, size - size // 4) for size in crop.shape)] = True
    return Candidate(box, crop, mask, np.zeros_like(mask), score=-30)


def largest_contour(mask: Mask) -> NDArray[np.int32]:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return np.asarray(max(contours, key=cv2.contourArea)[:, 0], np.int32)


def distance_from(mask: Mask) -> Plane:
    """In pixels, and 0 on the mask."""
    return np.asarray(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3), np.float32)
