"""What one field shows of its specimen and its scale. `specimen.py` and `scale.py` judge it."""

import cv2
import numpy as np

from smearscan.pipelines.dna.light import Light, Plane
from smearscan.pipelines.dna.ovals import DENSE, LEVELS, Ovals, find_ovals, values_at
from smearscan.pipelines.dna.peaks import Mask, Values
from smearscan.pipelines.dna.scale import ruler_features
from smearscan.pipelines.dna.specimen import GROUND_OD_UNDER_FEULGEN
from smearscan.pipelines.field import Field

_SMALL_PX = 40
"""Ovals this small are looked at more closely, as the pixel size may be understated."""
_BLACK = 0.1
"""Below this transmission lie field stops and pen marks."""
_PALE = 0.58, 0.87
"""The transmission of a red cell."""
_HOLLOW = 0.8
_SOOT_OD, _GREY_DIRT = 1.2, 0.65
"""A denser oval is dirt, and so is one that absorbs this share of both red and blue."""
_UNLIT = 0.3
"""No vignetting is this deep."""
_BLOCKS = 10
_Y, _X = (each.ravel() for each in np.meshgrid(*[np.linspace(-1, 1, _BLOCKS)] * 2, indexing="ij"))
_QUADRATIC = np.stack([_X**0, _X, _Y, _X * _X, _X * _Y, _Y * _Y], axis=1)


