"""Imitated laboratories: real cells under one strong stain and camera each.

It shares no code with the training's augmentation, but only colours and optics change. A real
laboratory also has other patients and spreads its films otherwise.
"""

from dataclasses import replace

import cv2
import numpy as np
import pandas as pd

from smearscan.pipelines.blood.glass import glass_of_field
from smearscan.pipelines.field import Field, Image

DYES = np.array([[0.75, 0.65, 0.1], [0.15, 0.85, 0.5], [0.55, -0.55, 0.65]])
"""The densities in red, green and blue of azure, of eosin, and of what neither explains."""


def restained(field: Field, laboratory: int) -> Field:
    """An 8-bit field as the laboratory of this number would show it."""
    random = np.random.default_rng(laboratory)
    colours, places = _palette(field.pixels)
    light = (colours + 8.0) / (glass_of_field(field.pixels, field.pixel_um) + 8)
    amounts = -np.log(light) @ np.linalg.inv(DYES)
    # A power above 1 leaves cytoplasm pale beside the nucleus.
    powers = np.append(np.exp(random.uniform(-0.35, 0.6, 2)), 1)
    amounts = np.sign(amounts) * np.abs(amounts) ** powers * np.exp(random.uniform(-0.8, 0.3, 3))
    light = np.exp(-amounts @ (DYES + random.uniform(-0.2, 0.2, (3, 3)))).astype(np.float32)
    hsv = cv2.cvtColor(light.clip(0, 1.1), cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + random.uniform(-25, 25)) % 360
    colours = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB) * random.uniform(170, 230, 3)
    pixels = colours[0].take(places, axis=0)
    pixels = cv2.GaussianBlur(pixels, (0, 0), random.uniform(0.05, 0.3) / field.pixel_um)
    quality = cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 95))
    _, encoded = cv2.imencode(".jpg", cv2.convertScaleAbs(pixels), quality)
    pixel_um = field.pixel_um * random.uniform(0.85, 1.15)
    return replace(field, pixels=cv2.imdecode(encoded, cv2.IMREAD_COLOR), pixel_um=pixel_um)


def _palette(pixels: Image) -> tuple[Image, np.ndarray]:
    """The (1, N, 3) distinct colours, which are far fewer, and each pixel's place among them."""
    places, packed = pd.factorize(cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA).view(np.uint32).ravel())
    return packed.view(np.uint8).reshape(1, -1, 4)[..., :3], places.reshape(pixels.shape[:2])
