from itertools import islice

import numpy as np
import pytest

from benchmarks.nuclei import f1, scores_of
from smearscan.configs.dna import DnaImaging
from smearscan.pipelines.dna.analysis import DnaAnalyser
from training.datasets.marked import marked_nuclei

MISSED = pytest.mark.xfail(strict=True, reason="The target is not met: see docs/validation/dna.md.")


@pytest.mark.parametrize(
    "name", ["nuclei-cervix93", "nuclei-isbi", pytest.param("nuclei-oral", marks=MISSED)]
)
def test_real_nuclei_are_found(real_data, name):
    scores = scores_of(DnaAnalyser(DnaImaging()), islice(marked_nuclei(real_data, name), 12))
    assert f1(np.bincount(np.concatenate([each.outcomes for each in scores]))) >= 0.85
    if name == "nuclei-isbi":
        assert np.mean([dice for each in scores for dice in each.dice]) >= 0.88
