"""Stored jobs: those of release 0.1.0 resume, and a bad one hinders nothing but a resume."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.counting import score
from benchmarks.small_scans import request, stopping_after
from smearscan.app import api
from smearscan.app.acquire.files import analyze
from smearscan.app.acquire.jobs import ScanJob
from smearscan.app.acquire.request import AnalyzeRequest
from smearscan.app.acquire.scan import scan, stored_request
from smearscan.app.acquire.stored_crops import reclassify
from smearscan.app.case.integrity import find_damage
from smearscan.app.case.reader import Case
from smearscan.app.case.records import Identifiers
from smearscan.app.case.writer import CaseWriter
from smearscan.app.engine.events import ScanControl
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.microscope import open_microscope
from smearscan.simulators import truth

CASES = Path(__file__).parents[1] / "cases"
COUNTS = "status", "fields", "accepted", "rejected"


def counts(summary):
    return {key: summary[key] for key in COUNTS}


def stopped_at_once():
    control = ScanControl()
    control.stop()
    return control


def rewrite_job(path, change):
    with CaseWriter.resume(path) as writer:
        writer.update_info(writer.info.model_copy(update={"job": change(writer.info.job)}))


def in_version_1(job):
    return {key: value for key, value in job.items() if key != "version"}


@pytest.mark.parametrize("protocol", ["blood", "dna"])
def test_a_scan_that_the_first_release_left_resumes_as_it_did_there(tmp_path, protocol):
    noted = json.loads((CASES / "format-1-interrupted.json").read_text("utf-8"))[protocol]
    case = shutil.copytree(CASES / f"format-1-{protocol}-interrupted", tmp_path / "case")
    assert counts(api.read_summary(case)) == counts(noted["stopped"])
    resumed = api.read_summary(api.resume(case))
    assert all(resumed[key] == noted["resumed"][key] for key in ("status", "fields"))
    # Whether a cell on the scan's outer edge is seen depends on where the stage happens to land.
    assert counts(resumed) == pytest.approx(counts(noted["resumed"]), abs=1)
    job = ScanJob.read(Case.open(case))
    with open_microscope(
        load_instrument(job.instrument, protocol), job.seed, job.properties
    ) as rig:
        rig.snap()
        found = score(Case.open(case), truth.of(rig.core))
    assert found.once == found.cells > 0
    first, *_, last = Case.open(case).fields().values()
    assert first.exposed_at is None
    assert last.exposed_at is not None
    assert find_damage(Case.open(case)) == []


def test_a_surveyed_plan_of_the_first_release_keeps_its_columns(tmp_path):
    case = shutil.copytree(CASES / "format-1-blood-interrupted", tmp_path / "case")
    rewrite_job(case, lambda job: job | {"plan": job["plan"] | {"start_x_um": 20_100.0}})
    plan = ScanJob.read(Case.open(case)).plan
    first, second, *_ = plan.grid()
    assert plan.area.hints == {"start_x_um": 20_100}
    assert first.x_um == second.x_um


def test_files_and_stored_crops_resume_from_a_job_without_a_version(fields, tmp_path):
    asked = AnalyzeRequest(paths=[fields], protocol="dna", out=tmp_path / "files", pixel_um=0.18)
    rewrite_job(analyze(asked, control=stopped_at_once()), in_version_1)
    analysed = api.read_summary(api.resume(asked.out))
    again = reclassify(asked.out, tmp_path / "again", control=stopped_at_once())
    assert api.read_summary(again)["status"] == "interrupted"
    rewrite_job(again, in_version_1)
    assert (analysed["status"], analysed["fields"]) == ("to review", 6)
    assert counts(api.read_summary(api.resume(again))) == counts(analysed)


@pytest.mark.parametrize(
    ("changes", "cause"), [({"version": 99}, "newer smearscan"), ({"shape": "wide"}, "shape")]
)
def test_a_job_that_cannot_be_run_leaves_its_case_readable(tmp_path, changes, cause):
    case = scan(request(tmp_path / "case", "blood"), *stopping_after(1))
    rewrite_job(case, lambda job: job | changes)
    before = api.read_summary(case)
    with pytest.raises(api.UserError, match=cause):
        api.resume(case)
    assert counts(api.read_summary(case)) == counts(before)
    assert len(api.read_table(case)) == before["accepted"] + before["rejected"] > 0


def test_a_scans_job_names_no_patient_and_still_fills_in_the_form(tmp_path):
    asked = request(tmp_path / "Zelda", identifiers=Identifiers(patient_id="Zelda"))
    case = Case.open(scan(asked, control=stopped_at_once()))
    assert "Zelda" not in json.dumps(case.info.job)
    shown = {"identifiers", "protocol", "instrument", "region", "seed", "properties"}
    assert stored_request(case).model_dump(include=shown) == asked.model_dump(include=shown)


def test_resuming_an_analysis_of_files_does_not_load_micro_manager(fields, tmp_path):
    asked = AnalyzeRequest(paths=[fields], protocol="dna", out=tmp_path / "case", pixel_um=0.18)
    case = analyze(asked, control=stopped_at_once())
    script = (
        "import sys; from smearscan.app import api; api.resume(sys.argv[1]);"
        "sys.exit('pymmcore_plus' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, case], timeout=120).returncode == 0
    assert api.read_summary(case)["complete"]
