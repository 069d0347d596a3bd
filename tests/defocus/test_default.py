from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.defocus import BENCHES, samples
from smearscan.pipelines.dna.defocus import DefocusClassifier
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.field import Field

CLASSIFIER = DefocusClassifier("default")


@pytest.mark.parametrize("bench", BENCHES)
def test_the_hard_cases_on_optics_and_stains_of_every_kind(bench):
    for sample in samples(BENCHES[bench], [0.65, 3] * 4, seed=7):
        (focus,) = CLASSIFIER.classify(sample.field, [sample.patch])
        assert focus.blurred == (sample.defocus_um == 3)


def test_the_distance_from_focus_is_estimated():
    for sample in samples(BENCHES["reference"], [2, 4, 6, 10], seed=7):
        (focus,) = CLASSIFIER.classify(sample.field, [sample.patch])
        assert focus.defocus_um == pytest.approx(sample.defocus_um, rel=0.35)


def test_exposure_bit_depth_and_neighbours_in_the_batch_change_nothing():
    (sample,) = samples(BENCHES["reference"], [2])
    (alone,) = CLASSIFIER.classify(sample.field, [sample.patch])
    dim = replace(sample.field, pixels=sample.field.pixels * np.uint16(7), white_level=4095)
    large = Patch(0, 0, np.ones(sample.field.pixels.shape[:2], bool))
    *_, among = CLASSIFIER.classify(dim, [large] * 17 + [sample.patch])
    assert among.defocus_um == pytest.approx(alone.defocus_um, rel=1e-3)


@given(st.integers(1, 30), st.floats(0.04, 1), st.sampled_from([0, 255]), st.integers(0, 30))
def test_any_mask_anywhere_gets_a_finite_answer(side, pixel_um, grey, corner):
    field = Field(np.full((60, 60), grey, np.uint8), pixel_um)
    (focus,) = CLASSIFIER.classify(field, [Patch(corner, corner, np.ones((side, side), bool))])
    assert np.isfinite([focus.confidence, focus.defocus_um, *focus.features.values()]).all()


def test_the_published_classifier_that_ships_tells_its_own_offsets():
    focus_classifier = DefocusClassifier("published")
    drawn = list(samples(BENCHES["reference"], [0, 20] * 4, seed=7))
    calls = [focus_classifier.classify(sample.field, [sample.patch])[0].blurred for sample in drawn]
    assert calls == [False, True] * 4
