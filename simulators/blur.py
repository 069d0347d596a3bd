"""The objective's blur. It acts on light, never on density."""

import math

import cv2
import numpy as np

from smearscan.simulators.raster import WAVELENGTHS_UM, Raster, binning
from smearscan.simulators.settings import Optics
from smearscan.simulators.texture import Array

OIL_INDEX = 1.515
ONE = 255 * 64
"""Full transmission, in the int16 that light is held in."""
MIN_SIGMA = 0.6
"""In raster steps. A narrower Gaussian would not sum to one on the grid."""


def spreads(optics: Optics, defocus_um: float) -> list[tuple[float, float]]:
    """For red, green and blue: a Gaussian's sigma and a disc's radius, in raster steps.

    The Gaussian is the closest to the Airy core, widened by the pixel. Defocus spreads light over
    the section of the objective's cone; unless `blur` is `disc`, a Gaussian of the same variance
    stands in for that.
    """
    pitch_um = Raster.of(optics).pitch_um
    sine = min(optics.aperture / (OIL_INDEX if optics.oil else 1), 0.95)
    found = []
    shifts_um = (optics.red_focus_um, 0, optics.blue_focus_um)
    for wavelength_um, shift_um in zip(WAVELENGTHS_UM, shifts_um, strict=True):
        core = 0.21 * wavelength_um / optics.aperture / pitch_um
        # Interpolating a binned raster up to the sensor already blurs as much as a pixel does.
        core = max(math.hypot(core, 12**-0.5 if binning(optics) == 1 else 0), MIN_SIGMA)
        radius = abs(defocus_um - shift_um) * math.tan(math.asin(sine)) / pitch_um
        disc = optics.blur == "disc" and 1.5 < radius < 150
        found.append((core, radius) if disc else (math.hypot(core, radius / 2), 0.0))
    return found


def gaussian_weights(outputs: Array, inputs: int, sigmas: Array) -> Array:
    """(3, outputs, inputs) weights that blur a line and sample it at the places `outputs`."""
    apart = outputs.astype(np.float32)[:, None] - np.arange(inputs, dtype=np.float32)
    sigmas = sigmas.astype(np.float32)[:, None, None]
    # The floor keeps products clear of denormal numbers, which are very slow.
    exponent = np.maximum(apart * apart * (-0.5 / sigmas**2), -20)
    return np.asarray(np.exp(exponent) * (1 / (sigmas * math.sqrt(math.tau))))


def through_disc(plane: Array, radius: float) -> Array:
    if not radius:
        return plane
    steps = np.arange(-math.ceil(radius), math.ceil(radius) + 1, dtype=np.float32)
    disc = np.clip(radius + 0.5 - np.hypot(steps, steps[:, None]), 0, 1)
    return cv2.filter2D(plane, -1, disc / disc.sum(), borderType=cv2.BORDER_REPLICATE)


def blur_plane(plane: Array, sigma: float, shift: Array) -> Array:
    """uint8 transmission to int16 light, sampled `shift` (columns, rows) further on."""
    if sigma < 2.6:
        return _shifted_gaussian(plane, sigma, shift)
    height, width = plane.shape
    step = min(2 ** int(math.log2(sigma / 1.3)), 16)
    whole = cv2.copyMakeBorder(plane, 0, -height % step, 0, -width % step, cv2.BORDER_REFLECT)
    small = cv2.resize(whole, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    # Averaging and interpolating add a variance of a quarter of a coarse step squared.
    light = _shifted_gaussian(small, math.sqrt(min(sigma / step, 30) ** 2 - 0.25), shift / step)
    return cv2.resize(light, None, fx=step, fy=step)[:height, :width]


def _shifted_gaussian(plane: Array, sigma: float, shift: Array) -> Array:
    """OpenCV is four times slower with a lopsided column filter, so rows are mixed instead."""
    share = abs(float(shift[1]))
    down = _kernel(math.sqrt(sigma**2 - share * (1 - share)), 0)
    light = cv2.sepFilter2D(plane, cv2.CV_16S, _kernel(sigma, float(shift[0])) * (ONE / 255), down)
    if len(light) > 1:
        rows = light if shift[1] > 0 else light[1:]
        upper, lower = (1 - share, share) if shift[1] > 0 else (share, 1 - share)
        rows[: len(light) - 1] = cv2.addWeighted(light[:-1], upper, light[1:], lower, 0)
    return light


def _kernel(sigma: float, centre: float) -> Array:
    reach = math.ceil(3 * sigma)
    weights = np.exp(-0.5 * ((np.arange(-reach, reach + 1) - centre) / sigma) ** 2)
    return np.asarray(weights / weights.sum(), np.float32)
