"""Power spectra of small patches, and how much more one is blurred than another.

Defocus multiplies a spectrum by about exp(−4π²·s²·f²), whatever the patch shows. So the ratio of
two spectra of one patch gives their difference in s², the variance of the point spread, which is
called blur here.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.fft import rfft2

from smearscan.drivers.frame import Pixels

Floats = NDArray[np.floating[Any]]
SAMPLE_UM = 0.3
SIDE = 48
"""Of a patch, in samples."""
RING_EDGES = (0.5, 1.5, 2.5, 3.5, 4.5, 6, 8, 10, 12.5, 15, 18, 21, 40)
"""In cycles a patch. The last ring holds little but noise."""


@dataclass(frozen=True)
class Spectra:
    """Arrays of (..., ring). Power is net of noise, and in units of the frame's brightness."""

    power: Floats
    noise: Floats
    rate: Floats
    """The log power lost for each µm² of blur. It is 4π²f² but for the window's leakage."""

    def __getitem__(self, index: Any) -> "Spectra":
        return Spectra(self.power[index], self.noise[index], self.rate[index])

    @property
    def detail(self) -> Floats:
        """Gradient energy, a focus measure that is monotonic far from focus too."""
        _, frequency2, _, modes = _rings()
        clear = np.where(self.power > self.noise, self.power, 0)
        return np.asarray(clear @ (frequency2 * modes) + 1e-12)

    @property
    def softness_um2(self) -> Floats:
        """The blur that would give an ideal edge this spectrum. It needs no reference."""
        _, frequency2, _, modes = _rings()
        clear = self.power > 3 * self.noise  # One ring of noise would make a smudge look crisp.
        clear[..., 0] = True
        energy = np.where(clear, self.power, 0) * frequency2 * modes
        return np.asarray(0.5 * energy.sum(-1) / (energy * self.rate).sum(-1))


def joined(parts: list[Spectra], join: Callable[[list[Floats]], Floats] = np.stack) -> Spectra:
    """Stack or concatenate spectra along their first axis."""
    return Spectra(
        *(join([getattr(p, name) for p in parts]) for name in ("power", "noise", "rate"))
    )


def binning(shape: tuple[int, ...], pixel_um: float, reach_um: float = 0.0) -> int:
    """Pixels to a sample. A patch must hold its object's edge, or blur is misjudged."""
    sample_um = max(SAMPLE_UM, 2 * reach_um / SIDE)
    return max(1, min(math.ceil(sample_um / pixel_um - 0.15), min(shape[:2]) // SIDE))


def spectra_at(
    pixels: Pixels, centres_px: Floats, pixel_um: float, reach_um: float | None = None
) -> Spectra:
    """(channel, patch, ring) spectra around (N, 2) centres, windowed to `reach_um`."""
    factor = binning(pixels.shape, pixel_um, reach_um or 0)
    sample_um = factor * pixel_um
    patches = _patches(pixels, centres_px, factor)
    curvature = -cv2.Laplacian(patches.reshape(-1, SIDE), cv2.CV_32F).reshape(patches.shape)
    window = _window(round(min(1.0, 2 * (reach_um or np.inf) / (SIDE * sample_um)), 1))
    step = max(1, len(pixels) // 32)
    scaled = window / np.float32(SIDE * max(float(pixels[::step, ::step].mean()), 1.0))
    plain, curved = (
        rfft2((part - (np.tensordot(part, window, 2) / window.sum())[..., None, None]) * scaled)
        for part in (patches, curvature)
    )
    average, frequency2, laplacian, _ = _rings()
    total, cross = (
        (plain.real * other.real + plain.imag * other.imag).reshape(*patches.shape[:2], -1)
        @ average
        for other in (plain, curved)
    )
    noise = np.broadcast_to(total[..., -1:] + 1e-12, total[..., :-1].shape)
    power = np.maximum(total[..., :-1] - noise, 0.01 * noise)
    leakage = np.clip((cross[..., :-1] / laplacian - noise) / power, 0.02, 2)
    return Spectra(power, noise, leakage * frequency2 / sample_um**2)


def _patches(pixels: Pixels, centres_px: Floats, factor: int) -> NDArray[np.float32]:
    side_px = SIDE * factor
    last = np.maximum(np.array(pixels.shape[1::-1]) - side_px, 0)
    corners = np.clip(np.rint(centres_px - side_px / 2), 0, last).astype(int)
    crops = [pixels[y : y + side_px, x : x + side_px] for x, y in corners]
    small = [cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for crop in crops]
    by_channel = np.moveaxis(np.reshape(small, (len(small), SIDE, SIDE, -1)), -1, 0)
    return by_channel.astype(np.float32, order="C")


def added_blur(first: Spectra, second: Spectra, same_contrast: bool) -> tuple[Floats, Floats]:
    """The blur of `second` less that of `first` in µm², and its standard error, for each patch.

    It is the weighted slope of the log power ratio over frequency rings. Weighting by energy
    leaves out the rings where real optics are far from Gaussian.
    """
    modes = _rings()[3]
    rates = (first.rate + second.rate) / 2
    loss = np.log(first.power / second.power)
    noise_to_signal = first.noise / first.power + second.noise / second.power
    shared = 2 / (1 / first.power + 1 / second.power)
    weights = modes * shared * rates / (1 + (2 * noise_to_signal) ** 4)
    if not same_contrast:  # Coarse rings differ in shape between colours and between objects.
        weights = weights * rates
    weights = weights / weights.sum(-1, keepdims=True)
    if not same_contrast:
        rates = rates - (weights * rates).sum(-1, keepdims=True)
        weights = weights * rates
    gain = (weights * rates).sum(-1) + 1e-6
    variance = (weights**2 * (8 * noise_to_signal / modes + 0.02**2)).sum(-1)
    return (weights * loss).sum(-1) / gain, np.sqrt(variance + 1e-8) / gain


@cache
def _window(share: float) -> NDArray[np.float32]:
    axis = (np.arange(SIDE) - (SIDE - 1) / 2) / (share * SIDE / 2)
    radius = np.minimum(np.hypot(*np.meshgrid(axis, axis)), 1)
    return np.asarray(np.cos(np.pi / 2 * radius**1.5) ** 2, np.float32)


@cache
def _rings() -> tuple[Floats, Floats, Floats, Floats]:
    """The matrix that averages over rings, and three figures for each ring but the last.

    They are its 4π²f² in samples, the discrete Laplacian's version of that, and its size.
    """
    across, down = np.meshgrid(np.fft.rfftfreq(SIDE), np.fft.fftfreq(SIDE))
    frequency = np.hypot(across, down).ravel()
    members = np.digitize(frequency * SIDE, RING_EDGES)[:, None] == np.arange(1, len(RING_EDGES))
    modes = members.sum(axis=0).astype(float)
    average = (members / modes).astype(np.float32)
    laplacian = 4 * (np.sin(np.pi * across) ** 2 + np.sin(np.pi * down) ** 2).ravel()
    signal = average[:, :-1]
    return average, (2 * np.pi * frequency) ** 2 @ signal, laplacian @ signal, modes[:-1]
