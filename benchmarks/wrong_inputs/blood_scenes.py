"""Pictures for the blood protocol's checks: odd but true films, and things that are not films."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import skimage.data

from smearscan.pipelines.field import Field
from smearscan.simulators.imaging import photograph
from smearscan.simulators.raster import RasterBox
from smearscan.simulators.red_cells import ONE_CELL, RedCells
from smearscan.simulators.settings import BLOOD_OPTICS, DNA_OPTICS
from smearscan.simulators.slide import Slide
from smearscan.simulators.slides import make_slide

PIXEL_UM, WIDTH, HEIGHT = 0.2, 640, 512
Change = Callable[[Field], Field]


def _photographed(
    slide: Slide, x_um: float, y_um: float, defocus_um: float = 0, **camera: float
) -> Field:
    size = {"width": WIDTH, "height": HEIGHT, "pixel_um": PIXEL_UM}
    optics = BLOOD_OPTICS.model_copy(update=size | camera)
    pixels = photograph(slide, x_um, y_um, optics, defocus_um).pixels
    return Field(pixels, optics.pixel_um, optics.white_level)


@cache
def film(
    slide: str = "leukaemic", seed: int = 1, x_um: float = 21_000, **camera: float
) -> list[Field]:
    """Three simulated fields, with leukocytes in most."""
    specimen = make_slide(slide, seed, density=20 if slide == "healthy" else 2)
    return [_photographed(specimen, x_um, 9000 + 500 * row, **camera) for row in range(3)]


class _DrawnRedCells(RedCells):
    """Red cells of any size, number and depth, on a shaken lattice."""

    def __init__(self, diameter_um: float, filled: float, depth: float, pallor: float) -> None:
        super().__init__(0)
        self._look = diameter_um, filled, depth, pallor

    def haemoglobin(self, window: RasterBox, taken_um: np.ndarray) -> np.ndarray:
        diameter_um, filled, depth, pallor = self._look
        rng = np.random.default_rng(abs(window.row))
        total = np.zeros((window.height, window.width), np.uint8)
        radius = diameter_um / 2 / window.raster.pitch_um
        for site in np.ndindex(*(int(side / (2.3 * radius)) + 1 for side in total.shape[::-1])):
            centre = tuple(((np.array(site) * 2.3 + rng.normal(0, 0.2, 2)) * radius).astype(int))
            axes, turn = radius * rng.normal(1, 0.07, 2), rng.uniform(0, 180)
            if rng.random() < filled:
                for size, amount in ((1, depth), (0.45, depth * (1 - pallor))):
                    half = tuple(np.rint(size * axes).astype(int))
                    cv2.ellipse(total, centre, half, turn, 0, 360, amount * ONE_CELL, cv2.FILLED)
        return cv2.GaussianBlur(total, (0, 0), 0.25 / window.raster.pitch_um)


@cache
def patient(
    diameter_um: float = 7.5, filled: float = 0.8, depth: float = 1, pallor: float = 0.6
) -> list[Field]:
    slide = make_slide("healthy", 2, density=20)
    slide.red_cells = _DrawnRedCells(diameter_um, filled, depth, pallor)
    return [_photographed(slide, 21_000, 9000 + 500 * row) for row in range(3)]


@cache
def packed_leukaemia() -> list[Field]:
    """The leukocytes of eight crowded fields, laid over one another, cover about half."""
    slide = make_slide("leukaemic", 4, density=50, abnormal_share=0.95)
    shots = [_photographed(slide, 21_000, 9000 + 300 * row).pixels for row in range(8)]
    fields = []
    for first in range(3):
        pixels = shots[first].copy()
        for shot in shots[first:] + shots[:first]:
            nuclei = cv2.medianBlur(np.uint8(shot[..., 1] < 75), 9)
            cells = cv2.dilate(nuclei, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))) > 0
            pixels[cells] = shot[cells]
        fields.append(Field(pixels, PIXEL_UM))
    return fields


@cache
def feulgen(density: float = 6, colour: tuple[float, float, float] | None = None) -> list[Field]:
    """`colour` restains the slide, and is the dye's density in red, green and blue."""
    slide = make_slide("tumour", 1, density=density, bare_patches=False)
    optics = DNA_OPTICS.model_copy(update={"width": 800, "height": 640})
    shots = [photograph(slide, 20_000, 9000 + 500 * row, optics).pixels for row in range(3)]
    if colour:
        shots = [np.uint8(215 * (s[..., 1:2] / 215).clip(0, 1) ** np.array(colour)) for s in shots]
    return [Field(shot, optics.pixel_um) for shot in shots]


