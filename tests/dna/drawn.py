"""Plain ellipses of known DNA. They share nothing with the simulator or the training scenes."""

from dataclasses import dataclass

import cv2
import numpy as np

from smearscan.pipelines.field import Field

IOD_2C = 16.0
DRAWN_UM = 0.125


@dataclass(frozen=True)
class Nucleus:
    x_um: float
    y_um: float
    c: float = 2
    area_um2: float | None = None
    aspect: float = 1.2
    turn: float = 0.4
    blur_um: float = 0.25

    @property
    def iod(self):
        return IOD_2C * self.c / 2

    def density(self, x_um, y_um, rng):
        radius = ((self.area_um2 or 55 * (self.c / 2) ** 0.55) / np.pi) ** 0.5
        turned = (x_um + 1j * y_um) * np.exp(1j * self.turn) / radius
        inside = turned.real**2 / self.aspect + turned.imag**2 * self.aspect < 1
        grain = cv2.GaussianBlur(rng.standard_normal(inside.shape, np.float32), (0, 0), 2.5)
        amount = inside * np.exp(0.15 * grain / grain.std())
        return amount * (self.iod / amount.sum() / DRAWN_UM**2)


def lymphocyte(x_um, y_um):
    return Nucleus(x_um, y_um, area_um2=23, aspect=1.05)


def transmission(nuclei, size_um, rng):
    pad = round(30 / DRAWN_UM)
    light = np.ones([round(size_um / DRAWN_UM) + 2 * pad] * 2, np.float32)
    for one in nuclei:
        half = round((11 + 3 * one.blur_um) / DRAWN_UM)
        axis = np.arange(-half, half, dtype=np.float32) * DRAWN_UM
        passed = (10 ** -one.density(axis, axis[:, None], rng)).astype(np.float32)
        left, top = (round(at / DRAWN_UM) + pad - half for at in (one.x_um, one.y_um))
        part = light[top : top + 2 * half, left : left + 2 * half]
        part *= cv2.GaussianBlur(passed, (0, 0), one.blur_um / DRAWN_UM)
    return light[pad:-pad, pad:-pad]


def draw(nuclei, size_um=60, pixel_um=0.25, glare=0.0, blank=0.8, slope=0.0, white=255, seed=0):
    """A grey field. `slope` is the share by which the light falls from left to right."""
    rng, side = np.random.default_rng(seed), round(size_um / pixel_um)
    light = cv2.resize(transmission(nuclei, size_um, rng), (side, side), None, 0, 0, cv2.INTER_AREA)
    light = (light * (1 - glare) + glare) * blank * np.linspace(1, 1 - slope, side)
    counts = np.rint((light + rng.normal(0, 0.005, light.shape)) * white).clip(0, white)
    return Field(counts.astype(np.uint8 if white == 255 else np.uint16), size_um / side, white)
