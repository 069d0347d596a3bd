import pytest

from smearscan.app import api
from smearscan.app.case.filed_reports import filed_report
from smearscan.app.case.integrity import find_damage
from smearscan.app.case.reader import Case
from smearscan.app.case.records import Identifiers
from smearscan.app.case.review import Review
from smearscan.app.case.worklist import read_entry
from smearscan.app.exports import export
from smearscan.configs.errors import UserError
from smearscan.configs.settings import login_name
from tests.cli import run
from tests.patient.test_counts import figures
from tests.store.cases import make_case, released, sign


def test_a_correction_is_logged_and_shows_everywhere(case, tmp_path):
    assert read_entry(case).identifiers.patient_id == "PATIENT-42"
    mended = "--patient-id", "P-43", "--wbc", "6,0", "--requester", "", "--birth-date", "1.1.2020"
    code, said, _ = run("correct", case, "--reason", "Mislabelled", *mended)
    assert code == 0 and "Patient: PATIENT-42 → P-43" in said
    entry = Case.open(case).log()[-1]
    assert (entry.who, entry.details["reason"]) == (login_name(), "Mislabelled")
    assert entry.details["before"]["requester"] == "Ward Seventeen"
    assert read_entry(case).identifiers.patient_id == "P-43" and read_entry(case).matches("zoë")
    wbc = figures(case)["corrected_wbc"]
    assert (wbc["value"], wbc["reference"], wbc["flag"]) == (5, [6, 17.5], "L")
    message = export(case, "hl7", tmp_path / "a.hl7").read_text(encoding="utf-8")
    assert "WBC (was 13.57)" in message and "Mislabelled" in message and "PATIENT-42" not in message
    assert find_damage(Case.open(case)) == []


def test_a_refused_correction_leaves_a_signed_case_signed(case):
    entries = Case.open(sign(case)).log()
    refused = {
        "give a reason": (" ", {"sex": "M"}),
        "says already": ("Typo", {"sex": "female"}),
        "before the birth": ("Typo", {"birth_date": "2021-01-01"}),
        "no field 'name'": ("Typo", {"name": "X"}),
    }
    for message, (reason, fields) in refused.items():
        with pytest.raises(UserError, match=message):
            api.correct(case, reason, **fields)
    with Review.open(case, "Reviewer B"), pytest.raises(UserError, match="by Reviewer B"):
        api.correct(case, "Typo", sex="M")
    assert Case.open(case).log() == entries


def test_a_case_signed_under_the_first_release_becomes_an_amendment(tmp_path):
    path = released("format-1-blood", tmp_path)
    first = Case.open(path).signature
    code, said, _ = run("correct", path, "--reason", "Wrong patient", "--patient-id", "P-NEW")
    assert code == 0 and "has to sign" in said
    case = Case.open(path)
    assert (case.status, case.decisions().amendments[-1]) == ("to review", "Wrong patient")
    assert case.decisions().signatures[-1] == first and filed_report(case, (first.version, 0))
    assert Case.open(sign(path)).signature.version == first.version + 1 and find_damage(case) == []


def test_a_reason_does_not_carry_the_other_patient_into_the_report(case, tmp_path):
    family = Case.open(sign(case)).info.requisition.patient_name.split(",")[0]
    reason = f"It was labelled patient-42 ({family.upper()}), but is P-43"
    api.correct(case, reason, patient_id="P-43", patient_name="Other, Ann")
    message = export(sign(case), "hl7", tmp_path / "a.hl7").read_text(encoding="utf-8")
    assert message.count("labelled [withheld] ([withheld]") == 2 and "but is P-43" in message
    assert "patient-42" not in message.lower() and family.lower() not in message.lower()
    assert reason in [each.details.get("reason") for each in Case.open(case).log()]


def test_a_slide_id_under_two_patients_is_not_signed_until_someone_has_checked(case, tmp_path):
    other = make_case(case.with_name("other"), fields=1, identifiers=Identifiers(patient_id="P-9"))
    verdict = api.read_summary(other)["result"]
    code, said, _ = run("correct", other, "--reason", "Label", "--slide-id", "slide-71")
    assert code == 0 and "another patient's case" in said
    assert api.read_summary(other)["result"] == verdict
    for patient in ("P-10", "PATIENT-42"):
        with pytest.raises(UserError, match="cannot be signed yet"):
            sign(other)
        with Review.open(other, "Reviewer A") as review:
            review.overrule("own_slide_id", "Both labels were compared")
            assert not any(each.fails for each in review.case.precondition_checks())
        api.correct(other, "Label", patient_id=patient)
    assert not Case.open(sign(other)).info.shares_slide_id
