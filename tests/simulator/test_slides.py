import tracemalloc
from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.drivers.sharpness import sharpness
from smearscan.simulators.imaging import photograph
from smearscan.simulators.settings import SLIDE, START_UM, Optics
from smearscan.simulators.slides import make_slide

MIDDLE = Region.between(18_500, 8500, 21_500, 11_500)
BLOOD_FIELDS = 3000**2 / (4080 * 3072 * 0.075**2)
PLAIN = Optics(width=200, height=160, angle_deg=0, noise=0, dust=0, vignetting=0, glare=0)


@given(st.integers(0, 10_000))
def test_the_surface_starts_within_15_um_and_tilts_by_up_to_3_um_a_mm(seed):
    surface = make_slide("blank", seed).surface
    x_um, y_um = (axis.ravel() for axis in np.mgrid[0:40_000:40j, 0:20_000:20j])
    heights_um = np.array([surface.height_um(*at) for at in zip(x_um, y_um, strict=True)])
    plane = np.column_stack([x_um / 1000, y_um / 1000, np.ones(len(x_um))])
    fit = np.linalg.lstsq(plane, heights_um)[0]
    assert abs(surface.height_um(*START_UM)) <= 15 and 0.9 < np.hypot(*fit[:2]) < 3.1
    assert 1.8 < np.abs(heights_um - plane @ fit).max() < 3


@given(st.sampled_from(["aneuploid", "leukaemic"]), st.floats(0, 39_000), st.floats(0, 19_000))
def test_a_place_holds_the_same_objects_whatever_was_seen_before(name, x_um, y_um):
    inner, used = Region.between(x_um, y_um, x_um + 200, y_um + 200), make_slide(name, 3)
    outer = used.objects(Region.between(x_um - 150, y_um - 150, x_um + 200, y_um + 200))
    expected = [item for item in outer if inner.contains(item.x_um, item.y_um)]
    assert make_slide(name, 3).objects(inner) == expected


def test_a_feulgen_slide_has_everything_that_troubles_a_real_one():
    objects = make_slide("diploid", 2).objects(MIDDLE)
    assert {item.label for item in objects} == {"epithelial", "leukocyte", "doublet", "debris"}
    lifts_um = np.abs([item.lift_um for item in objects if item.lift_um])
    assert len(lifts_um) / len(objects) == pytest.approx(0.1, abs=0.02)
    assert 2 <= lifts_um.min() < 3 and 14 < lifts_um.max() <= 15
    strip = make_slide("diploid", 2).objects(Region.between(0, 5000, 40_000, 5184))
    per_field = np.histogram([item.x_um for item in strip], np.arange(0, 40_000, 245))[0]
    assert (per_field == 0).mean() > 0.02 and np.median(per_field) > 6


def test_only_an_aneuploid_slide_has_a_stemline_and_nuclei_above_5c():
    def contents(name):
        objects = make_slide(name, 2, stemline_c=3).objects(MIDDLE)
        return np.array([item.dna_c for item in objects if item.label == "epithelial"])

    diploid, aneuploid = contents("diploid"), contents("aneuploid")
    assert diploid.max() < 4.5 and np.mean(np.abs(diploid - 2) < 0.15) > 0.94
    assert (aneuploid > 5).any() and np.mean(np.abs(aneuploid - 3) < 0.3) > 0.1


@pytest.mark.parametrize(("name", "a_field"), [("healthy", 1), ("leukaemic", 15)])
def test_a_smear_has_its_leukocytes_platelets_and_artefacts(name, a_field):
    objects = make_slide(name, 2).objects(MIDDLE)
    labels = Counter(item.label for item in objects)
    cells = labels.total() - labels["platelet"] - labels["deposit"]
    assert cells / BLOOD_FIELDS == pytest.approx(a_field, rel=0.25)
    assert labels["platelet"] and labels["deposit"] and any(item.neighbours for item in objects)
    assert (labels["blast"] > 0.3 * cells and labels["smudge"] > 0) == (name == "leukaemic")


def test_a_smear_thins_from_its_thick_part_to_its_tail():
    smear, optics = make_slide("healthy", 2), PLAIN.model_copy(update={"pixel_um": 1.0})
    greens = (photograph(smear, x, 10_000, optics).pixels[..., 1] for x in (6e3, 2e4, 3e4, 3.9e4))
    thick, monolayer, tail, glass = (np.mean(green < 190) for green in greens)
    assert thick > 0.85 > monolayer > 0.4 > tail > glass == 0


def test_memory_stays_bounded_over_the_whole_slide():
    slide, held = make_slide("diploid", density=0.2), []
    tracemalloc.start()
    for y_um in np.linspace(500, SLIDE.y1_um - 500, 6):
        slide.objects(Region.between(0, y_um, SLIDE.x1_um, y_um))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] < 1.3 * held[2]


def write_spot(path, x_px, sigma=1.0):
    picture = np.full((120, 160, 3), 240, np.uint8)
    cv2.circle(picture, (x_px, 40), 10, (150, 30, 90), -1)
    cv2.imwrite(str(path), cv2.GaussianBlur(picture, (0, 0), sigma))


def test_mounted_images_appear_where_their_placements_say(tmp_path):
    for name, x_px in (("a.png", 30), ("b.TIF", 120)):
        write_spot(tmp_path / name, x_px)
    slide = make_slide(str(tmp_path), image_pixel_um=0.25)
    for placement, x_px in zip(slide.placements, (30, 120), strict=True):
        pixels = photograph(slide, *placement.to_slide_um(x_px, 40), PLAIN).pixels[50:110, 70:130]
        assert np.argwhere(pixels[..., 1] < 100).mean(axis=0) == pytest.approx(29.5, abs=0.5)
        assert pixels[30, 30, 2] > pixels[30, 30, 0] > pixels[30, 30, 1]


def test_a_mounted_stack_is_sharpest_at_its_own_sharpest_plane(tmp_path):
    for plane, sigma in enumerate((6, 4, 2, 0.5, 2)):
        write_spot(tmp_path / f"z{plane}.png", 80, sigma)
    slide = make_slide(str(tmp_path), image_pixel_um=0.25, plane_step_um=1.5)
    heights_um = np.arange(-4.5, 5, 1.5)
    scores = [sharpness(photograph(slide, *START_UM, PLAIN, um).pixels, 0.18) for um in heights_um]
    assert heights_um[np.argmax(scores)] == 1.5


def test_a_slide_that_cannot_be_mounted_is_refused(tmp_path):
    with pytest.raises(UserError, match="There is no slide"):
        make_slide("helthy")
    with pytest.raises(UserError, match="holds no images"):
        make_slide(str(tmp_path))
    (tmp_path / "torn.png").write_bytes(b"\x89PNG")
    with pytest.raises(UserError, match=r"torn\.png"):
        make_slide(str(tmp_path), image_pixel_um=0.25)
