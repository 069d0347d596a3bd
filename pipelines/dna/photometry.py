"""The integrated optical density (IOD) of one object against its local background."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from smearscan.pipelines.dna.candidate import RING_UM, Candidate, Mask, distance_from, halo_um
from smearscan.pipelines.dna.densitometry import GLARE_STEPS, IOD_AT_GLARE, KNOWN_GLARE
from smearscan.pipelines.dna.light import Light, Plane
from smearscan.pipelines.field import Image
from smearscan.pipelines.kernels import blurred, square

_DARKEST = 0.004
"""One count in eight bits: density is not measurable beyond it."""
_FINE_UM, _COARSE_UM = 0.15, 0.52
_WIDEST_EDGE_UM = 0.7
"""No more blur than this is corrected: such a nucleus is rejected, and its IOD only rough."""
_TO_NO_BLUR = 1 / (2**0.5 - 1)

Features = dict[str, float]


def measure(candidates: Sequence[Candidate], light: Light, glare: float | None) -> list[Features]:
    """`iod` and its companions. Where stray light is unknown, the IOD at `GLARE_STEPS` more too.

    IOD is in OD × µm². Blur averages transmitted light and not density, so it lowers the IOD in
    proportion to its width, most for small dark nuclei. The IOD is measured again after a second,
    equal blur, and extrapolated to none.
    """
    pixel_um = light.field.pixel_um
    # A step takes all the objects in turn, so that its code stays in the processor's cache.
    zones = [_zones(each, pixel_um) for each in candidates]
    edges_um = edge_widths_um(candidates, pixel_um)
    softer = [
        _blurred(each.light, min(edge_um, _WIDEST_EDGE_UM) / pixel_um)
        for each, edge_um in zip(candidates, edges_um, strict=True)
    ]
    objects = zip(candidates, zones, edges_um, softer, strict=True)
    return [_features(light, glare, *each) for each in objects]


def _features(
    light: Light,
    glare: float | None,
    candidate: Candidate,
    zones: tuple[Mask, Mask],
    edge_um: float,
    softer: Plane,
) -> Features:
    pixel_um, (measured, ring) = light.field.pixel_um, zones
    background, unevenness = _background(candidate.light[ring])
    through = np.array([candidate.light[measured], softer[measured]]) / np.float32(background)
    grey = light.field.pixels.ndim == 2
    steps = [0, *GLARE_STEPS] if glare is None or grey else [0]
    total, *at_steps = _iods(through, [step + (glare or 0) for step in steps], pixel_um)
    area_um2 = candidate.area_px * pixel_um**2
    clipped = light.counts[candidate.box][measured | ring] >= light.field.white_level
    return {
        "iod": total,
        "area_um2": area_um2,
        "mean_od": total / area_um2,
        "absorbed_um2": float((1 - through[0]).sum()) * pixel_um**2,
        "background_od": -math.log10(background),
        "background_spread": unevenness,
        "edge_width_um": edge_um,
        "least_transmission": float(through[1].min()),
        "saturated": np.count_nonzero(clipped) / clipped.size,
        **_hue(light.field.pixels[candidate.box], candidate.mask, ring),
        **dict(zip(IOD_AT_GLARE, at_steps, strict=False)),
        **({KNOWN_GLARE: glare or 0.0} if at_steps else {}),
    }


def _iods(through: Plane, strays: list[float], pixel_um: float) -> list[float]:
    """At each share of stray light, from (2, N) transmissions: as seen, and blurred again."""
    stray = np.array(strays, np.float32)[:, None, None]
    # The natural logarithm is several times as fast.
    sums = np.log(np.maximum(through - stray, _DARKEST) / (1 - stray)).sum(-1).tolist()
    unit = -(pixel_um**2) / math.log(10)
    return [unit * (seen + _TO_NO_BLUR * (seen - softened)) for seen, softened in sums]


def _hue(pixels: Image, mask: Mask, ring: Mask) -> Features:
    """The object's density in red and in blue, over that in green."""
    if pixels.ndim == 2 or not ring.any():
        return {}
    inside, around = (cv2.mean(pixels, part.view(np.uint8)) for part in (mask, ring))
    red, green, blue = (math.log((around[n] + 1) / (inside[n] + 1)) for n in range(3))
    return {"red_ratio": red / max(green, 0.05), "blue_ratio": blue / max(green, 0.05)}


def edge_widths_um(candidates: Sequence[Candidate], pixel_um: float) -> list[float]:
    """Each blur's sigma in µm, from the ratio of the outline's gradients at two smoothings."""
    sigmas_px = _FINE_UM / pixel_um, _COARSE_UM / pixel_um
    nearby = square(2 * max(1, round(0.25 / pixel_um)) + 1)
    pairs = [cv2.merge([_blurred(each.light, px) for px in sigmas_px]) for each in candidates]
    slopes = [cv2.magnitude(cv2.Sobel(x, -1, 1, 0), cv2.Sobel(x, -1, 0, 1)) for x in pairs]
    steepest = [cv2.dilate(each, nearby) for each in slopes]
    contours = [each.contour for each in candidates]
    return [_edge_width_um(*each, pixel_um) for each in zip(steepest, contours, strict=True)]


def _edge_width_um(slopes: Image, contour: Image, pixel_um: float) -> float:
    columns, rows = contour.T
    fine, coarse = (slopes[rows, columns] + 1e-6).T
    ratio = float(np.sort(fine / coarse)[len(rows) // 2])
    variance = (_COARSE_UM**2 - _FINE_UM**2) / max(ratio**2 - 1, 0.02)
    own = _FINE_UM**2 + pixel_um**2 / 3  # Sobel's kernel smooths too
    return math.sqrt(max(variance - own, 0.01))


def _blurred(light: Plane, sigma_px: float) -> Plane:
    return blurred(light, sigma_px, 2 * int(2.7 * sigma_px + 0.7) + 1)


def _zones(candidate: Candidate, pixel_um: float) -> tuple[Mask, Mask]:
    """The pixels that the object's shadow reaches, and the ring of background around them."""
    away_um = distance_from(candidate.mask) * pixel_um
    halo = halo_um(candidate.blur_um)
    measured = away_um <= halo
    ring = (away_um <= halo + RING_UM) & ~measured
    if candidate.has_neighbours:
        from_others_um = distance_from(candidate.others) * pixel_um
        measured &= away_um <= from_others_um
        ring &= from_others_um > halo_um(0)
    return measured, ring


def _background(ring: Plane) -> tuple[float, float]:
    """The ring's level and relative spread. A median alone would keep the camera's coarse steps."""
    if ring.size < 8:
        return 1.0, 0.0
    ordered = np.sort(ring)
    low, middle, high = (float(ordered[ring.size * n // 4]) for n in (1, 2, 3))
    reach = 2 * (high - low) + 0.005
    kept = ring[np.abs(ring - middle) <= reach]
    return max(float(kept.sum()) / len(kept), _DARKEST), (high - low) / max(middle, _DARKEST)
