import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ploidy.cases import IOD_A_C, assess, case, failed, figures, group, healthy, leukocytes


def scale_error(objects, assessment):
    return abs(np.nanmedian(assessment.derived["dna_c"] / objects["true_c"]) - 1)


@given(
    stemline_c=st.floats(2.4, 6),
    normal=st.integers(60, 300),
    white=st.sampled_from([0, 5, 20, 200]),
    stain=st.floats(0.2, 5),
)
def test_a_tumour_that_outnumbers_normal_cells_is_never_the_reference(
    stemline_c, normal, white, stain
):
    tumour = group(3000, stemline_c, 0.035), group(300, 2 * stemline_c, 0.035)
    objects = case(group(normal, 2), leukocytes(white), *tumour)
    objects["iod"] *= stain
    found = assess(objects)
    assert scale_error(objects, found) < 0.015
    assert found.result.verdict == "suspicious"


def test_leukocytes_are_the_reference_when_no_normal_epithelium_is_left():
    objects = case(group(900, 3), group(90, 6), leukocytes(60))
    found = assess(objects)
    assert set(objects["label"][found.derived["is_reference"]]) == {"leukocyte"}
    assert found.result.verdict == "suspicious"


def test_a_handful_of_normal_cells_under_a_tumour_is_inadequate_not_negative():
    result = assess(case(group(12, 2), group(3000, 3), group(90, 6))).result
    assert (result.verdict, failed(result)) == ("inadequate", ["reference_cells"])


def test_a_reference_that_nothing_confirms_leaves_a_negative_provisional_until_it_is_seen():
    objects = case(group(5000, 2.4))
    found = assess(objects)
    assert (found.result.verdict, found.result.provisional) == ("negative", True)
    objects.loc[found.deciding, "shown"] = True
    seen = assess(objects).result
    assert not seen.provisional and "only their looks can rule out a pure" in seen.reasons[-1]


def test_enlarged_nuclei_that_nothing_confirms_are_never_negative_until_a_person_chooses_them():
    objects = case(group(5000, 3.2))
    result = assess(objects).result
    assert (result.verdict, failed(result)) == ("inadequate", ["reference_size"])
    objects.loc[:60, "reference"] = 1
    assert assess(objects).result.verdict == "negative"


@pytest.mark.parametrize("stemline_c", [2.4, 2.7])
@pytest.mark.parametrize("area_um2", [50.0, 62.0])
def test_a_tumour_with_nuclei_of_normal_size_is_not_the_reference(stemline_c, area_um2):
    tumour = group(5000, stemline_c, 0.035, area_um2=area_um2), group(200, 2 * stemline_c)
    objects = case(group(150, 2), *tumour)
    found = assess(objects)
    assert scale_error(objects, found) < 0.01 and found.result.verdict == "suspicious"


def test_leukocytes_with_the_usual_real_cv_still_give_a_pure_tumour_away():
    result = assess(case(group(5000, 3.2, area_um2=55.0), leukocytes(300, cv=0.08))).result
    assert (result.verdict, result.urgent) == ("inadequate", True)


@given(st.integers(10, 400))
def test_fragments_below_the_normal_cells_never_give_a_wrong_scale(count):
    fragments = group(count, 1, iod=np.random.default_rng(count).uniform(0.5, 14, count))
    objects = case(group(2000, 2), fragments)
    found = assess(objects)
    assert scale_error(objects, found) < 0.01 or found.result.verdict == "inadequate"


def test_a_hypodiploid_tumour_is_told_from_normal_cells_by_its_size():
    objects = case(group(200, 2), group(900, 1.6, area_um2=90.0), group(90, 3.2))
    found = assess(objects)
    assert scale_error(objects, found) < 0.01
    assert found.result.verdict == "suspicious"


def test_small_tumour_cells_called_leukocytes_do_not_set_the_scale():
    objects = case(group(100, 2), group(900, 3), leukocytes(50), leukocytes(200, 3))
    assert scale_error(objects, assess(objects)) < 0.01


def test_pale_leukocytes_called_epithelial_do_not_make_healthy_cells_aneuploid():
    mistaken = leukocytes(40, 1.76, label="epithelial")
    objects = case(group(5000, 2), group(15, 4), leukocytes(200, 1.76), mistaken)
    found = assess(objects)
    assert scale_error(objects, found) < 0.01
    assert found.result.verdict == "negative"


