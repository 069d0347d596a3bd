"""One nucleus's mask, and where it lies in its field."""

from dataclasses import dataclass
from functools import cached_property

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

    @cached_property
    def _tight(self) -> tuple[int, int, NDArray[np.uint8]]:
        """The corner in the field and the mask, without empty rows and columns."""
        whole = self.mask.astype(np.uint8)
        x, y, width, height = cv2.boundingRect(whole)
        return self.x0 + x, self.y0 + y, whole[y : y + height, x : x + width]

    def cut(self, pixels: Image, margin_px: int) -> tuple[Image, NDArray[np.uint8]]:
        """The pixels and the mask, with that margin around the nucleus.

        Past the field's edge its last pixel repeats.
        """
        x, y, tight = self._tight
        mask = cv2.copyMakeBorder(tight, *(margin_px,) * 4, cv2.BORDER_CONSTANT)
        left, top = x - margin_px, y - margin_px
        right, bottom = left + mask.shape[1], top + mask.shape[0]
        inside = pixels[max(top, 0) : bottom, max(left, 0) : right]
        beyond = (-top, bottom - pixels.shape[0], -left, right - pixels.shape[1])
        if max(beyond) > 0:
            above, below, before, after = (max(count, 0) for count in beyond)
            inside = cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REPLICATE)
        return inside, np.asarray(mask, np.uint8)


def green(pixels: Image) -> NDArray[np.float32]:
    """The channel in which DNA is measured, and so the one whose focus counts."""
    return (pixels[..., 1] if pixels.ndim == 3 else pixels).astype(np.float32)
