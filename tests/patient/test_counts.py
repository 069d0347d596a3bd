import json
from datetime import date, timedelta

import cv2
import numpy as np
import pydicom
import pytest
from hl7apy.parser import parse_message

from smearscan.app import api
from smearscan.app.case.review import Review
from smearscan.app.exports import FORMATS, export
from smearscan.app.laboratory.settings import change_settings
from smearscan.configs.errors import UserError
from smearscan.configs.laboratory import RANGES_FILE, ranges_of
from smearscan.configs.ranges import Age
from tests.cli import run
from tests.patient.films import TYPED, film
from tests.pdf import text_of
from tests.store.cases import sign


def figures(case):
    return {each["key"]: each for each in api.read_summary(case)["details"]["figures"]}


def hl7_fields(case, out, **options):
    text = export(case, "hl7", out, **options).read_bytes().decode()
    parse_message(text).validate()
    segments = [line.split("|") for line in text.split("\r") if line]
    return {each[3].split("^")[0] if each[0] == "OBX" else each[0]: each for each in segments}


def test_absolute_counts_are_corrected_and_flagged_alike_everywhere(case, tmp_path):
    assert run("laboratory", "--heading", "Haematology #2", "--heading", "Room 5")[0] == 0
    found, corrected = figures(case), 13.57 * 100 / 120
    assert found["corrected_wbc"]["value"] == pytest.approx(corrected)
    assert found["neutrophil_absolute"]["value"] == pytest.approx(corrected * 0.52)
    flagged = {key: each["flag"] for key, each in found.items() if each["flag"]}
    high, low = ("corrected_wbc", "lymphocyte_absolute"), ("analyser_rbc", "analyser_haemoglobin")
    assert flagged.pop("erythroblast") == "H"  # By the profile, not by a range.
    assert flagged == dict.fromkeys(high, "H") | dict.fromkeys(low, "L")
    fields = hl7_fields(case, tmp_path / "a.hl7")
    assert fields["neutrophil_absolute"][5:9] == ["5.88", "10*9/L", "2-7", "N"]
    assert fields["lymphocyte_absolute"][5:9] == ["4.75", "10*9/L", "1-3.5", "H"]
    assert fields["analyser_wbc"][5:9] == ["13.57", "10*9/L", "", ""]
    assert fields["PID"][5:9] == ["Müller\\F\\Zed^Zoë", "", "19610314", "F"]
    assert fields["OBR"][7].startswith("202005060830") and fields["OBR"][16] == "^Ward Seventeen"
    printed = text_of(export(case, "pdf", tmp_path / "a.pdf"))
    for words in (
        *("Haematology #2 Room 5", "Müller|Zed, Zoë", "1961-03-14 (59 years)", "*methotrexate* #1"),
        *("Lymphocytes 4.75 high 1 to 3.5", "Corrected for 20.0 erythroblasts", "Example ranges"),
    ):
        assert words in printed
    said = " ".join(run("summary", case)[1].split())
    assert "Haemoglobin 97 g/L range 120 to 150 LOW" in said and "Birth date 1961-03-14" in said


@pytest.mark.parametrize(("stated", "neutrophils"), [("--no-", 5.88), ("--", 7.06)])
def test_many_erythroblasts_give_no_single_count_until_the_analyser_is_known(
    home, tmp_path, stated, neutrophils
):
    assert "corrects its WBC: not stated" in run("laboratory", "--heading", "Room 5")[1]
    case = film(home / "cases" / "film")
    assert {"corrected_wbc", "neutrophil_absolute"}.isdisjoint(hl7_fields(case, tmp_path / "a.hl7"))
    said = " ".join(run("summary", case)[1].split())
    assert "Neutrophils 5.88 ×10⁹/L or 7.06 ×10⁹/L (high); Lymphocytes 4.75" in said
    assert run("laboratory", f"{stated}analyser-corrects-wbc")[0] == 0
    again = "correct", case, "--reason", "The analyser is known", "--wbc", TYPED["wbc"]
    assert (run(*again)[0], run(*again)[0]) == (0, 1)
    assert figures(case)["neutrophil_absolute"]["value"] == pytest.approx(neutrophils, abs=0.005)


def test_a_few_erythroblasts_are_corrected_for_whatever_the_analyser(tmp_path):
    found = figures(film(tmp_path / "film", erythroblasts=5))
    assert found["corrected_wbc"]["value"] == pytest.approx(13.57 * 115 / 120)


