"""A frame reduced to what tracking needs, quickly enough to keep up with the camera."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.drivers.frame import Pixels, green

Grey = NDArray[np.float32]
FINE_UM = 0.36
FAINT = 0.1
"""Lower absorption is ignored, since sensor dust would register as a slide at rest."""
REBLUR_UM = 0.7
LEAST_SLOPE_PER_UM = 0.03
GLASS_BLOCK_UM = 12.0


@dataclass(frozen=True)
class PreviewFrame:
    fine: Pixels
    """Green counts, at half of `pitch_um`."""
    absorbed: Grey
    """(H, W) fraction of the light absorbed, less `FAINT`, at `pitch_um` a pixel."""
    pitch_um: float
    glass: float
    """The brightness of bare glass, in counts."""

    @classmethod
    def of(cls, pixels: Pixels, pixel_um: float, blank: Pixels | None = None) -> "PreviewFrame":
        step = max(1, round(FINE_UM / pixel_um))
        height, width = (side // (4 * step) * 4 * step for side in pixels.shape[:2])
        fine = np.ascontiguousarray(green(pixels)[:height:step, :width:step])
        light, pitch_um = halved(fine).astype(np.float32), 2 * step * pixel_um
        size = light.shape[::-1]
        if blank is not None:
            pattern = cv2.resize(green(blank), size)
            light *= pattern.mean() / np.maximum(pattern, 1)
        block = max(1, round(GLASS_BLOCK_UM / pitch_um))
        brightest = cv2.dilate(cv2.blur(light, (3, 3)), np.ones((block, block)))[::block, ::block]
        glass = cv2.blur(cv2.dilate(brightest, np.ones((3, 3))), (3, 3))
        absorbed = (1 - FAINT) - light / cv2.resize(np.maximum(glass, 1), size)
        return cls(fine, np.maximum(absorbed, 0), pitch_um, float(np.median(glass)))

    @property
    def empty(self) -> bool:
        return content_um2(self.absorbed, self.pitch_um) < 10

    def blur_um(self) -> float:
        """The Gaussian width of the sharpest edges, whatever their number and contrast.

        It uses the re-blur method: a known extra blur flattens a sharp edge more than a soft one.
        """
        fine_um = self.pitch_um / 2
        first = cv2.GaussianBlur(self.fine.astype(np.float32), (3, 3), 0.6)
        second = cv2.GaussianBlur(first, (0, 0), REBLUR_UM / fine_um)
        before, after = _squared_slope(first), _squared_slope(second)
        # Noise has sharp edges too, and would dominate a nearly empty field.
        edges = (after > (LEAST_SLOPE_PER_UM * self.glass * 2 * fine_um) ** 2).astype(np.uint8)
        if not edges.any():
            return math.inf
        steep, flattened = (cv2.norm(slope, cv2.NORM_L2SQR, edges) for slope in (before, after))
        # Across a step, the fourth power of the slope sums to the inverse cube of its width.
        widening = (steep / flattened) ** (1 / 3)
        return REBLUR_UM / math.sqrt(max(widening**2 - 1, 1e-3))


def halved(picture: Pixels) -> Pixels:
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def content_um2(absorbed: Grey, pitch_um: float) -> float:
    return int(np.count_nonzero(absorbed > FAINT / 2)) * pitch_um**2


def _squared_slope(picture: Pixels) -> Grey:
    across, down = (cv2.Sobel(picture, cv2.CV_32F, *way, ksize=1) for way in ((1, 0), (0, 1)))
    return np.asarray(across * across + down * down, np.float32)