def test_the_reviewer_can_replace_the_reference():
    objects = case(group(600, 2), group(40, 3))
    objects.loc[601:, "reference"] = 1
    derived = assess(objects).derived
    assert derived.index[derived["is_reference"]].tolist() == list(range(601, 641))
    assert derived["dna_c"].loc[601:].mean() == pytest.approx(2)


def test_the_reviewer_can_rule_cells_out_of_the_reference():
    objects = healthy()
    objects.loc[:100, "reference"] = 0
    assert not assess(objects).derived["is_reference"].loc[:100].any()


@pytest.mark.parametrize(
    ("objects", "check"),
    [
        (healthy(group(30, 2, saturated=0.2), normal=600), "saturation"),
        (case(group(20, 2)), "reference_cells"),
        (case(group(600, 2, cv=0.13)), "reference_cv"),
        (case(group(299, 2)), "nuclei"),
        (healthy(group(400, 2, reject_reason="defocused"), normal=600), "focus"),
        (case(group(600, 2.4), leukocytes(70)), "agreement_with_leukocytes"),
        (case(group(600, 2, 0.04).eval("area_um2 = 3 * iod")), "area_and_density"),
    ],
)
def test_a_failed_check_is_inadequate_and_gives_its_reason(objects, check):
    result = assess(objects).result
    assert result.verdict == "inadequate"
    (detail,) = (each.detail for each in result.checks if each.key == check and not each.passed)
    assert detail in result.reasons


def test_rare_nuclei_on_an_unsound_scale_are_named_but_not_believed():
    result = assess(healthy(group(5, 8), group(300, 2, saturated=0.2))).result
    assert result.verdict == "inadequate"
    assert "Unconfirmed: 5 nuclei at or above 5c." in result.reasons


def test_rare_nuclei_in_a_small_sample_stay_suspicious():
    result = assess(case(group(100, 2), group(5, 8))).result
    assert (result.verdict, failed(result)) == ("suspicious", ["nuclei"])


def test_a_case_without_objects_is_inadequate():
    columns = ["field", "accepted", "reject_reason", "label", "shown", "corrected", "reference"]
    found = assess(healthy()[columns].iloc[:0])
    assert found.result.verdict == "inadequate"
    assert figures(found.result)["nuclei"] == len(found.deciding) == 0


def test_the_daily_check_is_given_the_reference_checks_and_no_others():
    quality = assess(case(group(600, 2, cv=0.13))).quality_control
    assert [(each.key, each.passed) for each in quality.checks] == [
        ("reference_cells", True),
        ("reference_cv", False),
        ("reference_error", True),
    ]
    assert quality.reference_cv_percent == pytest.approx(13, abs=1.5)


@pytest.mark.parametrize(("normal", "white"), [(5, 0), (0, 3), (2, 2)])
def test_a_few_normal_cells_beneath_a_pure_tumour_are_urgent_and_must_be_seen(normal, white):
    objects = case(group(5000, 3, area_um2=55.0), group(normal, 2), leukocytes(white))
    found, beneath = assess(objects), objects.index[5000:]
    assert (failed(found.result), found.result.urgent) == (["reference_lowest"], True)
    assert set(beneath) <= set(found.deciding)
    objects.loc[beneath, ["accepted", "reject_reason", "corrected"]] = False, "artefact", True
    assert assess(objects).result.verdict == "negative"


def test_a_pure_tumour_is_not_confirmed_by_its_own_smallest_nuclei():
    areas_um2 = 55 * np.random.default_rng(0).lognormal(0, 0.3, 5500)
    labels = np.where(areas_um2 < 30, "leukocyte", "epithelial")
    tumour = group(5500, 3, area_um2=areas_um2, label=labels)
    assert assess(case(tumour)).result.provisional
    assert failed(assess(case(tumour, leukocytes(9))).result) == ["reference_lowest"]
    assert not assess(case(tumour, leukocytes(100, 3))).result.provisional


@pytest.mark.parametrize(("white", "checks"), [(0, ["reference_dividing"]), (70, [])])
def test_a_dividing_reference_needs_leukocytes_to_confirm_it(white, checks):
    result = assess(case(group(5000, 2), group(300, 4), leukocytes(white))).result
    assert (failed(result), result.urgent) == (checks, bool(checks))


@given(st.integers(3, 600), st.floats(0.05, 0.3))
def test_a_tail_of_degenerate_nuclei_leaves_a_healthy_slide_negative(count, loss):
    tail = group(count, 2, iod=2 * IOD_A_C * np.linspace(0, 1, count + 2)[1:-1] ** loss)
    assert assess(case(group(5000, 2), tail)).result.verdict == "negative"