def empty(slide: str) -> list[Field]:
    return [_photographed(make_slide(slide), 20_000 + 300 * step, 10_000) for step in range(3)]


def sample_picture(name: str) -> list[Field]:
    """One of the pictures that scikit-image installs."""
    bgr = cv2.imread(str(Path(skimage.data.__file__).with_name(name)))
    return [Field(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), PIXEL_UM)]


def noise(grain_px: float = 0.1) -> list[Field]:
    values = np.random.default_rng(0).random((HEIGHT, WIDTH, 3))
    values = cv2.GaussianBlur(values, (0, 0), grain_px)
    return [Field(cv2.normalize(values, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U), PIXEL_UM)]


def screenshot() -> list[Field]:
    pixels = np.full((HEIGHT, WIDTH, 3), 245, np.uint8)
    pixels[:40] = 30, 90, 200
    for row in range(70, HEIGHT, 30):
        cv2.putText(pixels, "Blood 0089 good, see cod 6080 above", (10, row), 0, 1, (20,) * 3, 2)
    return [Field(pixels, PIXEL_UM)]


def strewn(
    count: int, axes_um: tuple[float, float], colour: tuple[float, ...], ground: float = 0
) -> list[Field]:
    """Grainy ovals whose densities are `colour`, on glass or on fibres of this much eosin."""
    rng = np.random.default_rng(0)
    amount = np.zeros((HEIGHT, WIDTH), np.float32)
    for x, y, turn, size in rng.uniform((0, 0, 0, 0.8), (WIDTH, HEIGHT, 180, 1.2), (count, 4)):
        box = (x, y), tuple(size * np.array(axes_um) / PIXEL_UM), turn
        cv2.ellipse(amount, box, 1, cv2.FILLED)
    grain, fibres = (
        cv2.GaussianBlur(rng.normal(size=amount.shape), (0, 0), across, sigmaY=down)
        for across, down in ((2, 2), (25, 4))
    )
    amount = cv2.GaussianBlur(amount * (1 + 0.2 * grain / grain.std()), (0, 0), 1)
    eosin = ground * (1 + 0.6 * fibres / fibres.std()).clip(0)
    density = amount[..., None] * colour + eosin[..., None] * (0.2, 1, 0.45)
    return [Field(np.uint8(235 * 10**-density), PIXEL_UM)]


def recoloured(change: Callable[[np.ndarray], np.ndarray]) -> Change:
    return lambda field: replace(field, pixels=np.ascontiguousarray(change(field.pixels)))


def in_order(*channels: int) -> Change:
    return recoloured(lambda pixels: pixels[..., channels])


def cast(*gains: float) -> Change:
    return recoloured(lambda pixels: cv2.transform(pixels, np.diag(gains)))


def in_one_dye(*dye: float) -> Change:
    """`dye` is the density in red, green and blue, over the picture's own in green."""

    def change(pixels: np.ndarray) -> np.ndarray:
        green = pixels[..., 1:2]
        return np.uint8(225 * (green / np.percentile(green, 90)).clip(0, 1) ** np.array(dye))

    return recoloured(change)


def gamma(power: float) -> Change:
    return recoloured(lambda pixels: np.uint8(255 * np.linspace(0, 1, 256) ** power)[pixels])


def scaled(factor: float) -> Change:
    """The same pixels, said to be this many times their size."""
    return lambda field: replace(field, pixel_um=factor * field.pixel_um)


def through_eyepiece(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    stop = cv2.circle(np.zeros_like(pixels), (width // 2, height // 2), height // 2, (1,) * 3, -1)
    return pixels * stop


def crops(
    fields: list[Field], centres: list[list[tuple[float, float]]], side_um: float
) -> list[Field]:
    """Single-cell crops around each field's centres, in pixels."""
    return [
        Field(
            cv2.getRectSubPix(field.pixels, (side, side), centre), field.pixel_um, single_cell=True
        )
        for field, places in zip(fields, centres, strict=True)
        for side in [round(side_um / field.pixel_um)]
        for centre in places
    ]
