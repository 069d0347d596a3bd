"""What a failed check of the specimen, the scale, the files or the place does to a case."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smearscan.app import api
from smearscan.app.case.preconditions import extended_field_table, field_table
from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from smearscan.app.case.worklist import list_cases
from smearscan.app.case.writer import CaseWriter
from smearscan.app.exports import export
from smearscan.configs.errors import UserError
from smearscan.pipelines.panels import Figure
from smearscan.pipelines.preconditions import under_preconditions
from smearscan.pipelines.result import Check, Result
from tests.cli import run
from tests.pdf import text_of
from tests.store.cases import make_case, record, sign

KINDS = ("specimen", "scale", "files", "place")
FILE = "Doe_Jane_preview.png"
SIZE = "one_image_size"


def check(kind, passed=False, **more):
    detail = f"The {kind} is wrong."
    return Check(key=kind, title=kind, passed=passed, detail=detail, precondition=kind, **more)


def failing(path, kind, protocol="blood", blasts=0):
    with CaseWriter.resume(make_case(path, protocol, fields=16 if protocol == "dna" else 6)) as w:
        w.record_checks([check(kind, images=(FILE,))])
    if blasts:
        with Review.open(path, "Reviewer A") as review:
            review.relabel(range(1, blasts + 1), "blast")
    return path


def printed(path, **options):
    pdf, hl7 = (
        export(path, kind, path.parent / f"out.{kind}", overwrite=True, **options)
        for kind in ("pdf", "hl7")
    )
    return text_of(pdf), hl7.read_bytes().decode()


@given(
    st.sampled_from([None, "negative", "atypical", "suspicious"]), st.sets(st.sampled_from(KINDS))
)
def test_no_failed_precondition_leaves_a_case_negative_or_loses_its_flag(verdict, failed):
    before = Result(verdict=verdict, figures=(Figure(key="grade", title="Grade", value=1),))
    after = under_preconditions(before, [check(kind, kind not in failed) for kind in KINDS])
    assert (after.verdict == "negative") == (verdict == "negative" and not failed)
    assert after.flagged == (before.flagged and "specimen" not in failed)
    assert bool(after.figures) == (failed <= {"place"}) == (not after.void)
    assert after.verdict == "inadequate" or not after.void
    assert all(check(kind).detail in after.reasons for kind in failed)


def test_figures_stay_out_of_the_report_and_hl7(tmp_path):
    report, message = printed(sign(failing(tmp_path / "case", "scale", "dna")))
    for text in (report, message):
        assert "The scale is wrong" in text and FILE in text and "Malignancy" not in text
    assert "Inadequate" in report and " c #" not in report
    assert "|NM|" not in message and "|inadequate|" in message


def test_a_stray_file_hides_no_leukaemia(tmp_path):
    make_case(tmp_path / "healthy")
    path = failing(tmp_path / "case", "files", blasts=60)
    assert api.read_summary(path)["result"] == "inadequate"
    first = list_cases(tmp_path)[0]
    assert first.path == path and first.flagged
    assert len(Case.open(path).assess().galleries[0].ids) == 60
    report, message = printed(path)
    assert "urgently" in report and "|inadequate|||A|" in message and "%" not in message


@pytest.mark.parametrize(
    ("cause", "effect"),
    [
        (check("files").model_copy(update={"key": SIZE}), "scale"),
        (check("specimen"), "scale"),
        (check("scale"), "place"),
    ],
)
def test_a_failure_that_another_explains_waits_until_that_is_overruled(tmp_path, cause, effect):
    with CaseWriter.resume(path := make_case(tmp_path / "case")) as writer:
        writer.record_checks([check(effect), cause])
    with Review.open(path, "Reviewer B") as review:
        assert review.assessment.result.reasons == (cause.detail,)
        review.overrule(cause.key, "It is right")
        assert review.assessment.result.verdict == "inadequate"
        assert check(effect).detail in review.assessment.result.reasons


def test_an_overruled_check_is_printed_with_its_reason_and_can_be_undone(tmp_path):
    with Review.open(path := failing(tmp_path / "case", "specimen"), "Reviewer B") as review:
        for key, reason in (("specimen", " "), ("enough_leukocytes", "Enough")):
            with pytest.raises(UserError):
                review.overrule(key, reason)
        review.overrule("specimen", "A #faded *stain*")
        assert review.assessment.result.verdict == "negative"
        review.undo()
        assert review.assessment.result.verdict == "inadequate"
        review.redo()
    for text in printed(sign(path)):
        assert "Overruled by Reviewer B: A #faded *stain*" in text and "Neutrophils" in text
    for text in printed(path, anonymize=True):
        assert "Overruled" in text
        assert not any(private in text for private in ("Doe", "Reviewer B", "faded"))


def test_an_overruling_does_not_cover_a_later_finding(tmp_path):
    with Review.open(path := failing(tmp_path / "case", "files"), "Reviewer B") as review:
        review.overrule("files", "A harmless preview")
    with CaseWriter.resume(path) as writer:
        writer.record_checks([check("files", images=(FILE, "another slide.png"))])
    assert Case.open(path).assess().result.verdict == "inadequate"


def test_a_case_signed_as_the_wrong_specimen_is_neither_learnt_from_nor_scored(tmp_path):
    path = sign(failing(tmp_path / "case", "specimen"))
    for command in (("train", "--protocol=blood", f"--out={tmp_path}/m.model"), ("evaluate",)):
        code, _, error = run(command[0], path, *command[1:])
        assert code == 1 and "failed a check of its specimen" in error


def test_the_table_of_fields_is_the_same_built_bit_by_bit():
    kinds = ["retake", "field", "field", "retake", "field"]
    features = [{}, {"a": 1.0}, {"b": 2.0}, {}, {"a": 3.0}]
    records, table = {}, pd.DataFrame()

    def read_after(last):
        return list(records.items())[last:]

    for key, (kind, own) in enumerate(zip(kinds, features, strict=True), 1):
        records[key] = record(str(key), kind=kind, features=own)
        pd.testing.assert_frame_equal(
            table := extended_field_table(table, read_after), field_table(records.items())
        )
