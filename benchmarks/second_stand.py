"""A second simulated microscope, which shares no code, optics or habits with the first.

It shows that focusing leans on nothing peculiar to `smearscan.simulators`. Its slide is a mosaic
of pictures, its camera is mirrored, its axes report where they truly are, and it takes no time.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pymmcore_plus.experimental.unicore import SimpleCameraDevice, StageDevice, XYStageDevice
from scipy.special import j1

CFG = """\
#py pyDevice,Cam,benchmarks.second_stand,StandCamera
#py pyDevice,Table,benchmarks.second_stand,StandStage
#py pyDevice,Drive,benchmarks.second_stand,StandFocus
Property,Core,Initialize,1
ConfigPixelSize,40x,Core,AutoShutter,0
PixelSize_um,40x,{pixel_um}
"""
START_UM = (-3000.0, 52_000.0, 1234.0)
APERTURE = 0.65
WAVELENGTHS_UM = (0.61, 0.54, 0.46)
BACKLASH_UM = 0.4
DRIFT_UM_FRAME = 0.0005


@dataclass
class Stand:
    pictures: Path | None = None
    """A folder of images. Without one the slide shows drawn blots."""
    picture_pixel_um: float = 0.36
    optics: str = "wave"
    """`wave` (Stokseth's transfer function), `cusp` (blur linear in defocus) or `deep`."""
    colour_shifts_um: tuple[float, float, float] = (-0.35, 0.0, 0.3)
    seed: int = 0
    noise: float = 1.5
    shape: tuple[int, int] = (512, 680)
    pixel_um: float = 0.36
    place_um: list[float] = field(default_factory=lambda: list(START_UM))
    defocus_um: list[float] = field(default_factory=list)
    """Of each frame taken."""

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(self.seed)
        self._turns = self.rng.uniform(0, math.tau, 6)
        self._start_um = self.rng.uniform(-15, 15)
        self._grain = self.rng.normal(0, self.noise, (self.shape[0] + 999, self.shape[1], 3))
        self._grain = self._grain.astype(np.float32)

    def write_cfg(self, folder: Path) -> Path:
        """The devices that load next belong to this stand."""
        _Part.next_stand = self
        path = folder / "second-stand.cfg"
        path.write_text(CFG.format(pixel_um=self.pixel_um), encoding="utf-8")
        return path

    def height_um(self, x_um: float, y_um: float) -> float:
        x, y = (x_um - START_UM[0]) / 1000, (y_um - START_UM[1]) / 1000
        a, b, c, d, e, f = self._turns
        tilt = 3 * (x * math.cos(a) + y * math.sin(a))
        swell = 2 * math.sin(math.tau * x / 4 + b) * math.cos(math.tau * y / 4 + c)
        ripple = 0.4 * math.sin(math.tau * (x * math.cos(d) + y * math.sin(d)) / 1.5 + e)
        drift = DRIFT_UM_FRAME * len(self.defocus_um) * math.copysign(1, f - math.pi)
        return START_UM[2] + self._start_um + tilt + swell + ripple + drift

    def photograph(self, out: np.ndarray) -> None:
        x_um, y_um, z_um = self.place_um
        self.defocus_um.append(defocus_um := z_um - self.height_um(x_um, y_um))
        height, width = self.shape
        top, left = round(y_um / self.pixel_um), round(x_um / self.pixel_um)
        rows, columns = np.arange(top, top + height), np.arange(left, left + width)[::-1]
        view = self._mosaic.take(rows, 1, mode="wrap").take(columns, 2, mode="wrap")
        colours = zip(view, self.colour_shifts_um, WAVELENGTHS_UM, strict=True)
        light = cv2.merge([self._blur(plane, defocus_um - at, wave) for plane, at, wave in colours])
        light *= self._lamp
        light += self._grain[self.rng.integers(999) :][:height]
        cv2.convertScaleAbs(light, out, 1, 9)

    def _blur(self, plane: np.ndarray, defocus_um: float, wavelength_um: float) -> np.ndarray:
        if self.optics == "wave":
            kernel = _wave_kernel(round(abs(defocus_um), 2), wavelength_um, self.pixel_um)
            return cv2.filter2D(plane, cv2.CV_32F, kernel)
        cusp = self.optics == "cusp"
        sigma_um = 0.12 + 0.35 * abs(defocus_um) if cusp else math.hypot(0.2, 0.2 * defocus_um)
        return cv2.GaussianBlur(plane.astype(np.float32), (0, 0), sigma_um / self.pixel_um)

    @cached_property
    def _lamp(self) -> np.ndarray:
        down, across = (np.linspace(-1, 1, side) for side in self.shape)
        shading = 0.85 - 0.07 * (down[:, None] ** 2 + across**2)
        shading[40:43, 60:63] *= 0.3  # a sharp speck on the sensor
        return np.asarray(shading[..., None] * (1, 0.97, 0.85), np.float32)

    @cached_property
    def _mosaic(self) -> np.ndarray:
        if self.pictures is None:
            return _blots(self.pixel_um)
        return _mosaic(self.pictures, self.picture_pixel_um / self.pixel_um)


@cache
def _mosaic(folder: Path, scale: float) -> np.ndarray:
    """Like lies beside like, so the look of the slide changes from field to field."""
    tiles = [
        cv2.resize(cv2.imread(str(path)), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for path in sorted(folder.iterdir())[:36]
    ]
    side = math.isqrt(len(tiles))
    height, width = np.min([tile.shape[:2] for tile in tiles], axis=0)
    grid = [[tile[:height, :width] for tile in tiles[row * side :][:side]] for row in range(side)]
    return np.moveaxis(np.vstack([np.hstack(row) for row in grid])[..., ::-1], 2, 0).copy()


@cache
def _blots(pixel_um: float) -> np.ndarray:
    rng, side = np.random.default_rng(0), round(500 / pixel_um)
    stain = np.zeros((side, side), np.float32)
    for x, y, turn, depth in rng.random((300, 4)):
        axes = (rng.uniform(6, 12, 2) / pixel_um).tolist()
        cv2.ellipse(stain, ((x * side, y * side), axes, 180 * turn), 0.4 + depth, -1)
    stain *= cv2.GaussianBlur(rng.normal(1, 0.7, stain.shape), (0, 0), 1).astype(np.float32)
    return np.stack([255 * np.exp(-stain * k).clip(0, 1) for k in (0.5, 1, 0.4)]).astype(np.uint8)


def _wave_kernel(defocus_um: float, wavelength_um: float, pixel_um: float) -> np.ndarray:
    """Stokseth, J. Opt. Soc. Am. 59, 1314 (1969), for a circular pupil."""
    side = 2 * min(round(0.9 * defocus_um / pixel_um) + 3, 60) + 1
    steps = np.fft.fftfreq(side, pixel_um)
    s = np.minimum(np.hypot(steps, steps[:, None]) * wavelength_um / APERTURE, 2)
    path_um = defocus_um * (1 - math.sqrt(1 - APERTURE**2))
    phase = 4 * np.pi * path_um / wavelength_um * (s - s**2 / 2) + 1e-9
    transfer = (1 - 0.69 * s + 0.0076 * s**2 + 0.043 * s**3) * 2 * j1(phase) / phase
    return np.fft.fftshift(np.fft.ifft2(transfer).real).astype(np.float32)


class _Part:
    next_stand: Stand

    def __init__(self) -> None:
        super().__init__()
        self.stand = self.next_stand

    def stop(self) -> None:
        raise NotImplementedError

    home = set_origin = set_origin_x = set_origin_y = stop


class StandCamera(_Part, SimpleCameraDevice):
    def get_exposure(self) -> float:
        return 10.0

    def set_exposure(self, exposure: float) -> None:
        raise NotImplementedError

    def sensor_shape(self) -> tuple[int, int, int]:
        return *self.stand.shape, 3

    def dtype(self) -> str:
        return "uint8"

    def snap(self, buffer: np.ndarray) -> Mapping[str, Any]:
        self.stand.photograph(buffer)
        return {}


class StandStage(_Part, XYStageDevice):
    def set_position_um(self, x: float, y: float) -> None:
        self.stand.place_um[:2] = self.stand.rng.normal((x, y), 0.7).tolist()

    def get_position_um(self) -> tuple[float, float]:
        return self.stand.place_um[0], self.stand.place_um[1]


class StandFocus(_Part, StageDevice):
    def set_position_um(self, val: float) -> None:
        self.stand.place_um[2] = min(max(self.stand.place_um[2], val - BACKLASH_UM), val)

    def get_position_um(self) -> float:
        return self.stand.place_um[2]
