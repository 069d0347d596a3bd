"""The shape and texture of an object, and whether it touches another."""

import math

import cv2
import numpy as np

from smearscan.pipelines.dna.candidate import Candidate
from smearscan.pipelines.kernels import blurred, mean_and_deviation, square


def describe(candidate: Candidate) -> dict[str, float]:
    contour = candidate.contour.astype(np.float32)
    area, hull = cv2.contourArea(contour) + 1, cv2.convexHull(contour)
    short, long = sorted(cv2.minAreaRect(hull)[1])
    return {
        "solidity": area / (cv2.contourArea(hull) + 1),
        "elongation": (long + 1) / (short + 1),
        "ellipse_misfit": _ellipse_misfit(contour),
        "contact": _contact(candidate),
    }


def mottle(candidate: Candidate, pixel_um: float, background_od: float) -> float:
    """The spread of density inside the object over its mean, leaving out the finest grain."""
    sigma_px = 0.2 / pixel_um
    smooth = blurred(candidate.light, sigma_px, round(8 * sigma_px + 1) | 1)
    inner = cv2.erode(candidate.mask.view(np.uint8), square(2 * round(0.6 / pixel_um) + 1))
    mean, spread = mean_and_deviation(np.log(np.maximum(smooth, 0.004)), inner)
    return spread / math.log(10) / max(-mean / math.log(10) - background_od, 0.02)


def _ellipse_misfit(contour: np.ndarray) -> float:
    """The spread of the outline's radius, once the best ellipse is stretched to a unit circle."""
    moments = cv2.moments(contour)
    area = moments["m00"]
    xx, xy, yy = moments["mu20"], moments["mu11"], moments["mu02"]
    determinant = xx * yy - xy**2
    if area < 4 or determinant <= 0:
        return 0.0
    x, y = contour[:, 0] - moments["m10"] / area, contour[:, 1] - moments["m01"] / area
    squared = (yy * x * x - 2 * xy * x * y + xx * y * y) * (area / determinant / 4)
    return mean_and_deviation(np.sqrt(np.abs(squared)))[1]


def _contact(candidate: Candidate) -> float:
    """The share of the outline that touches another object."""
    if not candidate.has_neighbours:
        return 0.0
    columns, rows = candidate.contour.T
    near = cv2.dilate(candidate.others.view(np.uint8), square(3))
    return int(np.count_nonzero(near[rows, columns])) / len(rows)
