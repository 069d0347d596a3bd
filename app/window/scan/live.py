"""Preview frames for the live view."""

from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QImage

from smearscan.app.case.pictures import reduce_field
from smearscan.app.window.graphics import painting
from smearscan.app.window.micrographs import draw_ring, field_picture
from smearscan.configs.errors import UserError
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.sharpness import sharpness
from smearscan.pipelines.field import Image

FLAT, CRISP = 0.002, 0.1
"""The ends of the focus meter's logarithmic scale."""
MOST_SATURATED = 0.005
DARKEST = 0.1
RING_GAP_UM = 4.0


@dataclass(frozen=True)
class LiveFrame:
    picture: QImage
    width_um: float
    place_um: tuple[float, float, float]
    sharpness: float
    """From 0 to 1."""
    warning: str


def capture_preview(microscope: Microscope, ring_um: float) -> LiveFrame:
    frame, white = microscope.snap(checked=False), microscope.white_level
    trouble = _follow_optics(microscope, frame)
    preview, width_px = reduce_field(frame.pixels, white), frame.pixels.shape[1]
    width_um = width_px * microscope.pixel_um
    detail = max(sharpness(preview, width_um / preview.shape[1]), FLAT)
    picture = field_picture(preview, width_px, microscope.pixel_um)
    if ring_um:
        with painting(picture) as painter:
            radius_px = (ring_um + RING_GAP_UM) * picture.width() / width_um
            draw_ring(painter, QRectF(picture.rect()).center(), radius_px)
    return LiveFrame(
        picture=picture,
        width_um=width_um,
        place_um=(frame.x_um, frame.y_um, frame.z_um),
        sharpness=min(float(np.log(detail / FLAT) / np.log(CRISP / FLAT)), 1),
        warning=trouble
        or light_warning(frame.pixels[::8, ::8], white)
        or microscope.calibration_warning,
    )


def _follow_optics(microscope: Microscope, frame: Frame) -> str:
    """Why this picture could not be scanned. The view goes on, so that it can be put right."""
    try:
        if frame.objective != microscope.objective:
            microscope.follow_turret()
        microscope.check_optics(frame)
    except UserError as error:
        return str(error)
    return ""


def light_warning(pixels: Image, white_level: int) -> str:
    saturated = float((np.atleast_3d(pixels) >= white_level).any(axis=2).mean())
    if saturated > MOST_SATURATED:
        return (
            f"Too bright: {saturated:.0%} of the picture is saturated. Dim the lamp or calibrate."
        )
    if pixels.mean() < DARKEST * white_level:
        return "The picture is dark. Switch the lamp on, and send the light to the camera."
    return ""
