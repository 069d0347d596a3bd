import pytest

from benchmarks.blood_cells import scored_cells
from benchmarks.blood_classifier import calls_of
from smearscan.pipelines.blood.bundles import BUNDLES
from smearscan.pipelines.model import Model


def test_held_out_real_cells_of_a_known_laboratory(real_data):
    calls = calls_of(Model(BUNDLES.default), scored_cells(real_data, "munich"))
    blasts = calls[calls.truth == "blast"]
    assert calls.right.mean() >= 0.9
    assert (blasts.blast | blasts.possible_blast).mean() >= 0.98


@pytest.mark.xfail(
    strict=True, reason="The target is not met: see docs/validation/blood-classifier.md."
)
def test_a_laboratory_left_out_of_training(real_data):
    calls = calls_of(Model(BUNDLES.default), scored_cells(real_data, "zheng"))
    assert calls.right.mean() >= 0.85
    assert calls.blast[calls.truth == "lymphocyte"].mean() <= 0.05
