import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from smearscan.app.case.worklist import list_cases
from smearscan.app.case.writer import CaseWriter
from smearscan.configs.errors import UserError
from tests.store.cases import case_info, cell, draw, make_case, record, sign, store


@pytest.fixture
def review(tmp_path):
    with Review.open(make_case(tmp_path / "case"), "Reviewer A") as opened:
        yield opened


def test_a_correction_lies_beside_the_machines_call_and_changes_the_result(review):
    assert review.assessment.result.verdict == "negative"
    review.relabel(np.arange(1, 31), "blast")
    assert review.assessment.result.verdict == "suspicious"
    reopened = Case.open(review.case.path)
    row, entry = reopened.objects().loc[1], reopened.log()[-1]
    assert (row.label, row.machine_label, row.corrected) == ("blast", "neutrophil", True)
    assert (entry.who, entry.action, entry.time.tzinfo is None) == ("Reviewer A", "relabel", False)
    assert reopened.summary()["result"] == "suspicious"


EDITS = st.sampled_from(
    [("relabel", "blast"), ("reject", "cut"), ("restore",), ("set_reference", True)]
)


@settings(max_examples=10)
@given(st.lists(st.tuples(EDITS, st.sets(st.integers(1, 21), min_size=1)), max_size=4))
def test_undo_and_redo_retrace_any_edits(tmp_path_factory, edits):
    with Review.open(make_case(tmp_path_factory.mktemp("case"), fields=1), "A") as review:
        states = [review.objects]
        for (method, *arguments), ids in edits:
            getattr(review, method)(ids, *arguments)
            states.append(review.objects)
        for state in states[-2::-1]:
            assert review.undo()
            pd.testing.assert_frame_equal(review.objects, state)
        assert not review.undo()
        assert all(review.redo() for _ in edits)
        assert not review.redo()
        pd.testing.assert_frame_equal(Case.open(review.case.path).objects(), states[-1])


def test_a_correction_follows_its_object_to_a_better_image(tmp_path):
    with CaseWriter.create(tmp_path, case_info()) as writer:
        old = store(writer, record("a"), [cell(380, 50), cell(380, 200)])
        with Review.open(tmp_path, "Reviewer A") as review:
            review.relabel(old[:1], "blast")
            new = store(writer, record("b", 90), [cell(20, 200), cell(20, 50)], old)
            review.reject(old[1:], "overlapping")  # The window has not caught up yet.
            assert list(review.objects.index) == new
            assert list(review.objects["label"]) == ["neutrophil", "blast"]
            assert list(review.objects["accepted"]) == [False, True]
            with pytest.raises(UserError, match="still being scanned"):
                review.sign("Reviewer A", "Normal")


def test_a_sharp_retake_counts_though_a_person_called_the_first_picture_blurred(tmp_path):
    with CaseWriter.create(tmp_path, case_info()) as writer, Review.open(tmp_path, "A") as review:
        old = store(writer, record("a"), [cell(200, 150)])
        review.relabel(old, "blast")
        review.reject(old, "defocused")
        new = store(writer, record("again", kind="retake"), [cell(200, 150)], old)
        review.refresh()
        assert list(review.objects[["label", "accepted"]].itertuples()) == [(*new, "blast", True)]


def test_signing_waits_until_deciding_and_unsure_cells_were_shown(tmp_path):
    with CaseWriter.create(tmp_path, case_info()) as writer:
        ids = store(writer, record("a"), [cell(50, 50, "blast"), cell(150, 50, unsure=True)])
        writer.finish("Done.")
    with Review.open(tmp_path, "Reviewer A") as review:
        assert set(review.unseen()) == set(ids)
        review.mark_shown(ids[:1])
        with pytest.raises(UserError, match="not yet shown: 1"):
            review.sign("Reviewer A", "Blasts")
        review.mark_shown(ids)
        with pytest.raises(UserError, match="conclusion"):
            review.sign("Reviewer A", " ")
        review.sign("Reviewer A", "Blasts")
    assert Case.open(tmp_path).status == "signed"


def test_a_signed_case_is_locked_until_amended(tmp_path):
    path = sign(make_case(tmp_path, finish=False))
    with pytest.raises(UserError, match="signed"):
        CaseWriter.resume(path)
    with Review.open(path, "Reviewer B") as review:
        with pytest.raises(UserError, match="signed and locked"):
            review.relabel([1], "blast")
        with pytest.raises(UserError, match="reason"):
            review.amend("")
        review.amend("A second look")
        assert review.case.signature is None
        review.relabel([1], "blast")
    case = Case.open(sign(path, "Reviewer B", "One blast"))
    assert (case.signature.version, case.signature.name) == (2, "Reviewer B")
    assert case.decisions().signatures[0].conclusion == "Normal"


