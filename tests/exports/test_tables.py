"""CSV, FCS and HL7, each read by a library that did not write it."""

import csv
import re
import shutil

import numpy as np
import pytest
from FlowCal.io import FCSFile
from hl7apy.parser import parse_message
from hypothesis import given
from hypothesis import strategies as st

from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from smearscan.app.case.writer import CaseWriter
from smearscan.app.exports.csv import FORMULA
from tests.exports.conftest import AWKWARD
from tests.store.cases import case_info, cell, record, sign, store


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_csv_holds_every_object_as_reviewed(blood, exported):
    rows = rows_of(exported(blood, "csv"))
    assert len(rows) == 121
    expected = {"id": "1", "image": "field-0", "label": "blast", "machine_label": "neutrophil"}
    expected |= {"x_px": "50.0", "x_um": "-37.375", "accepted": "true", "dna_c": ""}
    assert rows[0].items() >= expected.items()
    assert (rows[1]["accepted"], rows[1]["reject_reason"]) == ("false", "artefact")
    assert (rows[0]["slide_id"], rows[0]["simulated"]) == ("'=1+1;'@SUM(A1)", "true")


def test_the_csv_gives_dna_content_exactly(dna, exported):
    values = [float(row["dna_c"] or "nan") for row in rows_of(exported(dna, "csv"))]
    np.testing.assert_array_equal(values, Case.open(dna).table()["dna_c"])
    assert np.nanmean(values) == pytest.approx(2, abs=0.02)


def test_the_csv_keeps_every_number_and_line_break(tmp_path, exported):
    numbers = {"tiny": 1.5e-300, "huge": -1e22, "endless": -np.inf, "missing": np.nan, "a,b": 0.1}
    with CaseWriter.create(tmp_path, case_info()) as writer:
        store(writer, record("a", image="NaN\r\nb"), [cell(50, 60, features=numbers)])
    (row,) = rows_of(exported(tmp_path, "csv"))
    np.testing.assert_equal({name: float(row[name] or "nan") for name in numbers}, numbers)
    assert (row["image"], row["missing"]) == ("NaN\r\nb", "")


def test_a_tiles_objects_are_placed_in_its_file(tmp_path, exported):
    with CaseWriter.create(tmp_path, case_info()) as writer:
        store(writer, record("a", image='-é,"1".png', origin_px=(1000, 2000)), [cell(50, 60)])
    (row,) = rows_of(exported(tmp_path, "csv"))
    assert (row["image"], row["x_px"], row["y_px"]) == ('\'-é,"1".png', "1050.0", "2060.0")


@given(st.text('=+-@;\t\r\n "a', max_size=8))
def test_no_text_can_start_a_formula(text):
    safe = FORMULA.sub("'", text)
    assert safe.replace("'", "") == text
    assert not any(
        part.lstrip(' "').startswith(tuple("=+-@")) for part in re.split("[;\t\r\n]", safe)
    )


def test_fcs_has_an_event_for_each_accepted_object(dna, exported):
    path = exported(dna, "fcs")
    read, table = FCSFile(str(path)), Case.open(dna).table().query("accepted")
    names = [read.text[f"$P{number}N"] for number in range(1, read.data.shape[1] + 1)]
    assert (read.header.version, len(read.data), read.text["$SMNO"]) == ("FCS3.1", 120, "SLIDE-71")
    for name in ("id", "dna_c", "area_um2", "x_um"):
        values = read.data[:, names.index(name)]
        np.testing.assert_allclose(values, table.reset_index()[name], rtol=1e-6)
        assert values.max() < int(read.text[f"$P{names.index(name) + 1}R"])


def test_fcs_keeps_delimiters_in_identifiers_and_names_the_labels(blood, exported):
    read = FCSFile(str(exported(blood, "fcs")))
    assert read.text["$SRC"].encode("latin-1").decode().strip() == AWKWARD.patient_id
    assert read.text["ACCESSION"] == "A/27"
    (label,) = (int(key[2:-1]) - 1 for key, value in read.text.items() if value == "label")
    assert f"{read.data[0, label]:.0f}=blast" in read.text["LABELS"].split(",")


def segments_of(path):
    """The message, valid under the strict rules of 2.5.1, as lists of fields by segment."""
    text = path.read_bytes().decode()
    message = parse_message(text, validation_level=1)
    assert message.validate() and message.name == "ORU_R01"
    segments = {}
    for line in message.to_er7().split("\r"):
        segments.setdefault(line[:3], []).append(line.split("|"))
    return segments


def test_hl7_escapes_every_delimiter(blood, exported):
    path = exported(blood, "hl7")
    segments = segments_of(path)
    assert segments["PID"][0][3] == r"P\F\1\S\2\T\3\R\Müller/"
    observed = {fields[3].split("^")[0]: fields for fields in segments["OBX"]}
    assert observed["conclusion"][5] == r"Blasts \F\ see \E\ note"
    assert observed["result"][16] == r"^O'Neil\S\Reviewer"
    assert r"OBX\F\9\F\TX\F\forged" in [fields[3] for fields in segments["NTE"]]
    assert (observed["blast"][5:7], observed["anisocytosis"][5]) == (["0.8", "%"], "1+")
    assert not re.search(rb"[\x00-\x0c\x0e-\x1f]", path.read_bytes())


def test_hl7_is_preliminary_until_signed_and_then_final_or_corrected(dna, tmp_path, exported):
    def status():
        segments = segments_of(exported(path, "hl7"))
        assert segments["MSH"][0][10] == "T"  # Simulated, so not for production.
        return {segments["OBR"][0][25], *(fields[11] for fields in segments["OBX"])}

    path = shutil.copytree(dna, tmp_path / "case")
    assert status() == {"P"}
    sign(path)
    assert status() == {"F"}
    with Review.open(path, "Reviewer B") as review:
        review.amend("A second look")
    assert status() == {"F"}
    sign(path)
    assert status() == {"C"}
