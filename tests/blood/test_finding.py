from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.blood_fields import DEGRADATIONS, painted
from benchmarks.matching import dice, match
from smearscan.configs.errors import UserError
from smearscan.pipelines.blood import finder
from smearscan.pipelines.blood.published.features import FEATURES
from smearscan.pipelines.blood.segmentation import FINDERS, outline_cells
from smearscan.pipelines.field import Field
from tests.blood.smears import PIXEL_UM, centres, protocol, smear


def found_px(field, name="default"):
    return np.reshape([cell.centre_px for cell in outline_cells(field, name)[0]], (-1, 2))


def assert_each_once(field, cells):
    found, whole = found_px(field), [cell for cell in cells if cell.whole]
    assert len(match(found, centres(whole), 3 / PIXEL_UM)) == len(whole) >= 8
    assert len(match(found, centres(cells), 8 / PIXEL_UM)) == len(found)


def test_each_cell_of_a_leukaemic_field_is_found_once_though_they_touch():
    field, cells = smear()
    assert sum(bool(cell.item.neighbours) for cell in cells) >= 2
    assert_each_once(field, cells)


@pytest.mark.parametrize("spoiler", DEGRADATIONS)
def test_poor_light_and_a_wrong_pixel_size_do_not_matter(spoiler):
    field, cells = smear()
    assert_each_once(DEGRADATIONS[spoiler](field), cells)


def test_outlines_follow_the_cell_and_its_nucleus():
    field, cells = smear("mixed")
    found, _ = outline_cells(field)
    bodies, nuclei = [], []
    for i, j in match([cell.centre_px for cell in found], centres(cells), 3 / PIXEL_UM):
        cell, true = found[i], cells[j]
        box = np.s_[true.y0 : true.y0 + len(true.mask), true.x0 : true.x0 + true.mask.shape[1]]
        bodies.append(dice(painted(field, cell.outlines_px(cell.body))[box], true.mask))
        nuclei.append(dice(painted(field, cell.outlines_px(cell.nucleus))[box], true.nucleus))
    assert np.median(bodies) > 0.93
    assert np.median(nuclei) > 0.9


@pytest.mark.parametrize("name", FINDERS)
@pytest.mark.parametrize("x_um", [9000, 20_000, 39_000], ids=["thick", "monolayer", "bare"])
def test_a_field_without_leukocytes_gives_none(name, x_um):
    field, cells = smear("leukopenic", x_um=x_um, density=1)
    assert not cells
    assert not len(found_px(field, name))


@pytest.mark.parametrize("level", [0, 3, 40, 255])
def test_noise_in_the_dark_or_in_saturation_gives_no_cell(level):
    noise = np.random.default_rng(level).normal(level, 2, (400, 400, 3))
    assert not len(found_px(Field(noise.clip(0, 255).astype(np.uint8), 0.2)))


def test_twelve_bits_give_the_cells_that_eight_do():
    field, _ = smear()
    deep = Field(field.pixels.astype(np.uint16) * 16, PIXEL_UM, 4095)
    np.testing.assert_allclose(found_px(deep), found_px(field), atol=1)


def test_tiles_leave_no_seam(monkeypatch):
    field, _ = smear()
    whole = found_px(field)
    monkeypatch.setattr(finder, "TILE_PX", 96)
    np.testing.assert_allclose(found_px(field), whole, atol=0.5)


def test_a_crop_gives_its_central_cell_whatever_lies_beside_it():
    field, cells = smear()
    cell = next(each for each in cells if each.whole and each.item.neighbours)
    crop = cv2.getRectSubPix(field.pixels, (240, 240), (cell.x_px, cell.y_px))
    (finding,) = protocol().analyse(Field(crop, PIXEL_UM, single_cell=True)).findings
    assert np.hypot(finding.x_px - 119.5, finding.y_px - 119.5) * PIXEL_UM < 2
    assert finding.accepted


@given(
    shape=st.tuples(st.integers(1, 200), st.integers(1, 200)),
    corner=st.tuples(st.integers(0, 500), st.integers(0, 800)),
    pixel_um=st.floats(0.01, 0.35),
    name=st.sampled_from(list(FINDERS)),
)
def test_any_crop_gives_one_object_with_sixteen_finite_features(shape, corner, pixel_um, name):
    pixels = smear()[0].pixels[corner[0] :, corner[1] :][: shape[0], : shape[1]].copy()
    crop = Field(pixels, pixel_um, single_cell=True)
    (finding,) = protocol(finder=name).analyse(crop).findings
    assert np.isfinite([finding.features[feature] for feature in FEATURES]).all()


def test_cells_on_the_edge_are_cut_and_whole_sharp_ones_are_accepted():
    field, cells = smear()
    halved = next(cell for cell in cells if cell.whole and cell.x_px > 500)
    part = replace(field, pixels=field.pixels[:, : round(halved.x_px)].copy())
    findings = protocol().analyse(part).findings
    pairs = match(centres(findings), centres(cells), 6 / PIXEL_UM)
    reasons = {j: findings[i].reject_reason for i, j in pairs}
    assert reasons[cells.index(halved)] == "cut"
    inside = [j for j in reasons if cells[j].whole and cells[j].x_px < halved.x_px - 70]
    assert {reasons[j] for j in inside} == {""}


def test_blurred_cells_are_still_found_and_are_rejected():
    field, cells = smear(defocus_um=3.0)
    findings = protocol().analyse(field).findings
    assert len(findings) >= sum(cell.whole for cell in cells)
    assert {each.reject_reason for each in findings} <= {"defocused", "cut"}


def test_grey_and_coarse_images_are_refused_with_the_reason():
    field, _ = smear()
    with pytest.raises(UserError, match="grey"):
        protocol().analyse(replace(field, pixels=field.pixels[..., 1].copy()))
    with pytest.raises(UserError, match="too coarse"):
        protocol().analyse(replace(field, pixel_um=0.5))


def test_nothing_is_counted_in_a_grey_image_that_was_tinted():
    field, _ = smear()
    sepia = (field.pixels[..., 1:2] * (1.0, 0.9, 0.7)).astype(np.uint8)
    assert not any(each.accepted for each in protocol().analyse(Field(sepia, PIXEL_UM)).findings)


def test_only_the_monolayer_is_suitable():
    thick, monolayer, tail, bare = (
        protocol().suitability(smear("leukopenic", x_um=x_um, density=1)[0])
        for x_um in (7000, 20_000, 33_000, 39_000)
    )
    assert monolayer > 0.9
    assert max(thick, tail) < 0.35
    assert bare == 0
