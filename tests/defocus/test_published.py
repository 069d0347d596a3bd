import re

import numpy as np
import pytest

from smearscan.configs.errors import UserError
from smearscan.pipelines.dna.published.defocus import (
    NeighbourClassifier,
    nearest_neighbour_rate,
    tune,
)
from smearscan.pipelines.dna.published.defocus_features import FEATURES
from smearscan.pipelines.dna.published.gold_standard import read_gold_standard
from tests.cli import run


def test_leave_one_object_out_rate_by_hand():
    """0 and 1 are right, 3 and 5 each have a tie of one right and one wrong, and 7 is wrong."""
    values, blurred = np.array([0, 1, 3, 5, 7.0]), np.array([0, 0, 1, 1, 0], bool)
    assert nearest_neighbour_rate(values, blurred) == pytest.approx((2 + 0.5 + 0.5) / 5)


def test_the_grid_search_finds_the_one_setting_that_separates():
    offsets_um = np.repeat([0, 20], 100)
    grids = np.random.default_rng(0).random((200, sum(len(each.grid) for each in FEATURES)))
    grids[:, 2] += offsets_um
    best = tune(grids, offsets_um)[0]
    assert (best.setting, best.rate) == ((0.2,), 1)


def test_ten_neighbours_vote():
    known = np.arange(30, dtype=np.float32)[:, None] * np.ones(4, np.float32)
    classifier = NeighbourClassifier(np.arange(4), known, np.repeat([0.0, 20.0], 15))
    shares, _ = classifier.vote(np.array([4.5, 12.5, 15.5, 29])[:, None] * np.ones(4))
    assert shares.tolist() == [0, 0.3, 0.6, 1]


def test_calibrate_takes_the_same_nuclei_at_each_offset(gold_files):
    gold = read_gold_standard(gold_files[0])
    offsets_um, counts = np.unique(gold.offsets_um, return_counts=True)
    assert offsets_um.tolist()[:5] == [0, 3, 6, 20, 30]
    assert counts[0] >= 20
    assert counts[1] <= 2 * counts[0] <= 1.2 * counts[1]
    assert gold.simulated


def test_calibrate_overwrites_nothing(gold_files):
    before = gold_files[0].read_bytes()
    code, _, err = run("calibrate", "defocus", "--instrument", "demo", "--out", gold_files[0])
    assert (code, gold_files[0].read_bytes()) == (1, before)
    assert "exists" in err


def test_evaluate_prints_both_tables(gold_files):
    code, out, _ = run("evaluate", "defocus", *gold_files)
    assert code == 0
    assert all(f"| {feature.title}" in out for feature in FEATURES)
    assert "2 simulated slides" in out
    assert float(re.search(r"Correct: ([\d.]+) %", out)[1]) >= 99.45


def test_a_slide_is_never_scored_on_itself(gold_files, tmp_path):
    (copy := tmp_path / "copy.npz").write_bytes(gold_files[0].read_bytes())
    assert "given twice" in run("evaluate", "defocus", gold_files[0], copy)[2]
    assert "two slides or more" in run("evaluate", "defocus", copy)[2]


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_a_cut_gold_standard_is_named(gold_files, tmp_path, kept):
    whole = gold_files[0].read_bytes()
    (path := tmp_path / "cut.npz").write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(UserError, match=r"cut\.npz is not a gold standard"):
        read_gold_standard(path)
