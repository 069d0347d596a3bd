import numpy as np
import pytest

from tests.ploidy.cases import assess, case, figures, group, healthy, leukocytes, protocol

FIRST_ADDED = 5086
"""The id of the first object after those of `healthy`."""


def gallery(found, key):
    return next((each.ids.tolist() for each in found.galleries if each.key == key), [])


def test_a_healthy_case_is_negative_and_final():
    result = assess(healthy()).result
    assert (result.verdict, result.provisional) == ("negative", False)


def test_without_a_profile_all_is_measured_and_there_is_no_verdict():
    result = assess(healthy(group(3, 7)), profile=None).result
    assert (result.verdict, figures(result)["events_5c"]) == (None, 3)


def test_a_verdict_on_a_few_nuclei_is_provisional_until_they_are_seen():
    objects = healthy(group(3, 7))
    found = assess(objects, "cervical")
    assert (found.result.verdict, found.result.provisional) == ("suspicious", True)
    assert sorted(found.deciding[:3]) == list(range(FIRST_ADDED, FIRST_ADDED + 3))
    objects.loc[found.deciding[:2], "shown"] = True
    assert assess(objects, "cervical").result.provisional
    objects.loc[found.deciding, "shown"] = True
    assert not assess(objects, "cervical").result.provisional


def test_one_high_nucleus_decides_a_case_only_once_it_is_seen():
    objects = healthy(group(1, 6))
    result = assess(objects).result
    assert (result.verdict, result.provisional) == ("atypical", True)
    objects.loc[FIRST_ADDED, "shown"] = True
    assert assess(objects).result.verdict == "suspicious"
    objects.loc[FIRST_ADDED, ["accepted", "reject_reason"]] = False, "overlapping"
    assert assess(objects).result.verdict == "negative"


def test_possible_doublets_alone_are_atypical_until_a_person_accepts_them():
    objects = healthy(group(2, 6, doublet_probability=0.3))
    found = assess(objects)
    assert (found.result.verdict, found.result.provisional) == ("atypical", True)
    assert sorted(found.deciding[:2]) == [FIRST_ADDED, FIRST_ADDED + 1]
    objects.loc[found.deciding[:2], "shown"] = True
    result = assess(objects).result
    assert (result.verdict, result.provisional) == ("suspicious", False)


def test_a_large_tumour_is_not_provisional_and_leaves_few_to_verify():
    found = assess(healthy(group(4000, 3), group(600, 6), group(200, 6, reject_reason="defocused")))
    assert (found.result.verdict, found.result.provisional) == ("suspicious", False)
    assert len(found.deciding) <= 60


def test_every_object_is_in_a_gallery_and_ranges_fall_in_dna_content():
    reasons = "defocused", "overlapping", "cut", "artefact"
    objects = healthy(group(9, 7), *(group(5, 3, reject_reason=reason) for reason in reasons))
    found = assess(objects)
    assert {key for each in found.galleries for key in each.ids} == set(objects.index)
    assert found.derived["dna_c"][gallery(found, "5c-9c")].is_monotonic_decreasing
    assert found.derived["dna_c"][~objects["accepted"]].isna().all()


def test_a_blurred_nucleus_that_could_matter_is_retaken_or_shown():
    blurred = {"reject_reason": "defocused", "defocus_um": 8.0}
    objects = healthy(group(1, 4.6, **blurred), group(60, 2, **blurred))
    (retake,) = protocol().retakes(objects)
    assert (retake.object_id, retake.defocus_um) == (FIRST_ADDED, 8)
    found = assess(objects)
    assert (found.result.verdict, found.result.provisional) == ("negative", True)
    assert gallery(found, "missed") == [FIRST_ADDED] == found.deciding[:1].tolist()


def test_nothing_is_retaken_once_the_verdict_is_beyond_doubt():
    assert not protocol().retakes(healthy(group(40, 6), group(9, 7, reject_reason="defocused")))


def test_an_object_that_a_person_added_is_listed_as_unmeasured():
    found = assess(healthy(group(1, 2, iod=np.nan)))
    assert gallery(found, "missed") == [FIRST_ADDED]
    assert figures(found.result)["nuclei"] == 5015


@pytest.mark.parametrize(
    ("groups", "enough"),
    [
        ([group(4999, 2), leukocytes(500)], False),
        ([group(5000, 2)], True),
        ([group(20, 2), group(5000, 3)], False),
    ],
)
def test_a_scan_stops_with_enough_nuclei_and_enough_reference_cells(groups, enough):
    assert protocol("cervical").enough(case(*groups)) is enough


def test_leukocytes_do_not_count_towards_the_end_of_a_scan():
    assert protocol().counting_share(case(group(300, 2), leukocytes(100))) == 0.75


def test_the_oral_profile_searches_on_unless_the_verdict_is_beyond_doubt():
    cases = [group(5000, 2), group(3, 7)], [group(5000, 2), group(30, 7)], [group(20_000, 2)]
    assert [protocol("oral").enough(case(*each)) for each in cases] == [False, True, True]


def test_a_heavy_artefact_at_the_edge_may_be_a_cut_nucleus_and_is_retaken():
    debris = (group(1, 7, reject_reason="artefact", edge_distance_um=um) for um in (0.0, 30.0))
    objects = healthy(*debris)
    assert [retake.object_id for retake in protocol().retakes(objects)] == [FIRST_ADDED]
    assert gallery(assess(objects), "missed") == [FIRST_ADDED]


@pytest.mark.parametrize(("ratio", "verdict"), [(0.35, "suspicious"), (1.0, "atypical")])
def test_events_in_another_colour_than_the_stain_may_be_dirt(ratio, verdict):
    objects = healthy(group(2, 7, red_ratio=ratio, blue_ratio=ratio))
    objects = objects.fillna({"red_ratio": 0.25, "blue_ratio": 0.3})
    found = assess(objects)
    assert (found.result.verdict, min(found.deciding[:2])) == (verdict, FIRST_ADDED)
