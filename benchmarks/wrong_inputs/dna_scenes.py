"""Pictures for the `dna` protocol's preconditions: simulated, composed and real."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import skimage.data
import skimage.io
from numpy.random import Generator

from smearscan.pipelines.field import Field
from smearscan.simulators.imaging import photograph, portrait
from smearscan.simulators.settings import BLOOD_OPTICS, DNA_OPTICS, START_UM
from smearscan.simulators.slides import make_slide
from training.datasets import images

Colour = tuple[float, float, float]

# Optical densities in red, green and blue, over that in green.
MAGENTA, THIONIN, VIOLET = (0.24, 1, 0.36), (1.35, 1, 0.25), (0.63, 1, 0.1)
DAB = (0.47, 1, 1.37)
YELLOW, GREEN, PINK = (0.4, 1, 2.8), (2.2, 1, 1.4), (0.2, 1, 0.55)
PIXEL_UM, SHAPE, GLASS = 0.25, (720, 960), 230
SETS_UM = images.PIXEL_UM | {
    "fields-chula": 0.18,
    "fields-lahore": 0.10,
    "fields-txl": 0.09,
    "nuclei-cric": 0.25,
    "nuclei-herlev": 0.201,
}


@cache
def simulated(
    slide: str,
    count: int,
    seed: int = 0,
    defocus_um: float = 0.0,
    optics: tuple[tuple[str, object], ...] = (),
    **specimen: object,
) -> tuple[Field, ...]:
    """`optics` holds pairs of a setting and its value."""
    blood = slide in ("healthy", "leukaemic", "leukopenic")
    usual = BLOOD_OPTICS.model_copy(update={"width": 1360, "height": 1024}) if blood else DNA_OPTICS
    camera = usual.model_copy(update=dict(optics))
    made, (x_um, y_um) = make_slide(slide, seed, **specimen), START_UM
    places = ((x_um + 260 * (n % 6 - 2), y_um + 200 * (n // 6)) for n in range(count))
    shots = (photograph(made, x, y, camera, defocus_um, n) for n, (x, y) in enumerate(places))
    return tuple(Field(shot.pixels, camera.pixel_um, camera.white_level) for shot in shots)


def simulated_crops(slide: str, count: int, seed: int = 0, size_um: float = 30) -> list[Field]:
    made = make_slide(slide, seed)
    seen = photograph(made, *START_UM).view.window.region(400)
    items = [item for item in made.objects(seen) if item.label != "debris"][:count]
    shots = (portrait(made, item, size_um=size_um) for item in items)
    return [Field(shot.pixels, DNA_OPTICS.pixel_um, single_cell=True) for shot in shots]


def real(data: Path, name: str, count: int, start: int = 0) -> list[Field]:
    paths = sorted((data / name / "images").iterdir())
    single = name in (*images.SINGLE_CELL_SETS, "nuclei-herlev")
    chosen = paths[start :: max(len(paths) // count, 1)][:count]
    return [Field(skimage.io.imread(path), SETS_UM[name], single_cell=single) for path in chosen]


def scaled(fields: Sequence[Field], factor: float) -> list[Field]:
    return [replace(field, pixel_um=field.pixel_um * factor) for field in fields]


def changed(fields: Sequence[Field], change: Callable[[np.ndarray], np.ndarray]) -> list[Field]:
    return [replace(field, pixels=np.ascontiguousarray(change(field.pixels))) for field in fields]


def grey(fields: Sequence[Field]) -> list[Field]:
    return changed(fields, lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def cast(fields: Sequence[Field], gains: Colour) -> list[Field]:
    return changed(fields, lambda pixels: (pixels * np.float32(gains)).astype(pixels.dtype))


def resized(fields: Sequence[Field], factor: float) -> list[Field]:
    """At another magnification, under the same stated pixel size."""
    return changed(fields, lambda p: cv2.resize(p, None, None, factor, factor, cv2.INTER_AREA))


def magnified(fields: Sequence[Field], factor: float) -> list[Field]:
    """Through a stronger objective: the middle of each field, in an image of the same size."""

    def change(pixels: np.ndarray) -> np.ndarray:
        height, width = pixels.shape[:2]
        zoom = cv2.getRotationMatrix2D((width / 2, height / 2), 0, factor)
        return cv2.warpAffine(pixels, zoom, (width, height))

    return changed(fields, change)


def restained(
    fields: Sequence[Field], stain: Colour, counterstain: Colour = YELLOW, ground_od: float = 0.0
) -> list[Field]:
    """The same nuclei in another dye, on cytoplasm of `ground_od` in green."""
    rng = np.random.default_rng(0)

    def change(pixels: np.ndarray) -> np.ndarray:
        green = pixels[..., 1].astype(np.float32)
        density = np.log10(np.percentile(green, 90) / np.maximum(green, 1))
        cytoplasm = ground_od * _cytoplasm(density.shape, rng, 0.18)
        return _exposed(rng, (density, stain), (cytoplasm, counterstain))

    return changed(fields, change)


def sheets(
    count: int,
    seed: int = 0,
    ground_od: float = 0.07,
    counterstain: Colour = YELLOW,
    stain: Colour = VIOLET,
    apart_um: float = 15.0,
) -> list[Field]:
    """Like a real Feulgen field: close, angular and long nuclei on folded cytoplasm, with lobed
    neutrophils and one black pyknotic nucleus."""
    return [
        _sheet(np.random.default_rng([seed, n]), ground_od, counterstain, stain, apart_um)
        for n in range(count)
    ]


def _sheet(
    rng: Generator, ground_od: float, counterstain: Colour, stain: Colour, apart_um: float
) -> Field:
    cytoplasm, density = _cytoplasm(SHAPE, rng, PIXEL_UM), np.zeros(SHAPE, np.float32)
    step = apart_um / PIXEL_UM
    places = np.mgrid[0 : SHAPE[1] : step, 0 : SHAPE[0] : step].reshape(2, -1).T
    places = (places + rng.uniform(0, 0.6 * step, places.shape)).astype(int) % SHAPE[::-1]
    for n, (x, y) in enumerate(rng.permutation([p for p in places if cytoplasm[p[1], p[0]] > 0.5])):
        one = np.zeros(SHAPE, np.uint8)
        if rng.random() < 0.15 and n:
            for lobe in rng.normal(0, 1.8 / PIXEL_UM, (3, 2)):
                cv2.fillPoly(one, [_outline(rng, np.add((x, y), lobe), 9, 1.3)], 1)
        else:
            area_um2 = 48 * rng.lognormal(0, 0.25) if n else 20
            cv2.fillPoly(
                one, [_outline(rng, np.array([x, y]), area_um2, 1 + 2 * rng.random() ** 2)], 1
            )
        od = 14 * rng.lognormal(0, 0.04) / max(one.sum() * PIXEL_UM**2, 20) if n else 2.5
        density[one > 0] += od
    density *= np.exp(0.2 * _mottle(SHAPE, rng, 2))
    layers = (density, stain), (ground_od * cytoplasm, counterstain)
    return Field(_exposed(rng, *layers), PIXEL_UM)


def _outline(rng: Generator, centre_px: np.ndarray, area_um2: float, aspect: float) -> np.ndarray:
    corners = rng.choice([5, 6, 8, 16])
    turns = (np.arange(corners) + rng.uniform(-0.3, 0.3, corners)) * 2 * np.pi / corners
    points = (np.cos(turns) * aspect + 1j * np.sin(turns)) * np.exp(1j * rng.uniform(0, 7))
    points = np.float32([points.real, points.imag]).T
    return np.int32(points * (area_um2 / cv2.contourArea(points)) ** 0.5 / PIXEL_UM + centre_px)


def _mottle(shape: tuple[int, int], rng: Generator, grain_px: float) -> np.ndarray:
    coarse = rng.standard_normal([int(side / grain_px / 2) + 2 for side in shape], np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _cytoplasm(shape: tuple[int, int], rng: Generator, pixel_um: float) -> np.ndarray:
    """About 1 in a sheet, and twice as much in its folds and where cells overlap."""
    sheet = _mottle(shape, rng, 30 / pixel_um) > -0.3
    folds = np.abs(_mottle(shape, rng, 14 / pixel_um)) < 0.06
    overlaps = _mottle(shape, rng, 16 / pixel_um) > 1
    return np.float32(sheet * (1 + (folds | overlaps)) * (1 + 0.12 * _mottle(shape, rng, 4)))


def _exposed(rng: Generator, *layers: tuple[np.ndarray, Colour]) -> np.ndarray:
    """Each layer is a density in green, and its dye."""
    density = sum(amount[..., None] * np.float32(dye) for amount, dye in layers)
    light = cv2.GaussianBlur(np.exp(np.float32(-2.303) * density), (0, 0), 1)
    noise = rng.standard_normal(light.shape, np.float32)
    return np.clip(GLASS * light + 1.5 * noise, 0, 255).astype(np.uint8)


def herlev(data: Path, label: str, a_field: int = 1, margin_um: float = 8) -> list[Field]:
    """Real nuclei on bare glass, at a mean density of 0.25 to 0.5: crops, or fields of several."""
    rng, folder = np.random.default_rng(0), data / "nuclei-herlev"
    table, nuclei = pd.read_csv(folder / "labels.csv"), []
    for image in table.image[table.label == label]:
        mask = images.read_mask(folder / "masks", image) > 0
        green = skimage.io.imread(folder / "images" / image)[..., 1]
        density = mask * np.log10(255 / np.maximum(green, 1))
        density *= rng.uniform(0.25, 0.5) / density[mask].mean()
        rows, columns = np.nonzero(mask)
        nuclei.append(
            np.float32(density[min(rows) : max(rows) + 1, min(columns) : max(columns) + 1])
        )
    fields, pixel_um = [], SETS_UM[folder.name]
    for start in range(0, len(nuclei), a_field):
        group = nuclei[start : start + a_field]
        side = max(max(each.shape) for each in group) + 2 * round(margin_um / pixel_um)
        pads = ([((side - n) // 2, (side - n + 1) // 2) for n in each.shape] for each in group)
        laid = np.hstack([np.pad(each, pad) for each, pad in zip(group, pads, strict=True)])
        pixels = _exposed(rng, (laid, MAGENTA))
        fields.append(Field(pixels, pixel_um, single_cell=a_field == 1))
    return fields


def tissue(count: int) -> Iterator[Field]:
    """Like a section in haematoxylin and eosin: nuclei in dense pink stroma with clear spaces."""
    for n, field in enumerate(sheets(count, 7, 0, stain=(0.93, 1, 0.41))):
        rng = np.random.default_rng(n)
        stroma = (_mottle(SHAPE, rng, 40) > -1) * (0.3 + 0.08 * _mottle(SHAPE, rng, 4))
        through = 10 ** -(stroma[..., None] * (0.15, 1, 0.35))
        yield replace(field, pixels=np.uint8(np.clip(field.pixels * through, 0, 255)))


def picture(name: str, pixel_um: float = PIXEL_UM) -> list[Field]:
    """One of those that come with scikit-image."""
    return [Field(np.ascontiguousarray(getattr(skimage.data, name)()), pixel_um)]


def noise(count: int, grain_px: float) -> list[Field]:
    rng = np.random.default_rng(0)
    planes = ([_mottle(SHAPE, rng, grain_px) for _ in "rgb"] for _ in range(count))
    return [Field(np.uint8(np.clip(128 + 60 * np.dstack(p), 0, 255)), PIXEL_UM) for p in planes]


def printed(count: int, size: float = 1.0) -> list[Field]:
    rng, fields = np.random.default_rng(0), []
    for _ in range(count):
        page = np.full((*SHAPE, 3), GLASS, np.uint8)
        for y in range(50, SHAPE[0], round(50 * size)):
            words = "".join(rng.choice(list("etaoinshrdlucmfwyp   "), round(60 / size)))
            cv2.putText(page, words, (20, y), 0, size, (20, 20, 20), 2, cv2.LINE_AA)
        fields.append(Field(page, PIXEL_UM))
    return fields


def compressed(pixels: np.ndarray) -> np.ndarray:
    _, coded = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, 60))
    return cv2.imdecode(coded, cv2.IMREAD_COLOR)


def stopped(pixels: np.ndarray) -> np.ndarray:
    """As through an eyepiece: black outside a circle."""
    height, width = pixels.shape[:2]
    inside = cv2.circle(np.zeros_like(pixels), (width // 2, height // 2), 550, (1, 1, 1), -1)
    return pixels * inside


def bubbled(pixels: np.ndarray) -> np.ndarray:
    rim = cv2.circle(np.ones(pixels.shape, np.float32), (500, 500), 420, (0.2, 0.2, 0.2), 190)
    return np.uint8(pixels * cv2.blur(rim, (41, 41)))


def fluorescent(pixels: np.ndarray) -> np.ndarray:
    glow = np.clip(np.median(pixels[..., 1]) - pixels[..., 1] - 20, 0, None)
    return np.uint8(np.clip(5 + glow[..., None] * (0.1, 0.8, 1.8), 0, 255))


def lump() -> list[Field]:
    """Half of the field is a heap of overlapping tumour nuclei, on clear glass."""
    heap = simulated("tumour", 1, 28, density=12, abnormal_share=1, stemline_c=5)
    pixels = heap[0].pixels.copy()
    layer = np.minimum(pixels[:, :800] / np.median(pixels[::8, ::8], (0, 1)), 1)
    for shift in range(131, 700, 131):
        pixels[:, :800] = pixels[:, :800] * np.roll(layer, (shift, 3 * shift), (0, 1))
    return [replace(heap[0], pixels=pixels)]
