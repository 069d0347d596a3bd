"""One nucleus's mask, and where it lies in its field."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.pipelines.field import Image


@dataclass(frozen=True)
class Patch:
    """`mask` is not empty, and its top left pixel is (`x0`, `y0`) in the field."""

    x0: int
    y0: int
    mask: NDArray[np.bool_]

    @classmethod
    def from_outline(cls, outline_px: NDArray[np.float32]) -> "Patch":
        corners = np.rint(outline_px).astype(np.int32)
        x0, y0, width, height = cv2.boundingRect(corners)
        mask = np.zeros((height, width), np.uint8)
        cv2.fillPoly(mask, [corners], 1, offset=(-x0, -y0))
        return cls(x0, y0, mask.astype(bool))

    def cut(self, pixels: Image, margin_px: int) -> tuple[Image, NDArray[np.uint8]]:
        """The pixels and the mask, with a margin. Past the field's edge its last pixel repeats."""
        height, width = self.mask.shape
        left, top = self.x0 - margin_px, self.y0 - margin_px
        right, bottom = self.x0 + width + margin_px, self.y0 + height + margin_px
        inside = pixels[max(top, 0) : bottom, max(left, 0) : right]
        beyond = (-top, bottom - pixels.shape[0], -left, right - pixels.shape[1])
        above, below, before, after = (max(count, 0) for count in beyond)
        mask = np.zeros((bottom - top, right - left), np.uint8)
        mask[margin_px : margin_px + height, margin_px : margin_px + width] = self.mask
        return cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REPLICATE), mask