def test_a_second_reviewer_is_refused_by_name(review):
    with pytest.raises(UserError, match="being reviewed by Reviewer A"):
        Review.open(review.case.path, "Reviewer B")


def test_wrong_edits_are_refused_and_not_logged(review):
    before = review.case.log()
    for wrong in (
        lambda: review.relabel([1], "cat"),
        lambda: review.relabel([9999], "blast"),
        lambda: review.reject([1], ""),
        lambda: review.set_grade("Anisocytosis", "9+"),
        lambda: review.set_profile("nothing"),
        lambda: review.sign("Reviewer A", "Normal", "long " * 2000),
        lambda: review.add_object(1, 900, 10, "blast"),
        lambda: review.add_object(1, 50, 45, "blast"),
    ):
        with pytest.raises(UserError):
            wrong()
    assert review.case.log() == before


def test_grades_and_the_profile_are_undone_like_any_edit(review):
    review.set_grade("Anisocytosis", "1+")
    review.set_profile("200-cells")
    assert review.case.info.recipe.profile_name == "200-cells"
    review.undo()
    assert review.case.info.recipe.profile_name == "100-cells"
    assert review.case.grades == {"Anisocytosis": "1+"}


@pytest.mark.parametrize("whole", [False, True])
def test_an_added_nucleus_gets_a_dna_value_only_from_a_whole_field(tmp_path, whole):
    field, missed = record("a"), cell(200, 150, "epithelial")
    with CaseWriter.create(tmp_path, case_info("dna", keep_whole_fields=whole)) as writer:
        store(writer, field, [], pixels=draw(field, [missed]))
    with Review.open(tmp_path, "Reviewer A") as review:
        new = review.add_object(1, 205, 147, "epithelial")
        row = review.case.table().loc[new]
        assert row.added and row.accepted and row.shown
        assert (row.x_px, row.area_um2) == (pytest.approx(200, abs=1), pytest.approx(50, rel=0.25))
        assert ("iod" in row) == whole == review.case.crop(new).lossless
        assert whole or np.isnan(row.dna_c)
        review.undo()
        assert review.objects.empty


def test_an_added_cell_is_counted_once_when_the_scan_finds_it_too(tmp_path):
    with CaseWriter.create(tmp_path, case_info()) as writer, Review.open(tmp_path, "A") as review:
        store(writer, record("a"), [], pixels=draw(record("a"), [cell(370, 50)]))
        review.add_object(1, 370, 50, "blast")
        new = store(writer, record("b", 80), [cell(50, 50)])
        assert review.refresh()
        assert review.objects["label"].to_dict() == {new[0]: "blast"}


def test_adding_a_rejected_cell_restores_it(tmp_path):
    with CaseWriter.create(tmp_path, case_info()) as writer:
        (old,) = store(writer, record("a"), [cell(200, 150, reject_reason="defocused")])
    with Review.open(tmp_path, "Reviewer A") as review:
        assert review.add_object(1, 202, 150, "blast") == old
        assert review.objects[["label", "accepted"]].to_numpy().tolist() == [["blast", True]]


def test_a_closed_review_changes_nothing(review):
    review.close()
    with pytest.raises(UserError, match="read-only"):
        review.relabel([1], "blast")


def test_the_worklist_puts_flagged_cases_first_and_survives_a_damaged_one(tmp_path):
    sign(make_case(tmp_path / "signed"))
    make_case(tmp_path / "2027" / "healthy")
    with Review.open(make_case(tmp_path / "flagged"), "Reviewer A") as review:
        review.relabel(range(1, 40), "blast")
    (make_case(tmp_path / "ruined", fields=1) / "case.sqlite").write_text("ruined")
    entries = list_cases(tmp_path)
    assert [entry.path.name for entry in entries] == ["flagged", "healthy", "ruined", "signed"]
    assert [entry.matches("patient-42 NEGATIVE") for entry in entries] == [False, True, False, True]


def test_the_worklist_notices_that_a_signed_case_is_being_amended(tmp_path):
    path = sign(make_case(tmp_path / "case", fields=1))
    assert list_cases(tmp_path)[0] is list_cases(tmp_path)[0]
    with Review.open(path, "Reviewer A") as review:
        review.amend("A second look")
    assert list_cases(tmp_path)[0].status == "to review"
