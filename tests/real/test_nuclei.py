"""The nucleus finder and sorter. They saw nothing of Cervix93 or ISBI.

They learnt from `nuclei-oral`, so its bounds guard against a regression and show no accuracy.
"""

from functools import cache

import numpy as np
import pytest

from benchmarks.nuclei import f1, scores_of
from smearscan.configs.dna import DnaImaging
from smearscan.pipelines.dna.analysis import DnaAnalyser
from tests.real.floors import TARGET_NOT_MET, assert_at_least, assert_at_most
from training.datasets.marked import marked_nuclei


@cache
def scored(data, name, segmentation="network"):
    """The numbers of matches, false objects and missed nuclei, and each match's Dice."""
    analyser = DnaAnalyser(DnaImaging(segmentation=segmentation))
    scores = scores_of(analyser, marked_nuclei(data, name))
    counts = np.bincount(np.concatenate([each.outcomes for each in scores]), minlength=3)
    return counts, [dice for each in scores for dice in each.dice]


@pytest.mark.parametrize(
    ("name", "marked", "matched", "false"),
    [
        ("nuclei-cervix93", 784, 741, 85),
        ("nuclei-isbi", 364, 345, 44),
        ("nuclei-oral", 119, 97, 23),
    ],
)
def test_nuclei_are_found(real_data, name, marked, matched, false):
    counts, _ = scored(real_data, name)
    assert counts[0] + counts[2] == marked
    assert_at_least(counts[0], matched)
    assert_at_most(counts[1], false)


@pytest.mark.parametrize(
    "name", ["nuclei-cervix93", "nuclei-isbi", pytest.param("nuclei-oral", marks=TARGET_NOT_MET)]
)
def test_the_target_for_f1(real_data, name):
    assert f1(scored(real_data, name)[0]) >= 0.85


def test_outlines(real_data):
    assert_at_least(np.mean(scored(real_data, "nuclei-isbi")[1]), 0.918)


@pytest.mark.parametrize(
    ("name", "measured"),
    [("nuclei-cervix93", 0.551), ("nuclei-isbi", 0.548), ("nuclei-oral", 0.160)],
)
def test_the_published_thresholds(real_data, name, measured):
    assert_at_least(f1(scored(real_data, name, "hsv")[0]), measured)
