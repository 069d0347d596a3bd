"""The blood classifier, on Zheng's cells and the held-out fifth of Barcelona's and Munich's.

The shipped network saw all of BCISC, which is therefore not scored. The finder, which outlines
the cells, has another split: test_real_images.py scores the cells that both left out.
"""

import pytest

from benchmarks import blood_adaptation, blood_classifier
from benchmarks.blood_cells import scored_cells
from smearscan.pipelines.blood.bundles import BUNDLES
from smearscan.pipelines.blood.learner import BloodLearner
from smearscan.pipelines.model import Model
from tests.real.floors import TARGET_NOT_MET, assert_at_least, assert_at_most


def calls_of(cells):
    calls = blood_classifier.calls_of(Model(BUNDLES.default), cells)
    return calls.assign(shown=calls.blast | calls.possible_blast)


@pytest.fixture(scope="module")
def cells(real_data):
    return {name: list(scored_cells(real_data, name)) for name in ("barcelona", "munich", "zheng")}


@pytest.fixture(scope="module")
def calls(cells):
    return {name: calls_of(each) for name, each in cells.items()}


@pytest.mark.parametrize(
    ("name", "total", "wrong", "unsure", "wrong_and_sure", "calibration_error"),
    [
        ("barcelona", 450, 12, 16, 4, 0.010),
        ("munich", 179, 10, 12, 6, 0.030),
        ("zheng", 100, 41, 24, 24, 0.325),
    ],
)
def test_classes(calls, name, total, wrong, unsure, wrong_and_sure, calibration_error):
    found = calls[name]
    assert len(found) == total
    assert_at_most((~found.right).sum(), wrong)
    assert_at_most(found.unsure.sum(), unsure)
    assert_at_most((~found.right & ~found.unsure).sum(), wrong_and_sure)
    assert not found.debris.any()
    # One cell that is tipped moves this figure by up to its share.
    assert_at_most(blood_classifier.calibration_error(found) - 1 / total, calibration_error)


def test_blasts_are_called_and_shown(calls):
    blasts = calls["munich"].query("truth == 'blast'")
    assert_at_least(blasts.blast.sum(), 88)
    assert blasts.shown.mean() >= 0.98


def test_blasts_of_a_lymphoblasts_size_are_called_and_shown(cells):
    blasts = calls_of(blood_classifier.shrunk_blasts(cells["munich"]))
    assert_at_least(blasts.blast.sum(), 87)
    assert_at_least(blasts.shown.sum(), 89)


@pytest.mark.parametrize(
    ("name", "which", "called", "shown"),
    [
        ("munich", "truth != 'blast'", 4, 7),
        ("zheng", "truth != 'blast'", 19, 23),
        ("zheng", "truth == 'lymphocyte'", 17, 20),
    ],
)
def test_other_cells_taken_for_blasts(calls, name, which, called, shown):
    others = calls[name].query(which)
    assert_at_most(others.blast.sum(), called)
    assert_at_most(others.shown.sum(), shown)


@pytest.mark.parametrize(
    ("name", "factor", "right"),
    [("munich", 0.8, 163), ("munich", 1.2, 170), ("zheng", 0.8, 60), ("zheng", 1.2, 56)],
)
def test_a_pixel_size_that_is_a_fifth_out(cells, name, factor, right):
    found = calls_of(blood_classifier.with_wrong_pixel_size(cells[name], factor))
    assert_at_least(found.right.sum(), right)


@TARGET_NOT_MET
def test_the_target_for_a_laboratory_left_out_of_training(calls):
    found = calls["zheng"]
    assert found.right.mean() >= 0.85
    assert found.blast[found.truth == "lymphocyte"].mean() <= 0.05


@pytest.fixture(scope="module")
def examples(cells):
    """Zheng's, and the public ones that adapting must not forget."""
    groups = cells["zheng"], cells["barcelona"] + cells["munich"]
    return [blood_adaptation.examples_of(BloodLearner(BUNDLES.default), each) for each in groups]


@pytest.mark.parametrize(("size", "right"), [(5, 61.0), (10, 63.4), (20, 64.6), (50, 65.7)])
def test_adapting_gains_and_forgets_nothing(examples, size, right):
    gained = blood_adaptation.adapt(BloodLearner(BUNDLES.default), *examples, size)
    # Fitting amplifies rounding: without AVX2 the figure falls by up to 1.9 points.
    assert 100 * gained.right.mean() >= right - 2.5
    assert gained.blast_fall <= 0
    assert gained.other_fall <= 2  # One of Barcelona's 50 or more cells of a class.
