import re

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.wrong_inputs import dna as inputs
from benchmarks.wrong_inputs import dna_scenes as scenes
from smearscan.app import api
from smearscan.app.case.reader import Case
from smearscan.configs.dna_protocol import ReferenceRules
from smearscan.pipelines.dna.evidence import measure_field
from smearscan.pipelines.dna.light import Light
from smearscan.pipelines.dna.preconditions import check_preconditions
from smearscan.pipelines.dna.scale import other_magnification, ruler_features, scale_check
from smearscan.pipelines.field import Field

NO_OBJECTS = pd.DataFrame()


def measured(fields):
    """Without the networks, which the evidence does not need."""
    return pd.DataFrame(
        {"image": f"{n}.png", "pixel_um": field.pixel_um} | measure_field(Light(field, 0.7))
        for n, field in enumerate(fields)
    ).assign(focus="unknown")


def checks(fields):
    return check_preconditions(measured(fields), NO_OBJECTS, ReferenceRules())


def ruled(area_um2, iod):
    """A table of fields with these nuclei."""
    parts = np.array_split(np.random.default_rng(0).permutation(len(iod)), len(iod) // 10 + 1)
    rows = (ruler_features(area_um2[part], (iod / area_um2)[part]) for part in parts)
    return pd.DataFrame(rows).assign(pixel_um=0.2)


@pytest.mark.parametrize(
    "kind", [*inputs.wrong_kinds(), *inputs.right_kinds()], ids=lambda kind: kind.name
)
def test_each_kind_of_input_fails_its_own_check_or_none(kind):
    assert inputs.outcome(checks(kind.fields())) == kind.expected


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("blood film, in grey", "show a blood film"),
        ("fluorescence", "dark ground"),
        ("tissue in haematoxylin and eosin", "tissue section"),
        ("a stain that green does not absorb", "green light"),
        ("printed text", "print"),
        ("brown nuclei", "DAB"),
        ("bare glass", "glass is bare"),
    ],
)
def test_the_cause_is_named(name, cause):
    check, *_ = checks(next(kind for kind in inputs.wrong_kinds() if kind.name == name).fields())
    assert cause in check.detail


def test_the_scale_is_checked_in_case_a_wrong_specimen_is_overruled():
    found = checks(scenes.scaled(scenes.restained(inputs.slide(), scenes.DAB), 2))
    assert [check.precondition for check in found if check.fails] == ["specimen", "scale"]


def test_neither_bare_glass_nor_one_odd_field_stops_a_scan():
    bare, blood = scenes.simulated("blank", 3), inputs.blood()
    conclusive = [checks(each)[0].conclusive for each in (bare, blood[:1], blood * 3)]
    assert conclusive == [False, False, True]


@pytest.mark.parametrize("factor", [1 / 2.5, 1 / 1.6, 1.6, 4])
def test_the_likely_pixel_size_is_given(factor):
    _, scale = checks(scenes.scaled(inputs.slide(), factor))
    likely_um = float(re.search(r"likely near ([\d.]+) µm", scale.detail)[1])
    assert likely_um == pytest.approx(0.18, rel=0.12)


def test_a_laboratory_can_state_the_size_of_its_nuclei():
    spread = measured(scenes.scaled(inputs.slide(), 1.6))
    found = check_preconditions(spread, NO_OBJECTS, ReferenceRules(area_um2=120))
    assert inputs.outcome(found) == inputs.PASSES


@given(area_um2=st.floats(60, 220), spread=st.floats(0.1, 0.45), seed=st.integers(0, 1000))
def test_a_pure_tumour_is_neither_failed_nor_verified(area_um2, spread, seed):
    rng = np.random.default_rng(seed)
    areas, contents = area_um2 * rng.lognormal(0, spread, 500), 40 * rng.lognormal(0, 0.06, 500)
    assert scale_check(ruled(areas, contents), 55) is None


def test_a_few_normal_cells_vouch_for_a_tumour_of_two_sizes():
    rng = np.random.default_rng(0)
    areas = np.repeat([27, 70, 150], [20, 15, 400]) * rng.lognormal(0, 0.15, 435)
    contents = np.repeat([17, 45], [20, 415]) * rng.lognormal(0, 0.04, 435)
    assert scale_check(ruled(areas, contents), 55) is None
    assert not scale_check(ruled(areas[20:], contents[20:]), 55).passed


def test_any_one_image_of_a_right_slide_passes():
    fields = [*scenes.simulated("tumour", 6, 31, bare_patches=False), *scenes.sheets(2, 31)]
    assert {inputs.outcome(checks([field])) for field in fields} == {inputs.PASSES}


def test_one_nucleus_verifies_nothing():
    assert checks(scenes.simulated_crops("diploid", 1)) == []


def series(*parts, focus="unknown"):
    """Each part is a number of fields, their nuclei, and their area and density over normal."""
    rng, rows = np.random.default_rng(0), []
    for count, nuclei, area, od in parts:
        for _ in range(count):
            sizes = rng.lognormal(0, 0.2, nuclei)
            ruler = ruler_features(55 * area * sizes, 0.27 * od / sizes)
            rows.append(ruler | {"solid_cover": nuclei * area / 1000})
    return pd.DataFrame(rows).assign(focus=focus)


