"""A cell that several image files show is counted once, and no other cell is lost."""

import cv2
import numpy as np
import pytest

from benchmarks import overlaps
from benchmarks.wrong_inputs import file_scenes as scenes
from smearscan.app import api
from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from smearscan.app.learning.label_table import table_truths
from smearscan.configs.errors import UserError
from smearscan.pipelines.same_cells import Picture, find_same_cells
from tests.cli import run


def analysed(folder, pictures):
    folder.mkdir()
    scenes.save(folder, pictures)
    return api.analyze(folder, "dna", folder.with_suffix(".case"), pixel_um=scenes.PIXEL_UM)


def accepted(case):
    return api.read_summary(case)["accepted"]


def turned(pixels, degrees):
    warp = cv2.getRotationMatrix2D((320, 240), degrees, 1)
    return scenes.jpeg(cv2.warpAffine(pixels, warp, (640, 480), borderValue=pixels[0, 0].tolist()))


@pytest.mark.parametrize(
    ("kind", "protocol", "density"), [("diploid", "dna", 8), ("leukaemic", "blood", 3)]
)
def test_views_at_any_angle_count_each_cell_once(tmp_path, kind, protocol, density):
    views = list(overlaps.simulated(kind, density, 3, 60, 2))
    _, surplus, still_counted, lost = overlaps.scored(views, protocol, tmp_path)
    assert surplus >= 2 and (still_counted, lost) == (0, 0)


@pytest.mark.parametrize("way", [1, -1], ids=["turned", "mirrored too"])
def test_a_turned_copy_adds_no_cell(tmp_path, way):
    alone = analysed(tmp_path / "alone", scenes.fields(2))
    case = analysed(tmp_path / "both", [*scenes.fields(2), turned(scenes.field(0), 25)[::way]])
    pairs = Case.open(case).decisions().seen_again
    assert accepted(case) == accepted(alone) and len(pairs) >= 3
    assert f"several images show are counted once: {len(pairs)}." in str(api.read_summary(case))
    assert run("reclassify", case, "--out", tmp_path / "again")[0] == run("check", case)[0] == 0
    assert accepted(tmp_path / "again") == accepted(alone)


def test_a_label_on_a_cell_that_counts_in_another_file_is_no_miss(tmp_path):
    case = Case.open(analysed(tmp_path / "both", scenes.fields(2, step=0.5)))
    marks = case.observations().query("accepted")[["image", "x_px", "y_px", "label"]]
    marks.to_csv(tmp_path / "labels.csv", index=False)
    (truths,) = table_truths(tmp_path / "labels.csv", [case], notes := [])
    assert sorted(truths["object"]) == list(case.objects().query("accepted").index)
    assert len(marks) > len(truths) and "counted in another image" in notes[0]


def test_a_cell_that_counts_in_another_file_cannot_be_added_again(tmp_path):
    with Review.open(analysed(tmp_path / "both", scenes.fields(2, step=0.5)), "A") as review:
        left_out, counted = next(iter(review.case.decisions().seen_again.items()))
        place = review.case.observations().loc[left_out, ["field", "x_px", "y_px"]]
        with pytest.raises(UserError, match="already counted"):
            review.add_object(*place, "epithelial")
        review.reject([counted], "artefact")
        assert review.add_object(*place, "epithelial") == counted


def test_a_later_file_is_merged_too_and_displaces_no_correction(tmp_path):
    pictures = scenes.fields(3, step=0.5)
    whole = analysed(tmp_path / "whole", pictures)
    scenes.save(tmp_path, pictures[:2])
    (tmp_path / "2.png").write_bytes(b"cut")
    paths = sorted(tmp_path.glob("*.png"))
    case = api.analyze(paths, "dna", tmp_path / "case", pixel_um=scenes.PIXEL_UM)
    with Review.open(case, "Reviewer A") as review:
        corrected = review.objects.query("accepted and label != 'leukocyte'").index
        review.relabel(corrected, "leukocyte")
    scenes.save(tmp_path, pictures)
    assert accepted(api.resume(case)) == accepted(whole)
    assert len(Case.open(case).decisions().seen_again) >= 3
    assert (Case.open(case).objects().loc[corrected, "label"] == "leukocyte").all()


@pytest.mark.parametrize(("grains", "groups"), [((1, 1), [{0, 1}]), ((1, 2), []), ((0, 0), [])])
@pytest.mark.parametrize("axes_px", [(22, 15), (44, 18)], ids=["small", "long"])
def test_lone_nuclei_of_one_shape_are_one_only_if_their_chromatin_is(axes_px, grains, groups):
    def picture(number, seed):
        oval = cv2.ellipse(np.zeros((160, 160)), (80, 80), axes_px, 0, 0, 360, 1, -1)
        grain = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 40, oval.shape), (0, 0), 2)
        light = cv2.GaussianBlur(220 - oval * (130 + bool(seed) * grain), (0, 0), 1)
        light += np.random.default_rng(10 + number).normal(0, 1, oval.shape)
        rgb = np.dstack([np.rot90(light, number)] * 3).astype(np.uint8)
        return Picture(str(number), 40 + 40j, np.array([number]), np.array([20 + 20j]), lambda: rgb)

    assert find_same_cells([picture(*each) for each in enumerate(grains)]) == groups
