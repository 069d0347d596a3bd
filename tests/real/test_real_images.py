"""Whole analyses and scans, on public images that none of the shipped networks was trained on."""

import shutil

import pandas as pd
import pytest

from benchmarks.matching import match
from benchmarks.small_scans import request
from smearscan.app import api
from smearscan.app.acquire.scan import instrument_for, scan
from smearscan.app.case.reader import Case
from smearscan.drivers.microscope import open_microscope
from smearscan.simulators import truth
from smearscan.simulators.slides import make_slide
from tests.floors import assert_at_least, assert_at_most
from training.datasets.images import PIXEL_UM
from training.datasets.labelled import labelled_cells
from training.datasets.splits import finder_held_out

BCCD_UM = PIXEL_UM["fields-bccd"]


def count_found(found, marks, within_px):
    pairs = [
        match(found.loc[found["image"] == image, ["x_px", "y_px"]], points[["x", "y"]], within_px)
        for image, points in marks.groupby("image")
    ]
    return sum(map(len, pairs))


@pytest.fixture(scope="module")
def leukocytes(real_data):
    """The marks of BCCD's fields from which the classifier learnt no cell. The finder saw none."""
    boxes = pd.read_csv(real_data / "fields-bccd/cells.csv")
    boxes = boxes[~boxes.image.isin(labelled_cells(real_data, "bccd").image)]
    return boxes.assign(x=(boxes["x0"] + boxes["x1"]) / 2, y=(boxes["y0"] + boxes["y1"]) / 2)


def test_analyze_finds_real_leukocytes(real_data, leukocytes, tmp_path):
    paths = [real_data / "fields-bccd/images" / image for image in leukocytes.image.unique()]
    case = api.analyze(paths, "blood", tmp_path / "case", pixel_um=BCCD_UM)
    found = api.read_table(case).query("reject_reason != 'artefact'")
    assert_at_least(count_found(found, leukocytes, 6 / BCCD_UM), 24)
    assert_at_most(len(found), 24)


def test_analyze_names_real_cells(real_data, tmp_path):
    cells = labelled_cells(real_data, "munich").query("held_out")
    cells = cells[[finder_held_out("cells-munich", image) for image in cells.image]]
    paths = [real_data / "cells-munich/images" / image for image in cells.image]
    pixel_um = PIXEL_UM["cells-munich"]
    case = api.analyze(paths, "blood", tmp_path / "case", pixel_um=pixel_um, single_cell=True)
    right = api.read_table(case).merge(cells, on=["image", "label"])
    assert len(cells) == 29
    assert_at_least(len(right), 28)


def test_analyze_finds_real_nuclei(real_data, tmp_path):
    folder, pixel_um = real_data / "nuclei-isbi", PIXEL_UM["nuclei-isbi"]
    case = api.analyze(folder / "images", "dna", tmp_path / "case", pixel_um=pixel_um)
    found = Case.open(case).observations().query("reject_reason != 'artefact'")
    assert_at_least(count_found(found, pd.read_csv(folder / "nuclei.csv"), 4 / pixel_um), 352)
    # These fields overlap, and the set marks their shared nuclei in each.
    again = found.loc[list(Case.open(case).decisions().seen_again), "image"]
    assert set(again.str[-7:-4]) <= {"006", "007", "008", "010"}
    assert_at_least(len(again), 21)


def test_real_images_on_the_stage_are_focused_and_their_cells_counted_once(
    real_data, leukocytes, tmp_path
):
    clear_of_edges = (
        (leukocytes[["x0", "y0"]].min(axis=1) > 10) & (leukocytes.x1 < 630) & (leukocytes.y1 < 470)
    )
    marks = leukocytes[clear_of_edges.groupby(leukocytes.image).transform("all")][:9]
    folder = tmp_path / "slide"
    folder.mkdir()
    for image in marks.image:
        shutil.copy(real_data / "fields-bccd/images" / image, folder)
    slide = make_slide(str(folder), image_pixel_um=BCCD_UM)
    places = {placement.path.name: placement for placement in slide.placements}
    marked_um = [places[mark.image].to_slide_um(mark.x, mark.y) for mark in marks.itertuples()]
    assert len(marked_um) == 9  # They fill the slide's grid, which would otherwise repeat some.
    simulator = {"Slide": folder, "ImagePixelUm": BCCD_UM, "Width": 2048, "Height": 1536}
    asked = request(tmp_path / "case", "blood", simulator, region=slide.region)
    with open_microscope(instrument_for(asked), asked.seed, asked.properties) as microscope:
        assert abs(truth.of(microscope.core).focus_um(*marked_um[0])) > 1
        found = api.read_table(scan(asked, microscope=microscope)).query("accepted")
    found = found[[slide.region.contains(*place) for place in found[["x_um", "y_um"]].values]]
    assert len(match(found[["x_um", "y_um"]], marked_um, 6)) == len(marked_um) == len(found)
