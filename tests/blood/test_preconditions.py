import re

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.wrong_inputs import blood_scenes as scenes
from benchmarks.wrong_inputs.blood import (
    FOREIGN,
    INPUTS,
    MAGNIFICATION,
    PASSES,
    PLACE,
    SCALE,
    SPECIMEN,
    protocol,
    single_cells,
    tables,
)
from smearscan.app import api
from smearscan.app.case.reader import Case
from smearscan.configs.geometry import Region
from smearscan.pipelines.blood.discs import find_discs
from smearscan.pipelines.blood.evidence import measure_evidence
from smearscan.pipelines.blood.survey import find_monolayer
from smearscan.pipelines.field import Field


def checks(fields, objects):
    return {check.key: check for check in protocol().check_preconditions(fields, objects)}


@pytest.mark.parametrize("given_input", INPUTS, ids=lambda each: each.name)
def test_a_wrong_input_fails_the_check_for_its_cause_and_a_right_one_fails_none(given_input):
    failed = [check for check in given_input.checks() if check.fails]
    assert ([check.key for check in failed] or [PASSES]) == [given_input.expected]
    assert all(given_input.cause in check.detail for check in failed)


@pytest.mark.parametrize("factor", [0.1, 0.5, 1.7])
def test_a_wrong_scale_is_answered_with_the_likely_pixel_size(factor):
    detail = checks(*tables([scenes.scaled(factor)(scenes.film()[0])]))[SCALE].detail
    likely_um = float(re.search(r"probably about ([\d.]+) µm", detail)[1])
    assert likely_um == pytest.approx(scenes.PIXEL_UM, rel=0.1)


@settings(max_examples=15, deadline=None)
@given(st.floats(0.1, 10))
def test_the_ruler_does_not_rest_on_the_stated_scale(factor):
    evidence = measure_evidence(scenes.scaled(factor)(scenes.film()[0]), [])
    assert evidence["red_cell_um"] / factor == pytest.approx(7.3, rel=0.12)


@given(st.floats(4.5, 17))
def test_a_disc_is_measured_whatever_its_pallor(radius_px):
    distance = np.hypot(*(np.indices((64, 64)) - 31.3))
    ring = (radius_px + 0.5 - distance).clip(0, 1) * np.where(distance < radius_px / 2, 0.3, 1)
    discs = find_discs(np.uint8(220 - 70 * ring))
    assert discs.radii_px == pytest.approx([radius_px], rel=0.07)


@settings(max_examples=25, deadline=None)
@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from([0, 3, 255]), st.floats(0.01, 0.35))
def test_any_image_gives_finite_evidence(height, width, brightest, pixel_um):
    pixels = np.random.default_rng(0).integers(0, brightest + 1, (height, width, 3), np.uint8)
    assert np.isfinite(list(measure_evidence(Field(pixels, pixel_um), []).values())).all()


def test_the_scale_is_checked_in_case_wrong_colours_are_overruled():
    found = checks(*tables([scenes.scaled(0.5)(scenes.in_order(0, 2, 1)(scenes.film()[0]))]))
    assert found[SPECIMEN].fails and found[SCALE].fails


@pytest.mark.parametrize(("usual", "passed"), [(4, False), (100, True)])
def test_many_images_with_few_red_cells_each_show_another_magnification(usual, passed):
    fields, objects = tables(scenes.film()[:1])
    closer = fields.assign(red_cells=4.0, red_cells_typical=1.0, red_cell_um=17.0)
    mixed = pd.concat([fields] * usual + [closer] * 2, ignore_index=True)
    assert (MAGNIFICATION not in checks(mixed, objects)) == passed


@pytest.mark.parametrize("dye", [(1.85, 1, 0.65), (0.9, 1, 1.35), (0.68, 1, 0.3)])
def test_no_channel_order_is_blamed_for_a_film_in_one_dye(dye):
    check = checks(*tables(list(map(scenes.in_one_dye(*dye), scenes.film()))))[SPECIMEN]
    assert check.fails
    assert not re.search("swapped|order", check.detail)


def test_a_deep_stain_without_leukocytes_shows_that_it_is_too_blue():
    fields, objects = tables(scenes.film())
    fields = fields.assign(red_cell_green=0.6, nucleus_red=0.0, nucleus_green=0.0, nucleus_blue=0.0)
    right = fields.assign(red_cell_red=0.18, red_cell_blue=0.27)
    swapped = fields.assign(red_cell_red=0.27, red_cell_blue=0.18)
    assert [checks(each, objects)[SPECIMEN].passed for each in (right, swapped)] == [True, False]


def test_crops_without_red_cells_are_neither_failed_nor_vouched_for():
    assert checks(*tables(single_cells(scenes.film, 15))) == {}


def test_bare_glass_is_no_reason_to_stop_a_scan():
    check = checks(*tables(scenes.empty("blank")))[SPECIMEN]
    assert check.fails
    assert not check.conclusive


def test_bare_glass_beside_a_film_is_harmless():
    found = checks(*tables(scenes.film()[:1] + 10 * scenes.empty("blank")))
    assert found[SPECIMEN].passed
    assert FOREIGN not in found


def test_fields_of_the_first_release_get_no_check():
    fields, objects = tables(scenes.feulgen()[:1])
    old = fields[["image", "focus", "pixel_um", "width_px", "height_px", "red_cell_cover"]]
    assert checks(old, objects) == {}
    assert checks(pd.concat([old, fields], ignore_index=True), objects)[SPECIMEN].fails


@pytest.mark.parametrize(
    ("places", "passed"), [([0, 1] + 20 * [2], True), ([0, 2, 3], False), ([0], True)]
)
def test_the_place_is_that_of_most_fields_with_leukocytes(places, passed):
    fields, objects = tables(scenes.film()[:2] + scenes.film("healthy", x_um=7000)[:2])
    cells = objects.iloc[[0] * len(places)].assign(label="neutrophil", accepted=True, field=places)
    assert checks(fields, cells)[PLACE].passed == passed


@pytest.mark.parametrize(("top", "bottom"), [(0, 7000), (13_000, 20_000)])
def test_the_survey_finds_a_smear_that_lies_beside_the_middle(top, bottom):
    def probe(x_um, y_um):
        return (top < y_um < bottom) * max(0, 1 - abs(x_um - 29_600) / 6000)

    area = find_monolayer(Region.between(2000, 4000, 38_000, 16_000), probe, print)
    assert probe(area.hints["start_x_um"], area.region.centre_um[1]) >= 0.95


def test_the_survey_says_when_the_region_holds_no_monolayer():
    said = []
    find_monolayer(Region.between(0, 0, 9000, 9000), lambda x, y: 0.5, said.append)
    assert "No monolayer" in said[-1]


def test_a_stray_picture_is_named_and_does_not_hide_a_leukaemia(tmp_path):
    (folder := tmp_path / "images").mkdir()
    images = {f"{n}.png": field for n, field in enumerate(scenes.film())}
    images["stray.png"] = scenes.sample_picture("astronaut.png")[0]
    for name, field in images.items():
        pixels = cv2.resize(field.pixels, (scenes.WIDTH, scenes.HEIGHT))
        cv2.imwrite(str(folder / name), pixels[..., ::-1])
    case = api.analyze(folder, "blood", tmp_path / "case", pixel_um=scenes.PIXEL_UM)
    result = Case.open(case).assess().result
    assert (result.verdict, result.urgent) == ("inadequate", True)
    assert [(each.key, each.images) for each in result.checks if each.fails] == [
        (FOREIGN, ("stray.png",))
    ]