@pytest.mark.parametrize("focus", ["unknown", "sharp"])
@pytest.mark.parametrize(
    ("odd", "named"),
    [
        pytest.param((20, 5, 4, 1), 20, id="twice the magnification"),
        pytest.param((6, 2, 16, 1), 6, id="four times the magnification"),
        pytest.param((1, 2, 12, 1), 0, id="two giant nuclei"),
        pytest.param((20, 5, 4, 1.4), 0, id="a hyperchromatic tumour"),
        pytest.param((20, 20, 4, 1), 0, id="a pale tumour, as many to a field"),
    ],
)
def test_another_magnification_is_told_from_a_tumour(odd, named, focus):
    others = other_magnification(series((20, 20, 1, 1), odd, focus=focus), 55)
    assert others.tolist() == [False] * 20 + [bool(named)] * odd[0]


def test_large_pale_nuclei_of_many_dna_contents_are_no_enlarged_copy():
    fields = series((20, 20, 1, 1), (20, 5, 4, 1))
    densities = fields.filter(regex="ruler_.*_od").columns
    fields[densities] *= np.random.default_rng(0).lognormal(0, 0.3, (40, len(densities)))
    assert not other_magnification(fields, 55).any()


def test_giant_nuclei_here_and_there_in_a_scan_are_no_change_of_objective():
    fields = series(*[(5, 20, 1, 1), (1, 2, 12, 1)] * 10, focus="sharp")
    assert not other_magnification(fields, 55).any()


def test_a_scan_is_told_to_scan_again():
    right = inputs.slide(6, "diploid")
    fields = measured([*right, *scenes.magnified(right, 2)]).assign(focus="sharp")
    last = check_preconditions(fields, NO_OBJECTS, ReferenceRules())[-1]
    assert (last.key, last.conclusive) == (inputs.MAGNIFICATION, False)
    assert "Scan the slide again" in last.detail


def test_only_the_strays_are_named():
    right = inputs.slide()
    found = checks([*right[:2], inputs.blood()[0], *right[2:], *scenes.resized(right[:1], 0.5)])
    named = {check.key: check.images for check in found if check.precondition == "files"}
    assert named == {inputs.FOREIGN: ("2.png",), inputs.MAGNIFICATION: ("5.png",)}


def test_a_pen_mark_in_a_scan_is_no_stray_image():
    inked = inputs.slide()[0].pixels.copy()
    inked[:, :1250] //= np.uint8([9, 5, 3])
    scanned = measured([*inputs.slide(), Field(inked, 0.18)]).assign(focus="sharp")
    found = check_preconditions(scanned, NO_OBJECTS, ReferenceRules())
    assert inputs.outcome(found) == inputs.PASSES


def test_a_dark_nucleus_that_fills_its_crop_passes():
    pixels = cv2.circle(np.full((61, 61), 220, np.uint8), (30, 30), 29, 50, -1)
    assert inputs.outcome(checks([Field(pixels, 0.1, single_cell=True)])) == inputs.PASSES


def test_fields_of_an_earlier_release_are_left_out():
    old = pd.DataFrame({"image": ["old.png"] * 9, "pixel_um": 0.18})
    for fields in (old[:0], old):
        assert inputs.protocol().check_preconditions(fields, NO_OBJECTS) == []
    resumed = pd.concat([old, measured(inputs.slide())], ignore_index=True)
    assert inputs.protocol().check_preconditions(resumed, NO_OBJECTS) == checks(inputs.slide())


@given(
    shape=st.tuples(st.integers(1, 90), st.integers(1, 90)),
    channels=st.sampled_from([(), (3,)]),
    top=st.sampled_from([0, 1, 255, 65535]),
    pixel_um=st.sampled_from([0.04, 0.3, 1]),
    single_cell=st.booleans(),
)
def test_any_image_gives_finite_evidence_and_no_stray(shape, channels, top, pixel_um, single_cell):
    pixels = np.random.default_rng(0).integers(0, top + 1, shape + channels, np.uint16)
    table = measured([Field(pixels, pixel_um, 65535, single_cell=single_cell)])
    assert np.isfinite(table.drop(columns=["image", "focus"])).all(axis=None)
    found = check_preconditions(table, NO_OBJECTS, ReferenceRules())
    assert {check.key for check in found} <= {inputs.SPECIMEN, inputs.SCALE}


def test_a_blood_film_is_stored_in_full_and_gives_no_figure(tmp_path):
    for n, field in enumerate(inputs.blood()):
        cv2.imwrite(str(tmp_path / f"{n}.png"), field.pixels[..., ::-1])
    images = sorted(tmp_path.glob("*.png"))
    case = api.analyze(images, "dna", tmp_path / "case", pixel_um=0.075, profile="oral")
    result = Case.open(case).assess().result
    assert (result.verdict, result.figures, result.urgent) == ("inadequate", (), False)
    assert "blood film" in result.reasons[0]
    assert len(api.read_table(case)) > 50
