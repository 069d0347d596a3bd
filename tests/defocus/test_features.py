"""Each expected value is worked out by hand from the published definition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.dna.published import defocus_features as features
from smearscan.pipelines.dna.published.defocus_features import (
    FEATURES,
    PUBLISHED_SETTINGS,
    NucleusImage,
)
from smearscan.pipelines.field import Field

SQUARE = Patch(15, 15, np.ones((10, 10), bool))
"""Its rings hold 36, 28, 20, 12 and 4 pixels."""


def rings(*greys):
    pixels = np.full((40, 40), 200, np.uint8)
    for depth, grey in enumerate(greys):
        pixels[15 + depth : 25 - depth, 15 + depth : 25 - depth] = grey
    return pixels


def nucleus(pixels, patch=SQUARE, pixel_um=0.18):
    return NucleusImage(Field(pixels, pixel_um), patch)


def test_grey_is_the_luma_of_the_three_channels():
    pixels = np.full((40, 40, 3), (100, 50, 200), np.uint8)
    assert nucleus(pixels).grey == pytest.approx(29.9 + 29.35 + 22.8)


@pytest.mark.parametrize(("share", "left"), [(1, 100), (0.9, 64), (0.64, 64), (0.4, 36), (0.01, 4)])
def test_shrinking_erodes_until_at_most_the_share_is_left(share, left):
    assert nucleus(rings(100)).shrunk(share).sum() == left


def test_rbiii():
    ringed = nucleus(rings(150, 100, 50, 80))
    interior = (28 * 100 + 20 * 50 + 16 * 80) / 64
    assert features.rim_ratio(ringed, 0.9) == pytest.approx(150 / interior)
    rim, core = (36 * 150 + 28 * 100) / 64, (20 * 50 + 16 * 80) / 36
    assert features.rim_ratio(ringed, 0.4) == pytest.approx(rim / core)


def test_cv_interior():
    deviation, mean = 30 * (20 * 16) ** 0.5 / 36, (20 * 50 + 16 * 80) / 36
    found = features.interior_variation(nucleus(rings(150, 100, 50, 80)), 0.4)
    assert found == pytest.approx(deviation / mean)


def test_laplacian():
    pixels = rings(100)
    assert features.laplacian(nucleus(pixels), 1) == pytest.approx((32 * 100 + 4 * 200) / 100 / 100)
    pixels[20, 20] = 164  # 4 × 64 there, and 64 at each of its four neighbours
    assert features.laplacian(nucleus(pixels), 0.9) == pytest.approx(8 * 64 / 64 / 101)


@pytest.mark.parametrize(("quantile", "expected"), [(1, 80), (0.75, 65), (0.5, 50), (0.25, 35)])
def test_ad_contour_takes_a_quantile_over_the_normals(quantile, expected):
    """Nine normals on each side see a step of 20, 40, 60 and 80."""
    pixels = rings(100)
    pixels[:, :15], pixels[:, 25:], pixels[:15], pixels[25:] = 120, 140, 160, 180
    assert features.contour_difference(nucleus(pixels), 0.18, 0.18, quantile) == expected


@pytest.mark.parametrize(
    ("length_px", "step_px", "expected"),
    [(1, 1, 10), (1, 2, 13), (2, 1, 30), (2, 2, 40), (3, 2, 90)],
)
@pytest.mark.parametrize("pixel_um", [0.18, 0.09])
def test_ad_contour_follows_the_normal_for_nl_in_steps_of_sw(
    length_px, step_px, expected, pixel_um
):
    """From inside outwards: 97, the contour at 100, then 110, 140 and 200."""
    pixels = rings()
    pixels[13:27, 13:27], pixels[14:26, 14:26] = 140, 110
    pixels[15:25, 15:25], pixels[16:24, 16:24] = 100, 97
    setting = length_px * pixel_um, step_px * pixel_um, 1
    assert features.contour_difference(nucleus(pixels, SQUARE, pixel_um), *setting) == expected


def test_ad_contour_has_diagonal_normals_on_a_diamond():
    """On the slope 2 x + 3 y, a diagonal step changes the grey by 5 or by 1."""
    y, x = np.mgrid[:40, :40]
    diamond = nucleus((2 * x + 3 * y).astype(np.uint8), Patch(0, 0, abs(x - 20) + abs(y - 20) <= 5))
    assert [features.contour_difference(diamond, 0.18, 0.18, q) for q in (0.25, 1)] == [1, 5]


def test_the_grids_are_the_published_ones():
    ends = [(each.grid[0], each.grid[-1], len(each.grid)) for each in FEATURES]
    assert ends == [
        ((0.1,), (0.95,), 18),
        ((0.1,), (1,), 10),
        ((0.1,), (1,), 10),
        ((0.18, 0.18, 0.25), (1.8, 0.72, 1), 10 * 4 * 4 - 2 * 4),
    ]
    assert PUBLISHED_SETTINGS == ((0.9,), (0.4,), (1,), (0.18, 0.18, 1))


@given(st.integers(0, 2**31), st.integers(1, 12), st.sampled_from([0, 255]))
def test_features_are_finite_and_ignore_the_bit_depth(seed, side, brightest):
    rng = np.random.default_rng(seed)
    pixels = rng.integers(0, brightest + 1, (12, 12, 3), np.uint8)
    patch = Patch(12 - side, 0, (rng.random((side, side)) < 0.7) | np.eye(side, dtype=bool))
    narrow = features.measure_grids(Field(pixels, 0.3), patch)
    wide = features.measure_grids(Field(pixels * np.uint16(257), 0.3, 65535), patch)
    assert np.isfinite(narrow).all()
    assert wide == pytest.approx(narrow, rel=1e-3, abs=1e-3)
