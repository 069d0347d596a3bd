import numpy as np

from benchmarks import defocus_stacks


def test_the_real_stack(real_data):
    planes = defocus_stacks.stack(real_data, "smear")
    away = defocus_stacks.planes_away(planes)
    kept = np.array([defocus_stacks.calls(plane).kept for plane in planes])
    assert kept[away <= 1].mean() >= 0.85
    assert kept[away >= 6].mean() <= 0.05
