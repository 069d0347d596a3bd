import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smearscan.configs.geometry import Region
from smearscan.drivers.sharpness import sharpness
from smearscan.simulators.imaging import photograph, pixel_to_um, portrait
from smearscan.simulators.settings import Optics
from smearscan.simulators.slides import make_slide

SMALL = Optics(width=340, height=256)
IDEAL = Optics(noise=0, glare=0, dark_offset=0, bit_depth=16, dust=0, vignetting=0)
FEULGEN, BLANK = make_slide("ladder", 1, density=0.3), make_slide("blank")
NUCLEI = [
    item
    for item in FEULGEN.objects(Region.between(19_500, 9500, 20_500, 10_500))
    if item.label in ("epithelial", "leukocyte")
]


def but(optics, **changes):
    return optics.model_copy(update=changes)


def passed(item, optics=IDEAL, defocus_um=0):
    """Green transmission around one nucleus, against the same picture without it."""
    bare = make_slide("ladder", 1, density=0)
    shot, glass = (portrait(s, item, optics, defocus_um, size_um=30) for s in (FEULGEN, bare))
    return shot.pixels[..., 1] / glass.pixels[..., 1]


def test_nuclei_obey_beer_and_lambert():
    measured = np.array([-np.log10(passed(item)).sum() * 0.18**2 for item in NUCLEI[:15]])
    ratios = measured / [item.iod for item in NUCLEI[:15]]
    assert 0.94 < np.median(ratios) < 1
    assert np.corrcoef(measured, [item.dna_c for item in NUCLEI[:15]])[0, 1] > 0.99


def test_blur_keeps_the_light_and_so_loses_density():
    dense = next(item for item in NUCLEI if item.label == "leukocyte")
    sharp, blurred = passed(dense), passed(dense, defocus_um=5)
    assert (1 - blurred).sum() == pytest.approx((1 - sharp).sum(), rel=0.01)
    assert np.log(blurred).sum() / np.log(sharp).sum() < 0.8


@pytest.mark.parametrize("blur", ["gaussian", "disc"])
def test_blur_grows_with_defocus_and_faster_at_a_high_aperture(blur):
    def curve(aperture):
        optics = but(IDEAL, aperture=aperture, blur=blur)
        shots = (portrait(FEULGEN, NUCLEI[0], optics, um) for um in (0, 1, 2, 4))
        scores = np.array([sharpness(shot.pixels, 0.18) for shot in shots])
        return scores / scores[0]

    assert (np.diff(curve(0.65)) < 0).all() and (curve(0.65) < curve(0.4))[1:].all()


def test_red_and_blue_come_into_focus_beside_green():
    heights_um = np.arange(-0.6, 0.61, 0.1)
    stack = [portrait(FEULGEN, NUCLEI[0], IDEAL, um).pixels for um in heights_um]
    best = [np.argmax([sharpness(p[..., c].copy(), 0.18) for p in stack]) for c in range(3)]
    assert heights_um[best] == pytest.approx([0.3, 0, -0.4], abs=0.01)


def test_noise_grows_with_the_root_of_the_light_above_a_dark_offset():
    def level_and_noise(lamp):
        optics = but(SMALL, lamp=lamp, bit_depth=16)
        one, other = (photograph(BLANK, 0, 0, optics, seed=s).pixels[..., 1] for s in (1, 2))
        return one.mean() / 65535, np.std(one - other.astype(float)) / math.sqrt(2) / 65535

    (dark, read), (_, quarter), (_, full) = map(level_and_noise, (0, 0.25, 1))
    assert dark == pytest.approx(0.016, abs=0.001) and read > 0.001
    assert (full**2 - read**2) / (quarter**2 - read**2) == pytest.approx(4, rel=0.05)


def test_the_corners_are_darker_and_dust_stays_with_the_camera():
    optics = but(IDEAL, width=340, height=256, vignetting=0.15)
    clean = cv2.blur(photograph(BLANK, 0, 0, optics).pixels[..., 1], (3, 3))
    assert 0.14 < 1 - clean.min() / clean.max() < 0.18
    here, there = (photograph(BLANK, x, 0, but(optics, dust=6)).pixels[..., 1] for x in (0, 900))
    assert (here == there).all() and (here / clean).min() < 0.95


def test_an_opaque_speck_shows_two_per_cent_of_glare():
    target = make_slide("target")
    speck = max(target.objects(Region.between(0, 0, 500, 500)), key=lambda item: item.diameter_um)
    green = portrait(target, speck, but(IDEAL, glare=SMALL.glare)).pixels[..., 1]
    assert green.min() / green.mean() == pytest.approx(0.02, abs=0.001)


@given(st.integers(0, 7), st.floats(-12, 12), st.floats(-12, 12))
def test_an_object_lies_where_the_truth_says(orientation, right_um, down_um):
    optics, item = but(SMALL, orientation=orientation), NUCLEI[0]
    shot = photograph(FEULGEN, item.x_um - right_um, item.y_um - down_um, optics, item.lift_um)
    seen = shot.find(item)
    from_centre_px = np.array([seen.x_px - 169.5, seen.y_px - 127.5])
    assert pixel_to_um(optics) @ from_centre_px == pytest.approx([right_um, down_um], abs=1e-6)
    height, width = seen.mask.shape
    around = shot.pixels[seen.y0 : seen.y0 + height, seen.x0 : seen.x0 + width, 1]
    assert np.mean((around < 0.8 * np.median(shot.pixels[..., 1])) == seen.mask) > 0.93


def test_the_camera_is_turned_by_half_a_degree():
    (across, _), (down, _) = pixel_to_um(SMALL)
    assert math.degrees(math.atan2(down, across)) == pytest.approx(0.5)
