"""Real images as the slide: a folder of fields, or the planes of one focal stack."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.simulators.raster import RasterBox
from smearscan.simulators.settings import SLIDE, START_UM, SlideSettings
from smearscan.simulators.slide import Slide
from smearscan.simulators.texture import Array

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
GLASS_PERCENTILE = 95


@dataclass(frozen=True)
class Placement:
    path: Path
    region: Region
    pixel_um: float

    def to_slide_um(self, x_px: float, y_px: float) -> tuple[float, float]:
        return (
            self.region.x0_um + (x_px + 0.5) * self.pixel_um,
            self.region.y0_um + (y_px + 0.5) * self.pixel_um,
        )


class ImageSlide(Slide):
    """The images lie in a grid in the order of their names, the first one centred on the stage's
    start, and the grid repeats over the slide. Each image's brightest parts count as bare glass."""

    def __init__(self, specimen: SlideSettings) -> None:
        super().__init__(specimen)
        self.paths = image_paths(Path(specimen.slide))
        self.pixel_um = specimen.image_pixel_um
        if not self.pixel_um:
            raise UserError("Mounted images need their pixel size. Set ImagePixelUm.")
        self._sizes_px = [image_size(path) for path in self.paths]
        self._pitch_um = np.max(self._sizes_px, axis=0) * self.pixel_um + specimen.image_gap_um
        self._columns = math.ceil(math.sqrt(len(self.paths)))
        self._picture = lru_cache(12)(self._load)
        self._planes = lru_cache(2)(self._compose)

    @property
    def placements(self) -> list[Placement]:
        """Where each image first lies whole."""
        return [self._place(*divmod(i, self._columns)[::-1]) for i in range(len(self.paths))]

    @property
    def region(self) -> Region:
        """The smallest region that holds all of `placements`."""
        regions = [placement.region for placement in self.placements]
        right, bottom = max(r.x1_um for r in regions), max(r.y1_um for r in regions)
        return Region.between(
            min(r.x0_um for r in regions), min(r.y0_um for r in regions), right, bottom
        )

    def placements_in(self, region: Region) -> list[Placement]:
        """Every copy of an image whose square of the grid meets `region`."""
        corners = np.array([[region.x0_um, region.y0_um], [region.x1_um, region.y1_um]])
        (left, top), (right, bottom) = np.rint((corners - START_UM) / self._pitch_um).astype(int)
        found = [self._place(i, j) for j in range(top, bottom + 1) for i in range(left, right + 1)]
        return [placement for placement in found if SLIDE.contains(*placement.region.centre_um)]

    def sheet(self, window: RasterBox, defocus_um: float) -> tuple[list[Array], float]:
        return self._planes(window, None), defocus_um

    def _place(self, column: int, row: int) -> Placement:
        index = (row * self._columns + column % self._columns) % len(self.paths)
        centre = START_UM + self._pitch_um * (column, row)
        half = np.array(self._sizes_px[index]) * self.pixel_um / 2
        return Placement(
            self.paths[index], Region.between(*centre - half, *centre + half), self.pixel_um
        )

    def _compose(self, window: RasterBox, instead: Path | None) -> list[Array]:
        canvas = np.full((window.height, window.width, 4), 255, np.uint8)
        raster = window.raster
        for placement in self.placements_in(window.region()):
            picture, r = self._picture(instead or placement.path, raster.pitch_um), placement.region
            corners = raster.locate(
                np.array([(x, y) for x in (r.x0_um, r.x1_um) for y in (r.y0_um, r.y1_um)])
            )
            first, last = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
            if not (
                shared := window.shared(RasterBox(raster, *map(int, (*first, *(last - first + 1)))))
            ):
                continue
            rows, columns = shared[0]
            inner = np.array(picture.shape[1::-1]) - 2
            per_um = inner / (r.x1_um - r.x0_um, r.y1_um - r.y0_um)
            origin_um = raster.to_um @ (window.column + columns.start, window.row + rows.start)
            offset = (origin_um - (r.x0_um, r.y0_um)) * per_um + 0.5
            part = canvas[rows, columns]
            cv2.warpAffine(
                picture,
                np.column_stack([raster.to_um * per_um[:, None], offset]),
                part.shape[1::-1],
                part,
                cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                cv2.BORDER_TRANSPARENT,
            )
        return list(cv2.split(canvas)[:3])

    def _load(self, path: Path, pitch_um: float) -> Array:
        """RGBA transmission no finer than the raster, with a border that closes the seams."""
        pixels = read_pixels(path)
        if (scale := self.pixel_um / pitch_um) < 0.8:
            pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        glass = np.percentile(pixels[::8, ::8], GLASS_PERCENTILE, axis=(0, 1)).clip(1)
        pixels = cv2.cvtColor(cv2.transform(pixels, np.diag(255 / glass)), cv2.COLOR_RGB2RGBA)
        return cv2.copyMakeBorder(pixels, 1, 1, 1, 1, cv2.BORDER_REPLICATE)


class StackSlide(ImageSlide):
    """Planes in the order of their names, with the middle one on the surface. Between two planes
    the picture is their mixture; beyond the stack the optics blur the last plane further."""

    def __init__(self, specimen: SlideSettings) -> None:
        super().__init__(specimen)
        self.planes, middle = self.paths, len(self.paths) // 2
        self.paths, self._sizes_px = [self.paths[middle]], [self._sizes_px[middle]]
        self._pitch_um = np.array(self._sizes_px[0]) * self.pixel_um + specimen.image_gap_um
        self._columns = 1

    def sheet(self, window: RasterBox, defocus_um: float) -> tuple[list[Array], float]:
        step_um, last = self.specimen.plane_step_um, len(self.planes) - 1
        wanted = len(self.planes) // 2 + defocus_um / step_um
        held = min(max(wanted, 0), last)
        below, above = (self._planes(window, self.planes[f(held)]) for f in (math.floor, math.ceil))
        pairs = zip(below, above, strict=True)
        mixed = [cv2.addWeighted(a, 1 - held % 1, b, held % 1, 0) for a, b in pairs]
        return mixed, (wanted - held) * step_um


def image_paths(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES)
    if not paths:
        raise UserError(f"{folder} holds no images. Give a folder of {', '.join(SUFFIXES)} files.")
    return paths


def image_size(path: Path) -> tuple[int, int]:
    try:
        with Image.open(path) as image:
            return image.size
    except OSError as error:
        raise UserError(f"Cannot read the image {path}. Take it out of the folder.") from error


def read_pixels(path: Path) -> Array:
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if pixels is None:
        raise UserError(f"Cannot read the image {path}. Take it out of the folder.")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
