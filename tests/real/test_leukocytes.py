from itertools import islice

import pytest

from benchmarks.leukocytes import Score
from smearscan.pipelines.blood.segmentation import outline_cells
from training.datasets.marked import marked_leukocytes


@pytest.mark.parametrize("name", ["fields-bcisc", "fields-bccd"])
def test_real_leukocytes_are_found(real_data, name):
    score = Score()
    for marked in islice(marked_leukocytes(real_data, name), 25):
        score.add(marked, outline_cells(marked.field)[0])
    assert score.matched >= score.marked - 1
    assert score.matched >= score.found - 2
