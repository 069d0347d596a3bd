"""What a segmentation hands on to be measured."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.pipelines.dna.light import Box, Plane

Mask = NDArray[np.bool_]

MARGIN_UM = 4.5
"""Room around an object for its halo and its local background."""


@dataclass(frozen=True)
class Candidate:
    """An object within `box`, which leaves `MARGIN_UM` around it where the field allows."""

    box: Box
    light: Plane
    mask: Mask
    others: Mask
    """Where other objects lie."""
    features: dict[str, float]

    @cached_property
    def contour(self) -> NDArray[np.int32]:
        """(N, 2) columns and rows in the box."""
        return largest_contour(self.mask)

    @cached_property
    def centre_px(self) -> tuple[float, float]:
        """Column and row in the field."""
        moments = cv2.moments(self.mask.view(np.uint8), binaryImage=True)
        return (
            self.box[1].start + moments["m10"] / moments["m00"],
            self.box[0].start + moments["m01"] / moments["m00"],
        )


def largest_contour(mask: Mask) -> NDArray[np.int32]:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return np.asarray(max(contours, key=cv2.contourArea)[:, 0], np.int32)


def distance_from(mask: Mask) -> Plane:
    """In pixels, and 0 on the mask."""
    return np.asarray(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3), np.float32)
