import json
import re
import shutil

import pytest

from smearscan.app.case.integrity import find_damage
from smearscan.app.case.migrations import FORMAT_VERSION
from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from smearscan.app.exports import export
from smearscan.app.laboratory.daily import check
from smearscan.configs.calibration import read_calibration
from smearscan.pipelines.model_file import read_model
from tests.store.cases import sign
from tests.store.released import CASES, SCANS, calls, contents, holds


@pytest.mark.parametrize("protocol", SCANS)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_case_of_each_released_format_opens_whole(tmp_path, version, protocol):
    kept = CASES / f"format-{version}-{protocol}"
    case = Case.open(shutil.copytree(kept, tmp_path / "case"))
    noted, found = json.loads(kept.with_suffix(".json").read_bytes()), contents(case)
    assert holds(found.pop("summary"), noted.pop("summary"))
    assert {key: found[key] for key in noted} == noted
    for name in ("csv", "pdf", "geojson", "ome-tiff"):
        assert export(case.path, name, tmp_path / name).stat().st_size
    with Review.open(case.path, "Reviewer C") as review:
        review.amend("Years later")
        review.reject(review.objects.index[:1])
    assert Case.open(sign(case.path)).signature.version == 3
    assert find_damage(case) == []


def noted_in(name):
    return json.loads((CASES / f"{name}.json").read_bytes())


@pytest.mark.parametrize("protocol", SCANS)
def test_a_model_of_format_2_makes_the_calls_that_it_made(tmp_path, protocol):
    """The tolerance allows for other processors' rounding in the quantised networks."""
    model, noted = CASES / f"format-2-{protocol}.model", noted_in("format-2-model-calls")[protocol]
    case = Case.open(shutil.copytree(CASES / f"format-2-{protocol}", tmp_path / "case"))
    assert read_model(model, protocol).bundle.name == "0.2.0"
    for (label, confidence), (then, sure) in zip(calls(case, model), noted, strict=True):
        assert confidence == pytest.approx(sure, abs=0.1) and (label == then or sure < 0.6)
    assert calls(case, None) != calls(case, model)


def test_a_calibration_of_format_2_has_all_its_steps():
    read = read_calibration(CASES / "format-2-calibration.npz")
    noted = noted_in("format-2-calibration")
    for name in ("dark", "blank"):
        assert getattr(read, name).mean() == pytest.approx(noted.pop(f"{name}_mean"))
    assert holds(read.model_dump(mode="json") | {"version": 2}, noted)
    assert len(read.measured) >= 8


def test_the_stored_pictures_of_format_2_are_of_every_kind():
    cases = [Case.open(CASES / f"format-2-{protocol}") for protocol in SCANS]
    names = {name for case in cases for key in case.fields() for name in case.field_members(key)}
    kinds = {re.sub(r"#\w+|\d+", "N", name) for name in names}
    assert kinds >= {"crop-N@N,N.jls", "crop-NN.jpg", "red-cells-N.jpg"}
    blood = cases[1]
    assert blood.member(2, "reduced.jpg").size < blood.preview(2).size
    for name in blood.tables.kinds:
        assert all(
            x.pixels.std() > 1 for x in blood.tables.crops(name, blood.tables.cells(name).index)
        )


def test_a_simulated_control_slide_of_the_first_release_is_drawn_as_it_was(home, monkeypatch):
    """Today's nuclei lie elsewhere, so the check would fail, and then bar every scan."""

    def scan(request, listener, control, microscope):
        raise LookupError(microscope.core.getProperty("Simulator", "Nuclei"))

    monkeypatch.setattr(check, "scan", scan)
    shutil.copytree(CASES / "format-1-home/daily", home / "daily")
    for slide_id, nuclei in (("control", "oval"), ("new", "lifelike")):
        with pytest.raises(LookupError, match=nuclei):
            check.daily_check("motic-ba400-sim", "dna", slide_id)
