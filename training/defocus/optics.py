"""Random microscopes and cameras. They share no code with the simulator, which tests the result."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft, special

from training.sampling import log_uniform

Floats = NDArray[np.float32]
SIDE_PX = 192
PIXEL_UM = 0.16
_FX = fft.rfftfreq(SIDE_PX, PIXEL_UM).astype(np.float32)[None]
_FY = fft.fftfreq(SIDE_PX, PIXEL_UM).astype(np.float32)[:, None]
FREQUENCY = np.hypot(_FX, _FY)
_RADII = np.arange(1024) / 160
"""Cycles a µm at which round transfer functions are worked out."""


def gaussian(sigma_um: float, frequency: NDArray = _RADII) -> NDArray:
    return np.exp(-np.minimum(2 * (np.pi * sigma_um * frequency) ** 2, 30))


def _disc(sigma_um: float, taper: NDArray | float = 1.0) -> NDArray:
    phase = 4 * np.pi * sigma_um * _RADII * taper + 1e-6
    return 2 * special.j1(phase) / phase


class PointSpread:
    """One family of blur. A blur's size is its standard deviation along one axis, in µm."""

    def __init__(self, rng: Generator, sharpest_um: float) -> None:
        self.family = rng.choice(["gaussian", "disc", "wave", "halo"], p=[0.3, 0.3, 0.3, 0.1])
        self.sharpest_um = sharpest_um
        self.airy = self.family == "wave" or rng.random() < 0.2
        self.depth_um = rng.uniform(0, 0.3) * (rng.random() < 0.35)
        stretch, angle = np.exp(rng.normal(0, 0.12) * (rng.random() < 0.3)), rng.uniform(0, np.pi)
        along = (_FX * float(np.cos(angle)) + _FY * float(np.sin(angle))) * float(stretch)
        across = (_FY * float(np.cos(angle)) - _FX * float(np.sin(angle))) / float(stretch)
        self.index = np.minimum(np.sqrt(along**2 + across**2) * 160 + 0.5, 1023).astype(np.intp)

    def transfer(self, defocus_um: float) -> Floats:
        """With depth, the specimen is thick or the colours of a grey image focus apart."""
        planes = (-self.depth_um, 0, self.depth_um) if self.depth_um else (0,)
        curve = np.mean([self._curve(abs(defocus_um + plane)) for plane in planes], axis=0)
        return curve.astype(np.float32)[self.index]

    def _curve(self, sigma_um: float) -> NDArray:
        share = np.minimum(_RADII * self.sharpest_um / 0.44, 1)  # of the diffraction cut-off
        airy = (np.arccos(share) - share * np.sqrt(1 - share**2)) * 2 / np.pi
        focused = airy if self.airy else gaussian(self.sharpest_um)
        if self.family == "gaussian":
            return focused * gaussian(sigma_um)
        if self.family == "halo":
            return focused * (0.7 * gaussian(0.85 * sigma_um) + 0.3 * _disc(1.6 * sigma_um))
        # Stokseth's approximation of the defocused wave-optical transfer function.
        return focused * _disc(sigma_um, 1 - share if self.family == "wave" else 1.0)


def photograph(rng: Generator, light: Floats, contrast: float) -> tuple[NDArray[np.uint8], float]:
    """Sample, add noise and process as cameras do. Returns the pixels and their size in µm."""
    width = round(SIDE_PX * PIXEL_UM / log_uniform(rng, PIXEL_UM, 0.62))
    height = round(width * np.exp(rng.uniform(-0.28, 0.28) * (rng.random() < 0.12)))
    method = cv2.INTER_AREA if rng.random() < 0.7 else cv2.INTER_LINEAR
    image = cv2.resize(np.maximum(light, 0), (width, height), interpolation=method)
    noise = rng.standard_normal(image.shape, np.float32)
    if rng.random() < 0.35:  # demosaicing and resizing make noise coarse
        noise = cv2.GaussianBlur(noise, (0, 0), rng.uniform(0.4, 0.9))
    strength = min(log_uniform(rng, 0.002, 0.06), contrast / 5)
    image = np.maximum(image + strength * noise * np.sqrt(image + rng.uniform(0.02, 0.5)), 0)
    if rng.random() < 0.3:
        image **= rng.uniform(0.42, 0.8)
    if rng.random() < 0.15:
        image += rng.uniform(0.2, 1) * (image - cv2.GaussianBlur(image, (0, 0), 1.0))
    level = rng.uniform(max(90, min(12 / contrast, 230)), 262)
    pixels = np.clip(image * level + rng.uniform(0, 8), 0, 255).astype(np.uint8)
    if rng.random() < 0.35:
        quality = int(rng.uniform(40 if contrast > 0.09 else 70, 96))
        _, encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])
        pixels = cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE)
    return pixels, float(SIDE_PX * PIXEL_UM / np.sqrt(width * height))
