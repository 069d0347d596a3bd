"""The main job on public images. The benchmarks give the full figures."""

import shutil

import pandas as pd

from benchmarks.matching import match
from benchmarks.small_scans import request
from smearscan.app import api
from smearscan.app.acquire.scan import instrument_for, scan
from smearscan.drivers.microscope import open_microscope
from smearscan.simulators import truth
from smearscan.simulators.slides import make_slide


def share_found(case, marks, within_px):
    found = api.read_table(case).query("reject_reason != 'artefact'")
    pairs = [
        match(found.loc[found["image"] == image, ["x_px", "y_px"]], points[["x", "y"]], within_px)
        for image, points in marks.groupby("image")
    ]
    return sum(map(len, pairs)) / len(marks)


def leukocytes(folder, images):
    boxes = pd.read_csv(folder / "cells.csv").query("image in @images")
    return boxes.assign(x=(boxes["x0"] + boxes["x1"]) / 2, y=(boxes["y0"] + boxes["y1"]) / 2)


def test_analyze_finds_real_leukocytes(real_data, tmp_path):
    paths = sorted((real_data / "fields-bcisc/images").iterdir())[::6]
    case = api.analyze(paths, "blood", tmp_path / "case", pixel_um=0.068)
    marks = leukocytes(real_data / "fields-bcisc", [path.name for path in paths])
    assert share_found(case, marks, 6 / 0.068) >= 0.95


def test_analyze_finds_real_nuclei(real_data, tmp_path):
    case = api.analyze(real_data / "nuclei-isbi/images", "dna", tmp_path / "case", pixel_um=0.35)
    assert share_found(case, pd.read_csv(real_data / "nuclei-isbi/nuclei.csv"), 4 / 0.35) >= 0.8


def test_real_images_on_the_stage_are_focused_and_their_cells_counted_once(real_data, tmp_path):
    folder = tmp_path / "slide"
    folder.mkdir()
    for path in sorted((real_data / "fields-bcisc/images").iterdir())[::40]:
        shutil.copy(path, folder)
    slide = make_slide(str(folder), image_pixel_um=0.068)
    places = {placement.path.name: placement for placement in slide.placements}
    marks = leukocytes(real_data / "fields-bcisc", list(places))
    marked_um = [places[mark.image].to_slide_um(mark.x, mark.y) for mark in marks.itertuples()]
    simulator = {"Slide": folder, "ImagePixelUm": 0.068, "Width": 2048, "Height": 1536}
    asked = request(tmp_path / "case", "blood", simulator, region=slide.region)
    with open_microscope(instrument_for(asked), asked.seed, asked.properties) as microscope:
        assert abs(truth.of(microscope.core).focus_um(*marked_um[0])) > 1
        found = api.read_table(scan(asked, microscope=microscope)).query("accepted")
    found = found[[slide.region.contains(*place) for place in found[["x_um", "y_um"]].values]]
    assert len(match(found[["x_um", "y_um"]], marked_um, 6)) == len(marked_um) == len(found)
