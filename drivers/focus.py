"""Keep a scan in focus."""

from dataclasses import replace

import numpy as np

from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.sharpness import sharpness


class FocusTracker:
    def __init__(self, microscope: Microscope) -> None:
        self._microscope = microscope
        self._z_um = microscope.position()[2]
        self._found = False

    def remember(self, x_um: float, y_um: float, z_um: float) -> None:
        self._z_um = z_um

    def capture(self, x_um: float, y_um: float) -> Frame:
        self._microscope.move_to(x_um, y_um)
        if not self._found:
            self._z_um = self._peak(self._z_um, 5.0, None) or self._z_um
        peak = self._peak(self._z_um, 1.2, None)
        self._found, self._z_um = peak is not None, peak or self._z_um
        self._microscope.move_to(z_um=self._z_um)
        return replace(self._microscope.snap(), focus="sharp" if peak else "empty")

    def refocus(
        self, x_um: float, y_um: float, radius_um: float, defocus_um: float | None = None
    ) -> Frame:
        self._microscope.move_to(x_um, y_um)
        peak = self._peak(self._z_um, 2.0, radius_um)
        self._microscope.move_to(z_um=peak or self._z_um)
        return replace(self._microscope.snap(), focus="sharp" if peak else "blurred")

    def _peak(self, z_um: float, step_um: float, radius_um: float | None) -> float | None:
        scope, scores = self._microscope, {}
        wanted = [-1, 0, 1]
        while wanted and len(scores) < 14:
            index = wanted.pop(0)
            scope.move_to(z_um=scope.limits.nearest_z(z_um + index * step_um))
            pixels = scope.snap().pixels
            if radius_um:
                half, (row, column) = (
                    int(radius_um / scope.pixel_um) + 8,
                    np.array(scope.shape) // 2,
                )
                pixels = pixels[row - half : row + half, column - half : column + half]
            scores[index] = sharpness(pixels, scope.pixel_um)
            best = max(scores, key=scores.__getitem__)
            wanted = wanted or [i for i in (best - 1, best + 1) if i not in scores]
        if wanted or scores[best] < 1.02 * min(scores.values()):
            return None
        low, top, high = (np.log(scores[best + i]) for i in (-1, 0, 1))
        offset = (high - low) / (2 * (2 * top - low - high))
        return scope.limits.nearest_z(float(z_um + (best + offset) * step_um))
