"""Pictures with their truth and without a core, for training and scoring."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from smearscan.simulators.light import Viewpoint, transmitted_light
from smearscan.simulators.objects import SlideObject
from smearscan.simulators.raster import Raster, RasterBox, binning
from smearscan.simulators.sensor import expose
from smearscan.simulators.settings import DNA_OPTICS, Optics
from smearscan.simulators.slide import MAX_REACH_UM, Slide
from smearscan.simulators.texture import Array


@dataclass(frozen=True)
class VisibleObject:
    """An object in a picture. Its masks are cut to the picture and start at (x0, y0)."""

    item: SlideObject
    x_px: float
    y_px: float
    defocus_um: float
    whole: bool
    x0: int
    y0: int
    mask: Array
    nucleus: Array


@dataclass(frozen=True)
class SimulatedImage:
    pixels: Array
    slide: Slide
    view: Viewpoint

    @cached_property
    def seen(self) -> list[VisibleObject]:
        """Every object that reaches into the picture."""
        nearby = self.slide.objects(self.view.window.region(MAX_REACH_UM))
        return [seen for item in nearby if (seen := self.find(item))]

    def find(self, item: SlideObject) -> VisibleObject | None:
        view, scale = self.view, binning(self.view.optics)
        frame = RasterBox(view.raster, 0, 0, view.optics.width, view.optics.height)
        x_px, y_px = (view.raster.locate((item.x_um, item.y_um)) - view.origin + 0.5) * scale - 0.5
        reach = math.ceil(item.reach_um / view.optics.pixel_um)
        box = RasterBox(view.raster, round(x_px), round(y_px), 1, 1).grown(reach)
        if (shared := frame.shared(box)) is None:
            return None
        window, drawing = self.slide.sprite(item, view.raster)
        first = (np.array([box.column, box.row]) + 0.5) / scale - 0.5 + view.origin
        to_sprite = np.column_stack([np.eye(2) / scale, first - (window.column, window.row)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        mask, nucleus = (
            cv2.warpAffine(cover, to_sprite, (box.width, box.height), flags=flags) >= 0.5
            for cover in (drawing.cover, drawing.nucleus)
        )
        (rows, columns), part = shared
        if not mask[part].any():
            return None
        whole = bool(mask[part].sum() == mask.sum())
        defocus_um = view.z_um - self.slide.focus_um(item)
        return VisibleObject(
            item,
            x_px,
            y_px,
            defocus_um,
            whole,
            columns.start,
            rows.start,
            mask[part],
            nucleus[part],
        )


def photograph(
    slide: Slide,
    x_um: float,
    y_um: float,
    optics: Optics = DNA_OPTICS,
    defocus_um: float = 0,
    seed: int = 0,
) -> SimulatedImage:
    """The field centred on a place, `defocus_um` from the surface there. `seed` is the noise's."""
    view = Viewpoint(optics, x_um, y_um, slide.surface.height_um(x_um, y_um) + defocus_um)
    pixels = np.empty(optics.shape, optics.dtype)
    expose(transmitted_light(slide, view), optics, np.random.default_rng(seed), pixels)
    return SimulatedImage(pixels, slide, view)


def portrait(
    slide: Slide,
    item: SlideObject,
    optics: Optics = DNA_OPTICS,
    defocus_um: float = 0,
    size_um: float = 36,
    seed: int = 0,
) -> SimulatedImage:
    """A square around one object, `defocus_um` from its own focus, without vignetting or dust."""
    side = max(16, 2 * round(size_um / optics.pixel_um / 2))
    small = optics.model_copy(update={"width": side, "height": side, "vignetting": 0, "dust": 0})
    return photograph(slide, item.x_um, item.y_um, small, defocus_um + item.lift_um, seed)


def pixel_to_um(optics: Optics) -> Array:
    """The matrix from a step in pixels (column, row) to a step on the slide."""
    return Raster(optics.pixel_um, optics.angle_deg, optics.orientation).to_um
