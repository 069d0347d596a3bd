import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import graycomatrix, graycoprops

from smearscan.pipelines.blood.blur import blur_um
from smearscan.pipelines.blood.cell import CELL_UM, Cell
from smearscan.pipelines.blood.published.features import measure


def ellipse(axes_px, degrees=0):
    return cv2.ellipse(np.zeros((200, 200), np.uint8), (100, 100), axes_px, degrees, 0, 360, 1, -1)


def cell_of(body, nucleus, grey=None):
    grey = 220 - 55 * body - 110 * nucleus if grey is None else grey
    return Cell(cv2.merge([grey] * 3), body, nucleus, np.zeros(2), np.ones(2))


def test_a_round_nucleus_in_a_round_cell_measures_as_geometry_says():
    features = measure(cell_of(ellipse((70, 70)), ellipse((50, 50))))
    expected = {
        "cell_area_um2": np.pi * 49,
        "cytoplasm_area_um2": np.pi * 24,
        "nc_ratio": 25 / 24,
        "nucleus_perimeter_um": np.pi * 10,
        "nucleus_compactness": 4 * np.pi,
        "nucleus_form_factor": 1,
        "nucleus_elongation": 1,
        "nucleus_solidity": 1,
        "cytoplasm_mean_grey": 0.75,
        "nucleus_mean_grey": 0.25,
    }
    assert {name: features[name] for name in expected} == pytest.approx(expected, rel=0.04)


@given(long=st.integers(45, 70), short=st.integers(25, 45), degrees=st.integers(0, 180))
def test_shape_does_not_depend_on_how_the_nucleus_lies(long, short, degrees):
    features = measure(cell_of(ellipse((80, 80)), ellipse((long, short), degrees)))
    assert features["nucleus_elongation"] == pytest.approx(long / short, rel=0.08)
    assert features["nucleus_eccentricity"] == pytest.approx(1 - short / long, abs=0.08)


def test_texture_agrees_with_scikit_image_and_ignores_what_lies_outside():
    grey = cv2.blur(np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8), (3, 3))
    square = np.pad(np.ones((100, 100), np.uint8), 50)
    features = measure(cell_of(square, square, grey))
    matrices = graycomatrix(grey[50:150, 50:150] // 8, [1], [0, np.pi / 2], 32, symmetric=True)
    pooled = matrices.sum(axis=3, keepdims=True)
    for ours, theirs, unit in (
        ("nucleus_energy", "ASM", 1),
        ("nucleus_correlation", "correlation", 1),
        ("cell_contrast", "contrast", 1),
        ("cell_dissimilarity", "dissimilarity", 1),
        ("cell_entropy", "entropy", np.log(2)),
    ):
        assert features[ours] * unit == pytest.approx(graycoprops(pooled, theirs).item())


@given(sigma_um=st.floats(0.4, 1.2), depth=st.integers(60, 200))
def test_blur_is_the_width_of_the_edge_whatever_the_stain(sigma_um, depth):
    body = ellipse((60, 60))
    grey = cv2.GaussianBlur(220 - depth * body, (0, 0), sigma_um / CELL_UM)
    assert blur_um(cell_of(body, body, grey)) == pytest.approx(sigma_um, rel=0.15)
