"""Small cases: which pixels are kept exactly, and that the rest serves its readers."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import small_scans
from smearscan.app import api
from smearscan.app.acquire.scan import scan
from smearscan.app.acquire.stored_crops import reclassify
from smearscan.app.case import crop_codec, files, pictures
from smearscan.app.case.integrity import find_damage
from smearscan.app.case.packed_field import pack_field
from smearscan.app.case.reader import Case
from smearscan.app.case.writer import CaseWriter
from smearscan.app.learning.stored_objects import stored_fingerprint, stored_object
from smearscan.pipelines.field import Field
from smearscan.pipelines.learner import fingerprint
from smearscan.pipelines.registry import build_protocol, choose_recipe
from tests.store.cases import case_info, cell, draw, record


@given(st.integers(1, 300), st.integers(1, 200), st.booleans(), st.sampled_from(["u1", "u2"]))
def test_pure_noise_is_kept_exactly_at_any_shape_and_depth(height, width, colour, dtype):
    shape = (height, width, 3) if colour else (height, width)
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape).astype(dtype)
    encoded = crop_codec.lossless(pixels)
    decoded = pictures.decode(encoded.name(0), encoded.content)
    np.testing.assert_array_equal(decoded, pixels, strict=True)


def stored(path, pixels, white_level, lossless_um, x_px=200.0):
    field, finding = record("f", white_level=white_level), cell(x_px, 150.0)
    with CaseWriter.create(path, case_info()) as writer:
        writer.add_field(
            pack_field(field, pixels, [finding], 4.0, False, lambda _: lossless_um), [0]
        )
    return Case.open(path)


def exposed(white_level, share=1.0, colour=True, x_px=200.0):
    drawn = cv2.GaussianBlur(draw(record("f"), [cell(x_px, 150.0)]), (0, 0), 1.5)
    noise = np.random.default_rng(0).normal(0, 1, drawn.shape)
    pixels = ((drawn + noise) * share * white_level / 255).astype(np.min_scalar_type(white_level))
    return pixels if colour else pixels[..., 1].copy()


def under(crop, pixels):
    return pixels[crop.y0_px :, crop.x0_px :][: crop.pixels.shape[0], : crop.pixels.shape[1]]


@pytest.mark.parametrize(
    ("white_level", "colour", "x_px"), [(255, True, 200.0), (4095, True, 8.0), (4095, False, 390.0)]
)
def test_a_lossless_middle_gets_its_rim_from_the_reduced_field(tmp_path, white_level, colour, x_px):
    pixels = exposed(white_level, colour=colour, x_px=x_px)
    case = stored(tmp_path, pixels, white_level, 1.0, x_px)
    middle, whole = case.stored_crop(1), case.crop(1)
    assert (middle.lossless, whole.lossless, whole.enlarged) == (True, False, False)
    assert (len(middle.pixels), len(whole.pixels)) == (41, 65)
    np.testing.assert_array_equal(api.read_crop(tmp_path, 1), whole.pixels)
    exact = api.read_crop(tmp_path, 1, whole_margin=False)
    np.testing.assert_array_equal(exact, under(middle, pixels), strict=True)
    inside = replace(middle, x0_px=middle.x0_px - whole.x0_px, y0_px=middle.y0_px - whole.y0_px)
    np.testing.assert_array_equal(under(inside, whole.pixels), middle.pixels, strict=True)
    assert np.abs(whole.pixels - under(whole, pixels).astype(float)).mean() < white_level / 200


@pytest.mark.parametrize("white_level", [255, 4095])
def test_a_near_lossless_crop_has_the_cameras_scale_and_is_learnt_from(tmp_path, white_level):
    case = stored(tmp_path, pixels := exposed(white_level), white_level, None)
    crop = case.crop(1)
    assert (crop.lossless, crop.pixels.dtype, crop.white_level) == (
        False,
        pixels.dtype,
        white_level,
    )
    assert np.abs(crop.pixels - under(crop, pixels).astype(float)).mean() < white_level / 200
    original = fingerprint(Field(pixels, 0.25, white_level), case.finding(1))
    assert stored_fingerprint(case, 1, *stored_object(case, 1)) == original


@pytest.mark.parametrize("lossless_um", [None, 1.0])
def test_a_dim_crop_is_lossless_all_over(tmp_path, lossless_um):
    crop = stored(tmp_path, pixels := exposed(4095, 0.2), 4095, lossless_um).crop(1)
    assert crop.lossless and len(crop.pixels) == 65
    np.testing.assert_array_equal(crop.pixels, under(crop, pixels))


def test_a_nucleus_is_still_shown_if_its_reduced_field_is_damaged(tmp_path):
    case = stored(tmp_path, exposed(255), 255, 1.0)
    content = bytearray((path := tmp_path / files.field_file(1)).read_bytes())
    content[500] ^= 1
    path.write_bytes(content)
    assert case.crop(1).lossless and find_damage(case)


def test_close_calls_keep_their_pixels_and_a_setting_keeps_all(tmp_path):
    (file := tmp_path / "lossless.toml").write_text("lossless_crops = true")
    usual, lossless = (build_protocol(choose_recipe("blood", None, x)) for x in (None, file))

    def called(segmented, band, blast=0.0, debris=0.0):
        chances = {"probability_segmented": segmented, "probability_band": band}
        features = chances | {"blast_probability": blast, "debris_probability": debris}
        return cell(50, 50, confidence=segmented + band, features=features)

    cells = called(0.9, 0.1), called(0.55, 0.45), called(0.75, 0, 0.25), called(1, 0, debris=0.45)
    assert [usual.lossless_margin_um(each) for each in cells] == [None, 8, 8, 8]
    assert lossless.lossless_margin_um(cells[0]) == 8


def test_a_scans_later_fields_are_coarse_but_for_their_unusual_cells(tmp_path):
    (file := tmp_path / "ours.toml").write_text("detailed_fields = 1")
    camera = {"Width": 1536, "Height": 1024, "Slide": "spherocytes"}
    request = small_scans.request(tmp_path / "case", "blood", camera, fields=2, settings_file=file)
    case = Case.open(scan(request))
    widths = [case.member(key, pictures.REDUCED).shape[1] for key in (1, 2)]
    assert widths == [768, 256]
    assert case.preview(1).shape == case.preview(2).shape == (512, 768, 3)
    cells = case.tables.cells("red-cells").query("field == 2")
    assert (cells["label"] == "spherocyte").sum() > 8  # A field's share of a shortlist.
    assert cells.query("label != 'normal'")["pictured"].all()
    again = Case.open(reclassify(case.path, tmp_path / "again"))
    assert list(again.objects()["label"]) == list(case.objects()["label"])
    assert find_damage(again) == []
