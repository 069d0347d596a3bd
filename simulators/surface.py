"""The height of the specimen across the slide."""

import math

import numpy as np

from smearscan.simulators.settings import START_UM, SlideSettings

WAVES_UM = ((2.0, 4000.0), (0.4, 1500.0))
"""Amplitude and wavelength."""
ROUGH_WAVES_UM = ((4.0, 4000.0), (1.2, 1500.0), (0.5, 700.0))
BUBBLE_RADIUS_UM = 600.0


class FocalSurface:
    """Tilt and waves. A step or a bubble lies within 1 mm of the start, where scans meet it."""

    def __init__(self, specimen: SlideSettings) -> None:
        rng = np.random.default_rng([specimen.seed, 1])
        self._kind = specimen.surface
        self._tilt = _towards(rng, rng.uniform(1, 3) / 1000)
        self._start_um = rng.uniform(-1, 1) * specimen.focus_offset_um
        self._flaw_um = _towards(rng, rng.uniform(650, 950))
        self._flaw_height_um = float(rng.choice([-1, 1]) * rng.uniform(4, 8))
        self._waves = [
            (amplitude_um, _towards(rng, math.tau / length_um), rng.uniform(0, math.tau))
            for amplitude_um, length_um in (ROUGH_WAVES_UM if self._kind == "rough" else WAVES_UM)
        ]

    def height_um(self, x_um: float, y_um: float) -> float:
        """The z at which green light from the surface is in focus, before any drift."""
        if self._kind == "flat":
            return self._start_um
        x, y = x_um - START_UM[0], y_um - START_UM[1]
        waves_um = sum(
            amplitude_um * (math.sin(kx * x + ky * y + phase) - math.sin(phase))
            for amplitude_um, (kx, ky), phase in self._waves
        )
        return self._start_um + self._tilt[0] * x + self._tilt[1] * y + waves_um + self._flaw(x, y)

    def _flaw(self, x: float, y: float) -> float:
        flaw_x, flaw_y = self._flaw_um
        if self._kind == "step" and (x - flaw_x / 2) * flaw_x + (y - flaw_y / 2) * flaw_y > 0:
            return self._flaw_height_um
        if self._kind == "bubble":
            inside = 1 - (math.hypot(x - flaw_x, y - flaw_y) / BUBBLE_RADIUS_UM) ** 2
            return 1.5 * self._flaw_height_um * max(0, inside)
        return 0


def _towards(rng: np.random.Generator, length: float) -> tuple[float, float]:
    angle = rng.uniform(0, math.tau)
    return length * math.cos(angle), length * math.sin(angle)
