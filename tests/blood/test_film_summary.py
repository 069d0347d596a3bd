"""What a case makes of its red cells and platelets, and what a reviewer can do about it."""

import json

import pandas as pd
import pytest

from smearscan.app import api
from smearscan.app.case.absolute_counts import CountRules, with_counts
from smearscan.app.case.integrity import find_damage
from smearscan.app.case.reader import Case
from smearscan.app.case.requisition import Requisition
from smearscan.configs.errors import UserError
from smearscan.configs.film import FINDINGS, SHAPES, FilmRules
from smearscan.configs.settings import SHIPPED
from smearscan.pipelines.blood.film import shapes
from smearscan.pipelines.blood.film.platelet_estimate import PlateletEstimate
from smearscan.pipelines.cell_tables import TableContext
from smearscan.pipelines.registry import choose_recipe
from tests.blood.films import film_case
from tests.blood.smears import protocol
from tests.pdf import text_of
from tests.store.cases import execute, make_case, released, sign


def figures(case):
    return {each.key: each for each in case.assess().result.figures}


def gallery(case, table, key):
    return next(x.ids for x in case.tables.summary().pages[table].galleries if x.key == key)


def with_film(folder, text):
    path = folder / "own.toml"
    path.write_text((SHIPPED / "profiles/blood/100-cells.toml").read_text("utf-8") + text, "utf-8")
    return choose_recipe("blood", str(path))


def test_the_labels_and_the_grades_are_those_of_the_network_and_the_protocol():
    grades = choose_recipe("blood").settings["grades"]
    assert SHAPES == shapes.SHAPES
    assert all(grades[each.name] == list(each.choices) for each in FINDINGS)


def test_schistocytes_flag_a_case_until_they_are_corrected(tmp_path):
    case = film_case(tmp_path / "case", {"schistocyte": 6, "target": 101, "teardrop": 25})
    result, share = case.assess().result, figures(case)["red_cell_schistocyte"]
    assert result.verdict == "atypical" and result.reasons[0].startswith("Schistocytes")
    assert not any("no limit" in each for each in result.reasons)
    assert (share.value, share.count, share.flag) == (1.2, 36, "H")
    assert share.interval == pytest.approx((0.84, 1.66), abs=0.01)
    with api.open_review(case.path, "A") as review:
        proposed = review.proposed_grades
        names = "Schistocytes", "Target cells", "Teardrop cells", "Spherocytes", "Red-cell size"
        assert [proposed[each] for each in names] == ["2+", "3+", "none", "none", "normal"]
        assert not proposed.keys() & {"Sickle cells", "Polychromasia", "Parasites"}
        review.mark_cells("red-cells", gallery(case, "red-cells", "schistocyte")[:6], "normal")
        assert "Schistocytes" not in review.proposed_grades, "1 % is neither over 1 % nor safe"
        assert not figures(case)["red_cell_schistocyte"].flag
        review.undo()
        review.set_grade("Target cells", "2+")
        review.set_grade("Sickle cells", "1+")
        assert review.accept_grades()["Schistocytes"] == "2+"
        assert case.grades["Target cells"] == "2+"
        assert case.grade_flags()["Schistocytes"] == "critical"
        review.undo()
        assert case.grades == {"Target cells": "2+", "Sickle cells": "1+"}
        for wrong, cause in (
            (lambda: review.accept_grades("Sickle cells"), "by eye"),
            (lambda: review.mark_cells("red-cells", [7], "target"), "no cell 7"),
            (lambda: review.mark_cells("red-cells", [1_000_000], "blast"), "no label"),
            (lambda: review.reject_cells("white", []), "red-cells, platelets"),
        ):
            with pytest.raises(UserError, match=cause):
                wrong()


def test_a_film_is_not_signed_as_normal_over_what_nobody_has_looked_at(tmp_path):
    counts = Requisition(rbc=5)
    case = film_case(tmp_path / "case", {"schistocyte": 4}, requisition=counts)
    with api.open_review(case.path, "A") as review:

        def refused(cause):
            with pytest.raises(UserError, match=f"cannot be normal.*{cause}"):
                review.sign("A", "Unremarkable", result="normal")

        review.mark_shown(review.unseen())
        assert review.assessment.result.verdict == "negative" and review.accept_grades()
        assert "Schistocytes near the limit." in json.dumps(case.summary()["details"])
        refused("Red cells not yet shown: 1")
        review.mark_cells_shown("red-cells", gallery(case, "red-cells", "inclusions"))
        review.mark_cells_shown("red-cells", gallery(case, "red-cells", "schistocyte"))
        refused("Grade 'Schistocytes' first.* 0.8 %")
        review.set_grade("Schistocytes", "none")
        platelets = gallery(case, "platelets", "platelet")
        review.mark_cells_shown("platelets", platelets)
        review.reject_cells("platelets", platelets[:100])
        refused("Grade 'Platelet number' first")
        review.undo()
        review.sign("A", "Unremarkable", result="normal")


