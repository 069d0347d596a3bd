"""High objects that are clipped, or that may not be one nucleus."""

import pytest

from tests.dna.drawn import Nucleus, draw
from tests.ploidy.cases import assess, group, healthy, protocol


def gallery(found, key):
    return [int(n) for each in found.galleries if each.key == key for n in each.ids]


@pytest.mark.parametrize("glare", [None, 0.0])
def test_a_nucleus_that_lets_no_light_through_is_black(analyse, glare):
    opaque, dense = Nucleus(12, 15, c=7, area_um2=22), Nucleus(32, 15, c=12, area_um2=110)
    found = sorted(analyse(draw([opaque, dense], 46), glare=glare), key=lambda f: f.x_px)
    assert found[0].features["black"] > 0.2 and found[1].features["black"] == 0


@pytest.mark.parametrize("clipped", [{"black": 0.4}, {"saturated": 0.2}])
def test_a_clipped_nucleus_is_shown_and_is_no_event(clipped):
    objects = healthy(group(8, 6.3, **clipped))
    found, high = assess(objects), objects.index[-8:]
    assert (found.result.verdict, found.result.provisional) == ("negative", True)
    assert found.derived["dna_c"][high].isna().all() and (found.derived["rough_c"][high] > 5).all()
    assert set(high) == set(gallery(found, "missed")) <= set(found.deciding)


def test_an_unsure_high_object_is_imaged_again_and_shown_whichever_way_it_was_called():
    rejected = {"reject_reason": "overlapping"}
    objects = healthy(
        group(1, 6, doublet_probability=0.3),
        group(12, 7, doublet_probability=0.6, **rejected),
        group(1, 8, doublet_probability=0.01),
        group(1, 9, doublet_probability=0.99, **rejected),
        group(1, 3, doublet_probability=0.6, **rejected),
    )
    unsure = set(objects.index[-16:-3])
    assert {retake.object_id for retake in protocol().retakes(objects)} == unsure
    assert unsure <= set(assess(objects).deciding)


def test_every_high_object_that_was_sorted_out_must_be_seen_unless_the_case_is_suspicious():
    sure = group(90, 7, artefact_probability=0.99, reject_reason="artefact")
    objects = healthy(sure, group(30, 6, doublet_probability=0.95, reject_reason="overlapping"))
    assert set(objects.index[-120:]) <= set(assess(objects).deciding)
    assert len(assess(healthy(sure, group(30, 6))).deciding) < 40
