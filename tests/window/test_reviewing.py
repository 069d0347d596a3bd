"""Review in the window, on small drawn cases."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtWidgets import QApplication, QFileDialog

from benchmarks.window_user import until, wait
from smearscan.app.case.reader import Case
from smearscan.app.case.records import Identifiers
from smearscan.app.case.review import Review
from smearscan.app.case.writer import CaseWriter
from smearscan.app.models.in_use import active_model
from smearscan.app.window.review.grades import GradingDialog
from smearscan.app.window.review.missed_cell import AddCellDialog
from smearscan.app.window.review.record import RecordDialog
from smearscan.app.window.review.selection import Selection
from smearscan.app.window.review.signoff import AmendDialog, SignDialog
from smearscan.configs.errors import UserError
from smearscan.configs.settings import cases_folder
from tests.store.cases import case_info, cell, draw, grid_of_cells, make_case, record, sign, store

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def blood(tmp_path):
    return make_case(tmp_path / "blood")


def column_of(path, name, ids):
    return Case.open(path).objects()[name].loc[ids].tolist()


def frame_of(view, place):
    return view.visualRect(view.tiles.index(*divmod(place, view.tiles.columns)))


def tile(view, place):
    return frame_of(view, place).center()


def open_gallery(user, page, key):
    names = page.browser.names
    user.click(names.viewport(), line_of(names, key))
    return user.review().browser.view


def line_of(names, key):
    item = names.item([line.key for line in names.lines].index(key))
    names.scrollToItem(item)
    return names.visualItemRect(item).center()


def test_keys_reclassify_reject_restore_and_undo(open_user, blood):
    user = open_user(review=blood)
    page = user.review()
    first = page.browser.view.page()[:5]
    user.press("B", "B", "Shift+Right", "X")
    user.review()
    assert column_of(blood, "label", first[:3]) == ["blast", "blast", "neutrophil"]
    assert column_of(blood, "accepted", first) == [True, True, False, False, True]
    assert page.detail.object_id == first[4]
    blasts = next(
        each
        for each in page.browser.charts.plots["differential"].chart.panel.figures
        if each.key == "blast"
    )
    assert blasts.count == 2 and "Atypical" in page.heading.verdict.text()
    user.press("Z")
    user.review()
    assert column_of(blood, "accepted", first[2:4]) == [True, True]
    user.press("Y")
    user.review()
    user.press("Ctrl+Up", "Ctrl+Up", "Ctrl+Up")
    assert page.browser.key == "rejected"
    user.press("Ctrl+A", "U")
    user.review()
    assert Case.open(blood).objects()["accepted"].all()


def test_the_mouse_selects_drags_and_drops(open_user, blood):
    user = open_user(review=blood)
    page = user.review()
    view, names = page.browser.view, page.browser.names
    ids, canvas = view.page(), view.viewport()
    user.click(canvas, tile(view, 1))
    user.click(canvas, tile(view, 3), SHIFT)
    user.click(canvas, tile(view, 2), CONTROL)
    user.click(canvas, tile(view, 9), CONTROL)
    target = canvas.mapFromGlobal(names.viewport().mapToGlobal(line_of(names, "eosinophil")))
    user.drag(canvas, tile(view, 3), target)
    user.review()
    assert sorted(open_gallery(user, page, "eosinophil").page()) == sorted(
        ids[at] for at in (1, 3, 9)
    )
    assert Case.open(blood).objects()["corrected"].sum() == 3


def test_only_what_stood_on_the_screen_counts_as_shown(open_user, blood):
    user = open_user(review=blood)
    page = user.review()
    view = page.browser.view
    on_screen = set(view.page())
    assert all(view.viewport().rect().contains(frame_of(view, at)) for at in range(len(on_screen)))
    user.press("End")
    user.review()
    assert Case.open(blood).decisions().shown == on_screen | set(view.page())
    user.press(*["Space"] * 20)
    user.review()
    assert len(page.session.state.unseen) > 0
    user.press("Return")
    until(page.banner.isVisible)
    assert "Before signing" in page.banner.sentence.text()
    assert QApplication.activeModalWidget() is None


def test_a_signed_case_is_locked_until_it_is_amended(open_user, blood):
    user = open_user(review=sign(blood))
    page = user.review()
    assert "Signed by Reviewer A" in page.heading.signed.text()
    user.press("B")
    until(page.banner.isVisible)
    assert "locked" in page.banner.sentence.text()
    user.press("Return")
    dialog = user.dialog(AmendDialog)
    user.press("Return")
    until(dialog.problem.isVisible)
    user.type("One blast was missed")
    user.press("Return")
    until(lambda: not page.session.state.signature)
    user.press("B")
    user.view_all_unseen()
    user.press("Return")
    dialog = user.dialog(SignDialog)
    user.press("Ctrl+2", "Return")
    assert "conclusion" in dialog.problem.text()
    user.answer("<i>Blast</i>")
    user.identify(dialog, "Reviewer B")
    signature = until(lambda: page.session.state.signature)
    assert (signature.name, signature.conclusion, signature.version) == (
        "Reviewer B",
        "<i>Blast</i>",
        2,
    )
    user.press("Ctrl+I")
    history = until(user.dialog(RecordDialog).history.toPlainText)
    assert "amend (One blast was missed)" in history and "relabel (cell " in history


def test_letters_typed_ahead_of_the_signing_dialog_change_no_cell(open_user, tmp_path):
    user = open_user(review=(path := make_case(tmp_path / "case", fields=1)))
    user.view_all_unseen()
    user.press("Return", "B", "L")
    dialog = user.dialog(SignDialog)
    user.press("Ctrl+2")
    dialog.credentials.name.setText("Reviewer A")
    dialog.conclusion.insert("long " * 300)
    user.click(dialog.confirm)
    until(dialog.problem.isVisible)
    assert "Shorten" in dialog.problem.text()
    assert not Case.open(path).objects()["corrected"].any()


def test_a_change_that_was_not_saved_is_said_before_signing_or_leaving(
    open_user, tmp_path, monkeypatch
):
    user = open_user(review=make_case(tmp_path / "case", fields=1))
    user.view_all_unseen()
    page = user.review()

    def full_disk(case):
        raise UserError("The disk is full.")

    monkeypatch.setattr(Case, "writing", full_disk)
    user.press("B", "Return")
    user.review()
    assert page.banner.shows_fault and QApplication.activeModalWidget() is None
    user.press("B")
    assert not user.window.close()
    assert "not all was saved. The disk is full." in user.window.worklist.banner.sentence.text()


def test_a_report_is_written_though_the_case_is_left_at_once(open_user, tmp_path):
    user = open_user(review=make_case(tmp_path / "case", fields=1))
    user.review()
    user.press("Ctrl+P")
    dialog = user.dialog(QFileDialog)
    user.press("Ctrl+A")
    user.type(str(report := tmp_path / "report.pdf"))
    dialog.accept()
    user.press("Ctrl+2")
    assert user.window.review is None and report.read_bytes().startswith(b"%PDF")


def test_adding_a_cell_and_grading(open_user, blood):
    user = open_user(review=blood)
    page = user.review()
    user.press("Ctrl+N")
    dialog = user.dialog(AddCellDialog)
    until(lambda: dialog.picker.image)
    frame = dialog.picker.frame
    user.press("B")
    user.click(
        dialog.picker,
        frame.topLeft() + QPointF(88 / 400 * frame.width(), 80 / 300 * frame.height()),
    )
    assert not page.session.busy and not Case.open(blood).objects()["added"].any()
    user.press("Return", "Return")
    until(lambda: "now counts" in dialog.outcome.text())
    (added,) = Case.open(blood).objects().query("added").itertuples()
    assert (added.label, added.field) == ("blast", dialog.field_id)
    assert (added.x_px, added.y_px) == pytest.approx((88, 80), abs=1.5)
    user.press("Esc", "Ctrl+R")
    dialog = user.dialog(GradingDialog)
    until(dialog.overview.fields.items)
    user.press("Tab", "Down", "Down", "Return")
    user.review()
    assert Case.open(blood).grades == {"Red-cell size": "microcytic"}
    assert user.focused() is page.browser.view


def test_an_added_nucleus_that_cannot_be_measured_is_said_not_to_count(open_user, tmp_path):
    user = open_user(review=make_case(tmp_path / "case", "dna", fields=2))
    user.review()
    user.press("Ctrl+N")
    dialog = user.dialog(AddCellDialog)
    until(lambda: dialog.picker.image)
    user.click(dialog.picker, dialog.picker.frame.center())
    user.click(dialog.add)
    until(lambda: "is added" in dialog.outcome.text())
    assert "not in the histogram" in dialog.outcome.text()


def test_brushing_sorting_and_choosing_the_tissue(open_user, tmp_path):
    random = np.random.default_rng(0)
    with CaseWriter.create(path := tmp_path / "dna", case_info("dna")) as writer:
        for number in range(16):
            store(writer, record(str(number), 100 * number), grid_of_cells("dna", random))
        sizes = {60: 60, 62: 140, 70: 150}
        high = [
            cell(100 * (place + 1), 100, "epithelial", features={"iod": iod, "area_um2": area})
            for place, (iod, area) in enumerate(sizes.items())
        ]
        ids = store(writer, record("high", 0, 100), high)
        writer.finish("The region was covered.")
    user = open_user(review=path)
    page = user.review()
    view, charts = page.browser.view, page.browser.charts
    assert view.page()[:3] == ids[::-1] and "Suspicious" in page.heading.verdict.text()
    plot = charts.plots["dna_c"]
    user.drag(plot, plot.point(5, 10), plot.point(6.6, 10))
    assert view.page() == [ids[1], ids[0]]
    plot = charts.plots["area_um2_by_dna_c"]
    user.drag(plot, plot.point(5, 90), plot.point(9, 1000) - QPointF(0, 3))
    assert view.page() == [ids[2], ids[1]]
    user.press("V")
    user.review()
    assert view.page() == [ids[1]] and "Suspicious" not in page.heading.verdict.text()
    assert sum(charts.plots["dna_c"].chart.panel.counts[50:]) == 2
    user.press("Esc")
    open_gallery(user, page, "2c")
    page.browser.order.setFocus()
    user.press("Down")
    values = page.session.state.table["dna_c"].loc[view.tiles.ids]
    assert len(values) > 300 and values.is_monotonic_decreasing
    user.press("C")
    assert "without sight" in page.banner.sentence.text() and page.detail.values.text()
    open_gallery(user, page, "candidates")
    first = view.tiles.ids[:1].tolist()
    assert first == [1] and not page.browser.order.isVisible() and not page.detail.values.text()
    assert view.tiles.index(0, 0).data() == "epithelial"
    user.press("Shift+C")
    user.review()
    assert column_of(path, "reference", [*first, values.index[0]]) == [0, -1]
    assert view.tiles.index(0, 0).data() == "ruled out"
    page.profile.setFocus()
    user.press("Down")
    user.review()
    assert Case.open(path).info.recipe.profile_name == "oral"
    assert "Suspicious" in page.heading.verdict.text()


def test_the_worklist(open_user):
    for slide in ("done", "plain", "flagged", "taken"):
        make_case(cases_folder() / slide, identifiers=Identifiers(slide_id=slide))
    sign(cases_folder() / "done")
    with Review.open(cases_folder() / "flagged", "Reviewer A") as review:
        review.relabel([1], "blast")
    user = open_user(worklist=True)
    worklist = user.window.worklist
    until(lambda: len(worklist.cases.entries) == 4)
    slides = [entry.identifiers.slide_id for entry in worklist.cases.entries]
    assert (slides[0], slides[-1]) == ("flagged", "done")
    user.click(worklist.status.buttons["To review"])
    assert len(worklist.cases.entries) == 3
    with Review.open(cases_folder() / "taken", "Reviewer A"):
        user.type("TAK")
        user.press("Return")
        until(worklist.banner.isVisible)
    assert "being reviewed by Reviewer A" in worklist.banner.sentence.text()
    user.press("Return")
    user.review()
    user.press("M", "Ctrl+2")
    with Review.open(cases_folder() / "taken", "Reviewer A") as review:
        assert review.objects["corrected"].sum() == 1


def test_a_case_that_is_being_scanned_grows(open_user, tmp_path):
    with CaseWriter.create(path := tmp_path / "case", case_info()) as writer:
        user = open_user(review=path)
        page = user.review()
        user.press("X", "Down", "Space", "Return")
        until(lambda: "still being scanned" in page.banner.sentence.text())
        store(writer, record("first"), [cell(100, 100, "blast")])
        until(lambda: page.detail.cell.image)


def test_a_damaged_field_is_said_and_its_cells_stay_unseen(open_user, blood):
    for file in (blood / "fields").iterdir():
        file.write_bytes(b"")
    user = open_user(review=blood)
    page = until(lambda: user.window.review)
    until(lambda: set(page.browser.view.page()) <= page.browser.view.thumbnails.unreadable)
    user.press("Space")
    wait(600)
    assert "damaged" in page.banner.sentence.text()
    assert not Case.open(blood).decisions().shown


def test_training_shows_both_models_and_switches_only_when_told(open_user):
    user = open_user(worklist=True)
    page = user.window.learning
    user.press("Ctrl+4")
    user.click(page.train)
    until(page.banner.isVisible)
    assert "signed" in page.banner.sentence.text()
    random, field = np.random.default_rng(0), record("only")
    with CaseWriter.create(cases_folder() / "case", case_info()) as writer:
        cells = grid_of_cells("blood", random)
        grain = random.integers(0, 9, (field.height_px, field.width_px, 3), np.uint8)
        store(writer, field, cells, pixels=draw(field, cells) + grain)
        writer.finish("The region was covered.")
    sign(writer.path)
    user.click(page.train)
    until(lambda: not page.busy)
    assert "present" in page.comparison.toPlainText(), page.banner.sentence.text()
    assert active_model("blood") is None and not page.back.isEnabled()
    user.click(page.use)
    until(lambda: not page.busy)
    assert active_model("blood").stem in page.in_use.text()
    user.click(page.back)
    until(lambda: not page.busy)
    assert active_model("blood") is None


@given(st.data())
def test_a_selection_follows_its_objects(data):
    ids = st.lists(st.integers(1, 30), min_size=1, unique=True)
    before, after, selection = data.draw(ids), data.draw(ids), Selection()
    selection.start(np.array(before))
    for place in data.draw(st.lists(st.integers(0, len(before) - 1))):
        selection.toggle(place)
    current = selection.current
    staying = set(selection.chosen) & set(after)
    selection.follow(np.array(after))
    assert set(selection.chosen) == (staying or {selection.current})
    assert selection.current in (*selection.chosen, current)