@pytest.mark.parametrize(("stacked", "grade"), [(0, "normal"), (300, None)])
def test_platelets_just_above_the_limit_are_not_called_normal_among_stacks(stacked, grade):
    flat = {"field": 1, "clump": 0, "clump_size": 0, "label": "platelet", "corrected": False}
    cells = pd.DataFrame(flat | {"accepted": True, "counted": True}, range(64))
    totals = {"beside_platelets": 2000, "in_monolayer": 2000, "in_rouleau": stacked}
    number, _ = PlateletEstimate(cells, TableContext(totals, {"rbc": 5}), FilmRules()).proposals
    assert (number.choice, number.doubtful) == (grade, not grade)


@pytest.mark.parametrize("flaw", [{"leukocytes": False}, {"finish": False}])
def test_no_flag_gives_an_inadequate_count_a_verdict(tmp_path, flaw):
    result = film_case(tmp_path / "case", {"schistocyte": 30}, **flaw).assess().result
    assert result.verdict == "inadequate" and result.urgent
    assert "Schistocytes" in result.reasons[-1]


@pytest.mark.parametrize(("schistocytes", "flagged"), [(6, False), (20, True)])
def test_too_few_cells_give_no_grade_and_flag_only_a_sure_emergency(
    tmp_path, schistocytes, flagged
):
    case = film_case(tmp_path / "case", {"schistocyte": schistocytes, "target": 200}, fields=1)
    summary = case.tables.summary()
    assert not summary.proposed_grades and len(summary.flags) == flagged
    assert "2,000 are needed" in json.dumps(case.summary()["details"])


@pytest.mark.parametrize(("instrument", "size"), [("demo", "microcytic"), ("", None)])
def test_evenly_small_cells_are_never_called_normal(tmp_path, instrument, size):
    case = film_case(tmp_path / "case", diameter_um=6.2, fields=4, instrument=instrument)
    assert case.tables.summary().proposed_grades.get("Red-cell size") == size


def test_parasitaemia_follows_from_what_the_reviewer_names(tmp_path):
    case = film_case(tmp_path / "case", suspects=10)
    assert "View the ranking" in case.assess().result.reasons[0]
    assert "parasitaemia" not in figures(case)
    assert "cannot rule out parasites" in json.dumps(case.summary()["details"])
    ranked = gallery(case, "red-cells", "inclusions")
    assert case.tables.cells("red-cells")["inclusion_score"][ranked].is_monotonic_decreasing
    with api.open_review(case.path, "A") as review:
        review.mark_cells("red-cells", ranked[:30], "parasite", "inclusion")
        found = figures(case)["parasitaemia"]
        assert (found.value, found.count) == (2, 30), "the other suspects are taken to be alike"
        assert found.interval[0] < 1 and "not viewed" in review.assessment.result.reasons[0]
        review.mark_cells_shown("red-cells", ranked)
        assert figures(case)["parasitaemia"].value == 1
        assert review.proposed_grades["Parasites"] == "present"
        review.mark_cells("red-cells", ranked[:30], "platelet", "inclusion")
        assert "Parasites" not in review.proposed_grades and "parasitaemia" not in figures(case)
        assert review.assessment.result.verdict == "negative"


@pytest.mark.parametrize(
    ("platelets", "analyser", "grade", "disagrees"),
    [(25, 240, "normal", False), (25, 40, "normal", True), (3, 240, "decreased", True)],
)
def test_platelets_are_estimated_from_the_red_cell_count(
    tmp_path, platelets, analyser, grade, disagrees
):
    counts = Requisition(rbc=5, platelets=analyser)
    case = film_case(tmp_path / "case", fields=2, platelets=platelets, requisition=counts)
    assert figures(case)["platelet_estimate"].value == pytest.approx(10 * platelets)
    assert case.tables.summary().proposed_grades["Platelet number"] == grade
    assert any("disagrees" in each for each in case.assess().result.reasons) == disagrees
    anonymous = api.export(case.path, "hl7", tmp_path / "a.hl7", anonymize=True).read_text("utf-8")
    assert "platelet_ratio" in anonymous
    assert "platelet_estimate" not in anonymous and "disagrees" not in anonymous


