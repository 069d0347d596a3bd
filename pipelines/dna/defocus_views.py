"""The defocus network's input: windows at one scale, normalised for stain and exposure."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.pipelines.dna.patch import Patch, green
from smearscan.pipelines.field import Field, Floats
from smearscan.pipelines.kernels import mean_and_deviation
from smearscan.pipelines.network import InputSpec

LIMIT = 4.0
"""Standard deviations at which a view is clipped."""
_EDGE_REACH_UM = 5.0
_MARGIN_UM = 5.0
_SURROUND = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))


def views(field: Field, patches: Sequence[Patch], spec: InputSpec) -> list[list[Floats]]:
    """For each patch, (3, side_px, side_px) arrays: green light, its logarithm, the dilated mask.

    A nucleus too large for one window gets one at each end. The mask only places the windows, so
    a rough one will do.
    """
    scaled = [_scaled(field, patch, spec.pixel_um) for patch in patches]
    zones = [cv2.dilate(inside, _SURROUND) for _, inside in scaled]
    centres = [_centres(inside, spec.pixel_um) for _, inside in scaled]
    return [
        [_view(light, zone, place.tolist(), spec.side_px) for place in places]
        for (light, _), zone, places in zip(scaled, zones, centres, strict=True)
    ]


def _scaled(field: Field, patch: Patch, pixel_um: float) -> tuple[Floats, NDArray[np.uint8]]:
    pixels, mask = patch.cut(field.pixels, round(_MARGIN_UM / field.pixel_um))
    scale = field.pixel_um / pixel_um
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    resized = cv2.resize(green(pixels), None, fx=scale, fy=scale, interpolation=method)
    light = np.asarray(resized, np.float32)
    cover = cv2.resize(mask * 255, light.shape[::-1], interpolation=cv2.INTER_AREA)
    return light, np.asarray(cover > cover.max() // 2).view(np.uint8)


def _centres(inside: NDArray[np.uint8], pixel_um: float) -> list[NDArray[np.float64]]:
    contours, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    edge = max(contours, key=len)[:, 0]
    middle = edge.sum(axis=0) / len(edge)
    spokes = edge - middle
    lengths = np.hypot(*spokes.T)
    reach, far = _EDGE_REACH_UM / pixel_um, lengths.argmax()
    if lengths[far] <= reach * 1.1:
        return [middle]
    ends = (far, (spokes @ spokes[far]).argmin())
    return [middle + spokes[end] * (1 - reach / max(lengths[end], reach)) for end in ends]


def _view(light: Floats, zone: cv2.typing.MatLike, centre: list[float], side_px: int) -> Floats:
    # Half-way between pixels, so that an even window copies them and blurs nothing.
    at = (int(centre[0]) + 0.5, int(centre[1]) + 0.5)
    window = cv2.getRectSubPix(light, (side_px, side_px), at)
    near = cv2.getRectSubPix(zone, (side_px, side_px), at)
    floor = 0.05 * max(cv2.mean(window, near)[0], 1.0)
    view = np.empty((3, side_px, side_px), np.float32)
    # One is scaled by the zone, so that a dark neighbour cannot drown a pale nucleus, and one by
    # the window, so that an edge outside a mask that is too small is not clipped away.
    scaled = (window, near), (np.log(np.maximum(window, 0) + floor), None)
    for channel, (values, part) in enumerate(scaled):
        mean, deviation = mean_and_deviation(values, part)
        view[channel] = (values - mean) / (deviation + 1e-4)
    view[2] = near
    return view.clip(-LIMIT, LIMIT, out=view)


PREPROCESSING = {"standardised-green": views}
