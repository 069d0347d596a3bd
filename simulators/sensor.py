"""From light to counts: glare, uneven illumination, dust, noise and the camera's settings."""

import math
from functools import cache, lru_cache

import cv2
import numpy as np

from smearscan.simulators.blur import ONE
from smearscan.simulators.settings import Optics
from smearscan.simulators.texture import Array, ramp

FULL_WELL_ELECTRONS = 12_000
READ_NOISE_ELECTRONS = 25
BLANK_PER_MS = 0.082
"""The share of the range that bare glass fills at the brightest place."""
GREY_WEIGHTS = (0.1, 0.8, 0.1)
"""A monochrome camera looks through a green filter."""
STRIP_VALUES = 150_000
"""Each strip of a frame takes its noise from a new place in the table."""
BAND_STRIPS = 4
"""Frames are finished in bands that fit the cache. Each call must win Python's lock back."""
NOISE_VALUES = 1 << 20


def expose(light: Array, optics: Optics, rng: np.random.Generator, out: Array) -> None:
    """Fill the frame `out` from `light`, which may have half its width and height.

    The square root of a count of electrons has noise of constant size. So noise is added to the
    root, and squaring gives shot and read noise of the right variance at every brightness.
    """
    if optics.colour and optics.bayer != "none":
        planes = np.empty((*out.shape, 3), out.dtype)
        expose(light, optics.model_copy(update={"bayer": "none"}), rng, planes)
        for (row, column), colour in zip(np.ndindex(2, 2), optics.bayer, strict=True):
            out[row::2, column::2] = planes[row::2, column::2, "RGB".index(colour)]
        return
    read = READ_NOISE_ELECTRONS**2 / FULL_WELL_ELECTRONS
    mean_light = np.asarray(light[::16, ::16].mean(axis=(0, 1)))
    mixing, (height, width) = _mixing(optics, mean_light), light.shape[:2]
    if optics.glare_slope:
        further = optics.glare_slope * optics.glare / (1 - optics.glare)
        light = light + further * np.linspace(-1, 1, width)[:, None] * (mean_light - light)
        light = np.maximum(light, 0)
    flat = flat_field(width, height, optics.vignetting, optics.dust, optics.optics_seed)
    scale = optics.height // height
    noise = _noise(optics.noise / (2 * math.sqrt(FULL_WELL_ELECTRONS)))
    strip_rows = max(4, STRIP_VALUES // (out[0].size * scale))
    rows = BAND_STRIPS * strip_rows
    for top in range(0, height, rows):
        first, last = max(top - scale + 1, 0), min(top + rows + scale - 1, height)
        root: Array = cv2.transform(light[first:last].astype(np.float32), mixing)
        root *= flat[first:last] if optics.colour else flat[first:last, :, 1]
        root += read
        root = cv2.sqrt(root, root)
        target = out[top * scale : (top + rows) * scale]
        if scale > 1:
            root = cv2.resize(root, None, fx=scale, fy=scale)[(top - first) * scale :][
                : len(target)
            ]
        for at in range(0, len(root), strip_rows * scale):
            strip = root[at : at + strip_rows * scale]
            start = rng.integers(NOISE_VALUES - strip.size)
            strip += noise[start : start + strip.size].reshape(strip.shape)
        np.square(root, root)
        _digitise(root, optics.dark_offset - read, optics, target)


def _mixing(optics: Optics, mean_light: Array) -> Array:
    """The affine map from light to shares of the range. Glare spreads the field's mean light."""
    brightness = optics.lamp * optics.exposure * BLANK_PER_MS / ONE
    gains = brightness * np.array(
        [optics.lamp_red * optics.gain_red, optics.gain_green, optics.lamp_blue * optics.gain_blue]
    )
    mixing = np.column_stack(
        [np.diag(gains * (1 - optics.glare)), gains * optics.glare * mean_light]
    )
    if not optics.colour:
        return np.asarray(np.array([GREY_WEIGHTS]) @ mixing)
    return mixing[::-1].copy() if optics.swap_red_blue else mixing


def _digitise(shares: Array, offset: float, optics: Optics, out: Array) -> None:
    if optics.gamma != 1:
        shares, offset = np.maximum(shares + offset, 0) ** (1 / optics.gamma), 0
    white = optics.white_level
    never_negative = (
        optics.dark_offset > 6 * optics.noise * READ_NOISE_ELECTRONS / FULL_WELL_ELECTRONS
    )
    if optics.bit_depth == 8 and never_negative:
        cv2.convertScaleAbs(shares, out, white, offset * white)
    else:
        out[:] = np.clip(shares * white + (offset * white + 0.5), 0, white)


@cache
def _unit_noise() -> Array:
    return np.random.default_rng(1).standard_normal(NOISE_VALUES, dtype=np.float32)


@lru_cache(2)
def _noise(sigma: float) -> Array:
    return _unit_noise() * np.float32(sigma)


@lru_cache(2)
def flat_field(width: int, height: int, vignetting: float, dust: int, seed: int) -> Array:
    """(H, W, 3) response to bare glass: off-centre vignetting, dust shadows, uneven pixels."""
    rng = np.random.default_rng([seed, 5])
    half = math.hypot(width, height) / 2
    x = (np.arange(width, dtype=np.float32) - width * rng.uniform(0.45, 0.55)) / half
    y = (np.arange(height, dtype=np.float32) - height * rng.uniform(0.45, 0.55)) / half
    flat = 1 - vignetting * np.minimum(x**2 + y[:, None] ** 2, 1.1)
    for _ in range(dust):
        column, row = rng.integers(width), rng.integers(height)
        radius = rng.uniform(0.006, 0.035)
        reach = math.ceil(radius * half)
        rows, columns = (slice(max(at - reach, 0), at + reach + 1) for at in (row, column))
        apart = np.hypot(x[columns] - x[column], y[rows, None] - y[row]) / radius
        flat[rows, columns] *= 1 - rng.uniform(0.03, 0.1) * ramp(apart, 1, 0.6)
    flat *= 1 + 0.003 * rng.standard_normal(flat.shape, dtype=np.float32)
    return np.asarray(cv2.merge([flat] * 3))