def measure_field(light: Light) -> dict[str, float]:
    """A `cover` is a share of the field. Features of the ovals are left out where there is none."""
    plane, ovals = _seen(light)
    if _too_coarse(light, plane, ovals):
        light = Light(light.field, max(light.reduced_um / 2, light.field.pixel_um))
        plane, ovals = _seen(light)
    solid = ovals.centre_od >= _HOLLOW * ovals.od
    covers = ovals.stands_for * ovals.area_px / plane.size
    dense_px = np.count_nonzero(plane < LEVELS[DENSE])
    shapeless_px = dense_px - np.count_nonzero(plane < _BLACK) - ovals.dense_oval_px
    features = {
        "ovals": float(len(solid)),
        "hollow_ovals": float(np.count_nonzero(~solid)),
        "solid_cover": float(covers[solid].sum()),
        "pale_solid_cover": float(covers[solid & (ovals.od < 0.3)].sum()),
        "dense_blobs": float(ovals.dense_blobs),
        "dense_cover": float(dense_px / plane.size),
        "shapeless_cover": float(max(shapeless_px, 0) / plane.size),
        **_bodies(plane, ovals, light.reduced_um),
        "glow": _glow(light.reduced),
    }
    if not len(solid):
        return features | {"other_colour_cover": _other_colour_cover(light.field)}
    features["ground_od"] = float(np.sort(ovals.ground_od)[2 * len(solid) // 3])
    rulers = solid & (ovals.od < _SOOT_OD) & (ovals.ground_od < GROUND_OD_UNDER_FEULGEN)
    level = _sampled(light, ovals)
    features["grain"] = _grain(level, ovals)
    if (hues := _hues(level)) is not None:
        features["blue_hue"] = float(np.median(hues[:, 1]))
        hues = np.sort(hues)
        features["least_hue"], features["most_hue"] = np.sort(hues, 0)[len(hues) // 2].tolist()
        rulers &= hues[:, 0] < _GREY_DIRT
    features["stained_ovals"] = float(np.count_nonzero(rulers))
    return features | ruler_features(ovals.area_px[rulers] * light.reduced_um**2, ovals.od[rulers])


def _seen(light: Light) -> tuple[Plane, Ovals]:
    plane = light.reduced if light.field.single_cell else _flattened(light.reduced)
    return plane, find_ovals(plane)


def _too_coarse(light: Light, plane: Plane, ovals: Ovals) -> bool:
    if light.field.pixel_um > 0.7 * light.reduced_um or plane.size > 100_000:
        return False
    if len(ovals.od):
        return bool(np.median(ovals.area_px) < _SMALL_PX)
    return bool(plane.size < 20_000 and plane.min() < LEVELS[1])


def _flattened(light: Plane) -> Plane:
    """`light` over a smooth surface through its bright parts, which evens the illumination."""
    coarse = cv2.resize(light, (4 * _BLOCKS,) * 2)
    tops = np.sort(coarse.reshape(_BLOCKS, 4, _BLOCKS, 4).swapaxes(1, 2).reshape(-1, 16))[:, -3]
    level, weighted = np.log(np.where(tops > _UNLIT, tops, 1)), _QUADRATIC.T
    for _ in range(4):
        glass = _QUADRATIC @ np.linalg.solve(weighted @ _QUADRATIC, weighted @ level)
        weighted = _QUADRATIC.T * np.where(level > glass - 0.02, 1, 0.02)
    gain = np.exp(-glass).reshape(_BLOCKS, _BLOCKS).astype(np.float32)
    return np.asarray(light * cv2.resize(gain, light.shape[::-1]), np.float32)


def _bodies(plane: Plane, ovals: Ovals, pixel_um: float) -> dict[str, float]:
    """The cover of what is no wider than a cell and no thinner than a fold, whatever its shape."""
    if np.count_nonzero(plane < LEVELS[0]) < 0.03 * plane.size:
        return {"body_cover": 0.0, "pale_body_cover": 0.0}
    usual_px = np.average(ovals.area_px, weights=ovals.area_px) if len(ovals.od) else 0
    side_um = np.clip(1.8 * usual_px**0.5 * pixel_um, 12, 30)
    wide, thin = (np.ones((max(2, round(um / pixel_um)),) * 2, np.uint8) for um in (side_um, 1.4))
    ground = cv2.morphologyEx(cv2.blur(plane, (3, 3)), cv2.MORPH_CLOSE, wide)

    def cover(mask: Mask) -> float:
        opened = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, thin)
        return cv2.countNonZero(opened) / plane.size

    bodies = plane < _PALE[1] * ground
    pale = bodies & (plane > _PALE[0] * ground)
    return {"body_cover": cover(bodies), "pale_body_cover": cover(pale)}


def _glow(light: Plane) -> float:
    """How much brighter a few spots are than the rest. In a tight crop, a fifth is glass."""
    ordered = np.sort(light[::3, ::3], axis=None)
    return float(ordered[int(0.998 * len(ordered))] / max(ordered[int(0.83 * len(ordered))], 0.02))


def _sampled(light: Light, ovals: Ovals) -> Values:
    """(N, 2, 10, channels): log10 of the field's own pixels in each oval's body and around it."""
    half = 0.5 + 0.5j
    places = (ovals.rings_px[:, 1:] + half) * light.reduced_um / light.field.pixel_um - half
    return np.log10(values_at(np.atleast_3d(light.field.pixels), places) + 1)


def _grain(level: Values, ovals: Ovals) -> float:
    """How much density varies within the usual oval. Chromatin is grainy, haemoglobin is not."""
    body = level[:, 0, :, level.shape[-1] // 2]
    return float(np.median(np.abs(body - np.roll(body, 1, axis=1)).mean(1) / ovals.od))


def _hues(level: Values) -> Values | None:
    """(N, 2): each oval's density in red and in blue over that in green."""
    if not np.ptp(level, axis=-1).any():
        return None
    density = np.sort(level[:, 1], axis=1)[:, level.shape[2] // 2] - level[:, 0].mean(1)
    return np.asarray(density[:, ::2] / np.maximum(density[:, 1:2], 0.02))


def _other_colour_cover(field: Field) -> float:
    """The cover of what absorbs red or blue, and hardly any green."""
    if field.pixels.ndim == 2:
        return 0.0
    step = max(field.pixels.shape) // 100 + 1
    sample = field.pixels[::step, ::step].reshape(-1, 3)
    red, green, blue = (sample / np.maximum(np.median(sample[::7], axis=0), 1)).T
    return float(np.mean(np.minimum(red, blue) < 0.7 * green))
