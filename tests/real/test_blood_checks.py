"""The blood protocol's checks on a sample of each public set. The benchmark takes more."""

import pytest

from benchmarks.wrong_inputs.blood import (
    BLOOD_SETS,
    HARMFUL,
    HARMLESS,
    PAP_SETS,
    PASSES,
    SPECIMEN,
    Input,
    read_set,
)
from benchmarks.wrong_inputs.blood_scenes import recoloured


def outcome(images, change=HARMLESS["as it is"]):
    return Input("", "", lambda: images, change).outcome()


@pytest.mark.parametrize("name", BLOOD_SETS)
def test_real_blood_passes_and_fails_only_when_spoilt(real_data, name):
    images = read_set(real_data, name, 5)
    assert [outcome([image]) for image in images] == [PASSES] * len(images)
    for how in ("blue cast", "pixel size 20 % low", "pixel size 20 % high"):
        assert outcome(images, HARMLESS[how]) == PASSES, how
    expected, change = HARMFUL["pixel size ÷ 1.6"]
    assert outcome(images, change) == expected


@pytest.mark.parametrize("name", ["Barcelona", "Munich", "Zheng", "BCISC", "BCCD"])
def test_swapped_colours_are_told_from_real_leukocytes(real_data, name):
    images = read_set(real_data, name, 5)
    (check,) = Input("", "", lambda: images, HARMFUL["red and blue swapped"][1]).checks()
    assert check.fails
    assert "swapped" in check.detail


@pytest.mark.parametrize(
    ("name", "most"), [*((name, 2) for name in PAP_SETS if name != "Herlev"), ("Herlev", 30)]
)
def test_a_pap_stain_is_not_blood(real_data, name, most):
    part = recoloured(lambda pixels: pixels[-700:, -700:])
    assert outcome(read_set(real_data, name, most), part) == SPECIMEN
