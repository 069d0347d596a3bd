"""The checks of image files, on the real images that come nearest to failing them."""

from dataclasses import replace

import pytest

from benchmarks.wrong_inputs.files import PASSES, composed_inputs, real_inputs

REPEATED_CHULA = (233, 234, 243, 244, 271, 272, 277, 278, 445, 452)
REVISITED = (
    *(f"BloodImage_00{number}" for number in (204, 230, 257, 277)),
    *(f"bccd-{number:03d}" for number in (38, 62, 70, 108, 123, 126, 133, 142)),
)
UNDER_THE_SCALE_BAR = (338, 341, 345)
HARDEST = {*map(str, (*REPEATED_CHULA, *UNDER_THE_SCALE_BAR)), *REVISITED}


def hardest(given):
    """Those files, among the first that make them under a quarter."""
    paths = given.write(None)
    hard = [path for path in paths if path.stem in HARDEST]
    return list(dict.fromkeys([*hard, *paths[: max(16, 4 * len(hard))]]))


@pytest.mark.parametrize("number", range(12))
def test_real_sets(real_data, number):
    given = list(real_inputs(real_data))[number]
    if given.expected == PASSES:
        paths = hardest(given)
        given = replace(given, write=lambda _: paths)
    assert given.outcome() == given.expected, given.name


@pytest.mark.parametrize("pixel_um", [0.115, 0.12])
def test_a_real_scale_bar_across_a_cell_or_two_passes(real_data, pixel_um):
    (lahore,) = (given for given in real_inputs(real_data) if "lahore" in given.name)
    assert replace(lahore, pixel_um=pixel_um).outcome() == PASSES


def test_real_fields_with_a_copy_or_an_overlay(real_data):
    chosen = list(composed_inputs(real_data))[-4:]
    assert [given.outcome() for given in chosen] == [given.expected for given in chosen]
