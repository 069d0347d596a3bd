"""Smooth random patterns that depend on the place alone, so any raster sees the same ones."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BANK_PX = 1024
GRAIN_PX = 2.0


@cache
def _bank() -> Array:
    white = np.random.default_rng(0).standard_normal((BANK_PX, BANK_PX), dtype=np.float32)
    smooth = cv2.GaussianBlur(np.pad(white, 8, mode="wrap"), (17, 17), GRAIN_PX)[8:-8, 8:-8]
    return np.asarray(smooth / smooth.std())


def mottle(x_um: Array, y_um: Array, grain_um: float, phase: Array) -> Array:
    """Unit-variance noise of this grain at 2-D arrays of places. `phase` is two numbers in 0..1."""
    scale = GRAIN_PX / grain_um
    columns = (x_um * scale + float(phase[0]) * BANK_PX).astype(np.float32, copy=False)
    rows = (y_um * scale + float(phase[1]) * BANK_PX).astype(np.float32, copy=False)
    return cv2.remap(_bank(), columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def ramp(values: Array, low: float, high: float) -> Array:
    """0 at `low`, 1 at `high`, and level beyond them."""
    shares: Array = (values - low) * (1 / (high - low))
    return shares.clip(0, 1, out=shares)