@pytest.mark.parametrize(("wbc", "believed"), [(6, True), (90, True), (800, False)])
def test_a_count_a_microlitre_is_not_reported_as_a_leukocytosis(tmp_path, wbc, believed):
    leukopenic = film_case(tmp_path / "case", fields=1).assess().result
    result = with_counts(leukopenic, Requisition(wbc=wbc), CountRules(), red_cells=110_000)
    assert any(each.key == "neutrophil_absolute" for each in result.figures) == believed
    assert ("a microlitre" in result.reasons[-1]) != believed


def test_a_rejected_clump_goes_whole(tmp_path):
    case = film_case(tmp_path / "case", fields=2, clumped=12)
    assert case.tables.summary().proposed_grades["Platelet number"] == "clumped"
    with api.open_review(case.path, "A") as review:
        review.reject_cells("platelets", gallery(case, "platelets", "clumped"))
    assert figures(case)["platelet_ratio"].value == 50 and not case.tables.summary().flags


def test_a_profile_sets_limits_findings_and_the_factor(tmp_path):
    film = """[film]
platelet_factor = 15
findings = [
    { name = "schistocytes", cells = ["schistocyte"], above = { "1+" = 1 }, flag_above = 5 },
    { name = "Bite cells", choices = ["absent", "present"] },
]"""
    case = film_case(tmp_path / "case", {"schistocyte": 10}, recipe=with_film(tmp_path, film))
    assert case.assess().result.verdict == "negative"
    assert figures(case)["platelet_estimate"].value == pytest.approx(15 * 25 * 0.6283, abs=0.1)
    with api.open_review(case.path, "A") as review:
        review.set_grade("Bite cells", "present")
        assert review.proposed_grades["Schistocytes"] == "1+"
    with pytest.raises(UserError, match="bite"):
        with_film(tmp_path, film.replace('["schistocyte"]', '["bite"]'))


def test_the_tables_are_exported_and_sealed(tmp_path):
    case = film_case(tmp_path / "case", {"spherocyte": 50})
    with api.open_review(case.path, "A") as review:
        review.mark_cells("red-cells", [1_000_000], "target")
    sign(case.path)
    first = ["id", "image", "x_px", "y_px", "label", "diameter_um"]
    cells = pd.read_csv(api.export(case.path, "csv", tmp_path / "r.csv", table="red-cells"))
    assert list(cells)[:7] == [*first, "inclusion_score"] and len(cells) == 3000
    assert cells.loc[0, ["label", "machine_label"]].tolist() == ["target", "spherocyte"]
    out = api.export(case.path, "csv", tmp_path / "p.csv", anonymize=True, table="platelets")
    assert list(pd.read_csv(out))[:6] == first and pd.read_csv(out)["image"][0] == "image-1"
    message = api.export(case.path, "hl7", tmp_path / "a.hl7").read_text("utf-8")
    assert "red_cell_spherocyte^Spherocytes^99SMS||10.0|%||H" in message
    report = text_of(api.export(case.path, "pdf", tmp_path / "r.pdf"))
    assert "Spherocytes H 10.0 %" in report and "Examples of the flagged findings" in report
    assert "No call of the machine" not in report and "cannot rule out parasites" in report
    assert api.read_summary(case.path)["details"]["histogram"] is None
    with pytest.raises(UserError, match="as csv"):
        api.export(case.path, "pdf", tmp_path / "a.pdf", table="platelets")
    with pytest.raises(UserError, match="signed"), api.open_review(case.path, "A") as review:
        review.reject_cells("red-cells", [1_000_000])
    assert execute(case.path, "DELETE FROM cell_tables WHERE field = 2 AND name = 'platelets'")
    assert find_damage(case) == ["Field 2 or its objects were changed in the index."]


@pytest.mark.parametrize(
    ("sampled", "fields", "stops"),
    [(2000, 6, True), (1900, 6, False), (1900, 20, True), (300, 6, True)],
)
def test_a_scan_goes_on_for_red_cells_that_it_can_soon_have(sampled, fields, stops):
    assert protocol().tabulated_enough({"sampled": sampled}, fields) == stops


def test_cases_without_tables(tmp_path):
    old = Case.open(released("format-1-blood", tmp_path))
    assert len(old.settings.grades) == 7 and old.grades and not old.tables.summary().pages
    out = api.export(old.path, "csv", tmp_path / "r.csv", table="red-cells")
    assert pd.read_csv(out).empty and "inclusion_score" in pd.read_csv(out)
    with pytest.raises(UserError, match="objects alone"):
        api.read_cells(make_case(tmp_path / "dna", "dna", 1), "platelets")
