from itertools import product

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smearscan.configs.dna import DnaImaging
from smearscan.configs.errors import UserError
from smearscan.pipelines.dna.analysis import DnaAnalyser
from smearscan.pipelines.dna.bundles import BUNDLES
from smearscan.pipelines.dna.sorter import INPUTS
from smearscan.pipelines.field import Field
from smearscan.pipelines.model import adapted_model
from smearscan.pipelines.model_file import Origin, write_model
from smearscan.simulators.imaging import photograph
from smearscan.simulators.settings import DNA_OPTICS
from smearscan.simulators.slides import make_slide
from tests.dna.drawn import Nucleus, draw
from tests.floors import TARGET_NOT_MET


def pair(c, apart_um, direction):
    right, down = apart_um * np.cos(direction), apart_um * np.sin(direction)
    return [Nucleus(22, 22, c, aspect=1.0), Nucleus(22 + right, 22 + down, aspect=1.0, turn=2)]


@given(c=st.sampled_from([2, 4]), apart_um=st.floats(3.5, 6), direction=st.floats(0, 6.3))
def test_two_nuclei_that_overlap_are_never_measured(analyse, c, apart_um, direction):
    found = analyse(draw(pair(c, apart_um, direction), size_um=44))
    assert {f.reject_reason for f in found} == {"overlapping"}


@pytest.mark.parametrize(
    ("c", "direction"),
    [
        *product((2, 4, 8), np.random.default_rng(0).uniform(0, 6.3, 8).round(2)),
        pytest.param(8, 1.40625, marks=TARGET_NOT_MET),  # The small one reads 5.4 % high.
    ],
)
def test_two_nuclei_that_only_touch_are_parted_and_measured(analyse, c, direction):
    nuclei = pair(c, (55 / np.pi) ** 0.5 * (1 + (c / 2) ** 0.275), direction)
    found = analyse(draw(nuclei, size_um=44), glare=0.0)
    assert [f.reject_reason for f in found] == ["", ""]
    wanted = sorted(each.iod for each in nuclei)
    assert sorted(f.features["iod"] for f in found) == pytest.approx(wanted, rel=0.05)


@pytest.mark.parametrize("lobes", [3, pytest.param(4, marks=TARGET_NOT_MET)])
def test_a_lobed_nucleus_is_one_leukocyte(analyse, lobes):
    places = 15 + 15j + 0.7 * lobes * np.exp(5j * np.arange(lobes) / lobes)
    drawn = [Nucleus(at.real, at.imag, 2 / lobes, 26 / lobes, turn=at.real) for at in places]
    found = analyse(draw(drawn, size_um=30))
    assert [(f.label, f.reject_reason) for f in found] == [("leukocyte", "")]


@given(c=st.floats(4, 14), spread=st.floats(0.75, 1.7), aspect=st.floats(1, 1.8))
def test_an_abnormal_nucleus_is_measured_whether_dense_pale_or_long(analyse, c, spread, aspect):
    nucleus = Nucleus(22, 22, c, min(spread * 55 * (c / 2) ** 0.6, 200), aspect)
    (found,) = analyse(draw([nucleus], size_um=44))
    assert (found.label, found.reject_reason, found.unsure) == ("epithelial", "", False)


@pytest.mark.parametrize(
    "corners",
    [
        [(30, 40), (200, 170), (196, 178), (26, 48)],
        [(100, 90), (150, 110), (122, 118), (135, 150), (108, 128), (80, 135), (98, 114)],
    ],
    ids=["fibre", "shard"],
)
def test_debris_is_not_measured(analyse, corners):
    field = draw([])
    cv2.fillPoly(field.pixels, [np.array(corners)], 50, cv2.LINE_AA)
    assert {f.reject_reason for f in analyse(field)} <= {"artefact"}


def adapted(folder, bias, inputs=None):
    inputs = inputs or len(INPUTS)
    arrays = {"sorter.weights": np.zeros((3, inputs), "f4"), "sorter.bias": np.array(bias, "f4")}
    write_model(folder / "model", "dna", BUNDLES.default.id, arrays, Origin())
    return adapted_model(BUNDLES, folder / "model")


@pytest.mark.parametrize(
    ("bias", "call"),
    [
        ((0, 0, 0), ("epithelial", "")),
        ((50, 0, 0), ("leukocyte", "")),
        ((0, 50, 0), ("epithelial", "overlapping")),
        ((0, 0, 50), ("epithelial", "artefact")),
    ],
)
def test_a_laboratory_model_calls_a_stored_object_again(analyse, tmp_path, bias, call):
    field = draw([Nucleus(15, 15)], size_um=30)
    (found,) = analyse(field)
    again = DnaAnalyser(DnaImaging(), adapted(tmp_path, bias)).reclassify(field, found)
    assert (again.label, again.reject_reason) == call
    assert again.features["iod"] == found.features["iod"]


def test_a_model_of_another_shape_is_refused(tmp_path):
    with pytest.raises(UserError, match="model"):
        DnaAnalyser(DnaImaging(), adapted(tmp_path, (0, 0, 0), inputs=2))


def test_dust_on_the_sensor_is_no_nucleus(analyse):
    optics = DNA_OPTICS.model_copy(
        update={"width": 680, "height": 512, "pixel_um": 0.36, "dust": 40}
    )
    pixels = photograph(make_slide("blank"), 20_000, 10_000, optics).pixels
    assert not any(each.accepted for each in analyse(Field(pixels, optics.pixel_um)))