def test_no_anonymous_export_holds_a_field_an_old_value_or_a_reason(case, tmp_path):
    run("laboratory", "--heading", "Haematology Room")
    api.correct(sign(case), "Swapped with Quentin", patient_name="Yeats, Ann", wbc=15.79)
    sign(case)
    secrets = (
        *("Zed", "Yeats", "1961", "20200506", "2020-05-06", "Seventeen", "Pallor", "female"),
        *("59 years", "Quentin", "Haematology Room", "aemoglobin", "WBC", "reference range"),
    )
    for name, format in FORMATS.items():
        out = export(case, name, tmp_path / f"{name}{format.suffix}", anonymize=True)
        if name == "pdf":
            content = text_of(out)
        elif name == "dicom":
            content = "".join(_dicom_text(file) for file in out.iterdir())
        elif name in ("csv", "geojson"):  # Their coordinates hold every run of digits.
            content = out.read_text(encoding="utf-8").replace("1961", "")
        else:
            files = [out] if out.is_file() else filter(lambda at: at.is_file(), out.rglob("*"))
            content = "".join(file.read_bytes().decode("latin-1") for file in files)
        assert [secret for secret in secrets if secret in content] == [], name
    named = pydicom.dcmread(export(case, "dicom", tmp_path / "named") / "annotations.dcm")
    assert (named.PatientName, named.PatientBirthDate) == ("Yeats^Ann", "19610314")


def _dicom_text(file):
    kinds = ("PN", "DA", "DT", "LO", "SH", "ST", "LT", "UT", "CS")
    return " ".join(str(each.value) for each in pydicom.dcmread(file).iterall() if each.VR in kinds)


def test_the_range_is_that_of_the_age_at_collection(tmp_path):
    change_settings(tmp_path, analyser_corrects_wbc=False)
    table, born = ranges_of(tmp_path), date(2000, 2, 29)
    ages = [Age.between(born, born + timedelta(days)) for days in range(0, 7500, 29)]
    for age in ages:
        assert {"wbc", "neutrophil", "lymphocyte", "haemoglobin"} <= table.limits(age, "M").keys()
    day_before, birthday = (Age.between(born, date(2018, *day)) for day in ((2, 28), (3, 1)))
    assert table.limits(day_before, "")["lymphocyte"] == (1.25, 7)
    assert table.limits(birthday, "")["lymphocyte"] == (1, 3.5)
    assert "haemoglobin" not in table.limits(birthday, "U")
    infant = figures(film(tmp_path / "infant", birth_date="2020-01-01"))["lymphocyte_absolute"]
    assert (infant["reference"], infant["flag"]) == ([4, 13.5], "")
    unknown = figures(film(tmp_path / "unknown", birth_date=""))["lymphocyte_absolute"]
    assert (unknown["reference"], unknown["flag"]) == (None, "")


def test_a_laboratory_replaces_the_ranges_and_stored_cases_keep_theirs(case):
    assert run("laboratory", "--copy-ranges", "--analyser-corrects-wbc")[0] == 0
    own = case.parent / RANGES_FILE
    own.write_text('source = "Ours"\nranges.wbc = [{ low = 3, high = 14 }]', encoding="utf-8")
    new = figures(film(case.with_name("new")))["corrected_wbc"]
    assert (new["value"], new["reference"], new["flag"]) == (13.57, [3, 14], "")
    assert figures(case)["corrected_wbc"]["reference"] == [4, 11]
    faults = {
        'wbc = [{ high = 9 }, { from = "2 years", high = 8 }]': "1 and 2 of wbc overlap",
        "neutrophils = [{ high = 9 }]": "'neutrophils' is not one of",
        'wbc = [{ below = "2", high = 9 }]': "no age such as",
    }
    for line, message in faults.items():
        own.write_text(f'source = "Ours"\nranges.{line}', encoding="utf-8")
        with pytest.raises(UserError, match=message):
            ranges_of(case)


def test_analyze_takes_every_field_and_gives_no_absolute_count_without_a_differential(tmp_path):
    cv2.imwrite(
        str(tmp_path / "glass.png"),
        np.random.default_rng(0).integers(225, 240, (300, 300, 3), np.uint8),
    )
    options = [
        part for name, text in TYPED.items() for part in (f"--{name.replace('_', '-')}", text)
    ]
    command = "analyze", tmp_path / "glass.png", "--protocol", "blood", "--pixel-size", 0.2
    assert run(*command, "--out", tmp_path / "case", *options)[0] == 0
    summary = json.loads(run("summary", tmp_path / "case", "--json")[1])
    assert (summary["patient_name"], summary["platelets"]) == (TYPED["patient_name"], 234)
    assert not any(key.endswith("absolute") for key in figures(tmp_path / "case"))
    code, _, said = run(*command, "--out", tmp_path / "refused", "--wbc", 7500)
    assert code == 1 and "Check the unit" in said and not (tmp_path / "refused").exists()


def test_an_inadequate_count_is_flagged_only_where_its_interval_decides(tmp_path):
    change_settings(tmp_path, analyser_corrects_wbc=False)
    with Review.open(film(tmp_path / "case"), "Reviewer A") as review:
        counted = review.objects.query("accepted")
        kept = counted[counted["label"] == "lymphocyte"].index[:8]
        kept = kept.union(counted[counted["label"] == "neutrophil"].index[:8])
        review.reject(counted.index.difference(kept), "artefact")
    found = figures(tmp_path / "case")
    assert api.read_summary(tmp_path / "case")["result"] == "inadequate"
    assert found["lymphocyte_absolute"]["value"] > 3.5
    for key in ("lymphocyte_absolute", "monocyte_absolute"):
        assert (found[key]["flag"], found[key]["reference"]) == ("", None)
    assert found["corrected_wbc"]["flag"] == "H"
