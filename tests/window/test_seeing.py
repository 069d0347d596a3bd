"""The close-up, the display, the film, comparisons and the patient's earlier films."""

from datetime import date

import numpy as np
import pytest
from PyQt6.QtCore import QPoint, QPointF

from benchmarks.window_user import until
from smearscan.app.case.reader import Case
from smearscan.app.case.records import Identifiers
from smearscan.app.case.requisition import Requisition
from smearscan.app.case.review import Review
from smearscan.app.case.writer import CaseWriter
from smearscan.app.window.glass import glass_map
from smearscan.app.window.graphics import to_array
from smearscan.app.window.review.annotation_dialog import AnnotationDialog
from smearscan.app.window.review.comparison import ComparisonDialog
from smearscan.app.window.review.film_dialog import FilmDialog
from smearscan.app.window.review.record import RecordDialog
from smearscan.app.window.review.trend_dialog import TrendDialog
from smearscan.app.window.tone import STEPS, WHITE, Tone
from smearscan.configs.settings import cases_folder
from tests.store.cases import case_info, cell, draw, make_case, record, store

GREEN_GLASS = (130, 180, 150)


def tinted_case(path):
    """Two fields with green glass. In each cell, the camera's pixels are a fine chequer."""
    with CaseWriter.create(path, case_info()) as writer:
        for number in range(2):
            field = record(str(number), 300 * number, width_px=1200)
            cells = [cell(150 + 300 * place, 150) for place in range(3)]
            inked = draw(field, cells)[..., 1] < 100
            pixels = np.full((*inked.shape, 3), GREEN_GLASS, np.uint8)
            pixels[inked] = 20 + 60 * (np.indices(inked.shape).sum(axis=0) % 2)[inked, None]
            store(writer, field, cells, pixels=pixels)
        writer.finish("The region was covered.")
    return path


def middle_of(widget, half_px=4):
    """The green of the pixels that are really displayed."""
    shot = to_array(widget.grab().toImage())
    down, across = np.array(shot.shape[:2]) // 2
    return shot[down - half_px : down + half_px, across - half_px : across + half_px, 1].astype(int)


def shows_the_chequer(widget):
    return np.abs(np.diff(middle_of(widget))).min() >= 60


def corner(image):
    return image.pixelColor(2, 2).getRgb()[:3]


def test_the_close_up_and_the_film_show_the_cameras_pixels_on_white_glass(open_user, tmp_path):
    user = open_user(review=(path := tinted_case(tmp_path / "case")))
    page = user.review()
    view, close_up, display = page.browser.view, page.detail.cell, page.browser.display
    first = view.selection.current
    until(lambda: close_up.image)
    for image in (close_up.image, view.thumbnails.get(first)):
        assert corner(image) == pytest.approx([WHITE] * 3, abs=4)
    plain = close_up.grab().toImage()
    user.click(page.detail.outlined)
    assert close_up.grab().toImage() != plain
    user.click(page.detail.outlined)
    user.click(page.detail.pixels)
    assert close_up.magnification == pytest.approx(1) and shows_the_chequer(close_up)
    display.white.click()
    until(lambda: corner(close_up.image) == corner(view.thumbnails.get(first)) == GREEN_GLASS)
    display.sliders["brightness"].setValue(5)
    until(lambda: corner(view.thumbnails.get(first))[0] > GREEN_GLASS[0] + 20)
    display.reset.click()

    user.press("Ctrl+F")
    dialog = user.dialog(FilmDialog)
    film = dialog.film
    until(lambda: film.highlights)
    user.press("1")
    until(lambda: shows_the_chequer(film))
    user.drag(film, QPoint(300, 200), QPoint(260, 200))
    assert middle_of(film).min() > 200
    user.press("0")
    assert film.in_view.contains(film.bounds.adjusted(1, 1, -1, -1)) and film.bounds.width() == 600
    user.click(film, film.to_widget.map(QPointF(300 + 450 / 4, 150 / 4)))
    user.press("Esc")
    assert view.selection.current == 5
    assert not Case.open(path).decisions().edits
    assert tuple(Case.open(path).crop(first).pixels[0, 0]) == GREEN_GLASS


def test_the_film_shows_a_sharp_field_over_a_retake_but_for_its_object(open_user, tmp_path):
    with CaseWriter.create(tmp_path / "case", case_info()) as writer:
        store(writer, record("sharp", focus="sharp"), [])
        retake, cells = record("again", kind="retake", focus="sharp"), [cell(200, 150)]
        pixels = draw(retake, cells)
        pixels[:80] = 0
        store(writer, retake, cells, pixels=pixels)
        writer.finish("The region was covered.")
    user = open_user(review=writer.path)
    user.review()
    user.press("Ctrl+F")
    film = user.dialog(FilmDialog).film
    until(lambda: film.highlights and all(map(film.pictures.get, (1, 2))))
    assert middle_of(film).max() < 130
    film.look_at(film.place_of(1, 200, 40), film.scale)
    assert middle_of(film).min() > 200


def test_uneven_glass_is_followed_and_cells_are_not_taken_for_it():
    shade = np.linspace(0.85, 1, 600)[None, :, None]
    rgb = (np.full((400, 600, 3), GREEN_GLASS) * shade).astype(np.uint8)
    rgb[120:280, 220:380] = 60, 20, 90
    glass = glass_map(rgb, width_um=150)
    assert glass[5, [0, 7, -1], 1] == pytest.approx(180 * np.array([0.86, 0.925, 1]), abs=5)
    assert glass_map(np.full((90, 90, 3), (120, 20, 140), np.uint8), 20) is None


@pytest.mark.parametrize("brightness", [-STEPS, 0, STEPS])
@pytest.mark.parametrize("contrast", [-STEPS, 0, STEPS])
def test_no_tone_flattens_a_picture(brightness, contrast):
    curve = Tone(True, brightness, contrast).curve.astype(int)
    assert (np.diff(curve) >= 0).all() and curve[230] - curve[60] > 90


def test_cells_are_tagged_and_chosen_for_the_report(open_user, tmp_path):
    user = open_user(review=(path := make_case(tmp_path / "case", fields=1)))
    page = user.review()
    first, second = page.browser.view.page()[:2]
    for keys, tag, words in (([], "auer_rods", "<b>Two</b>"), (["Shift+Right"], "dysplasia", "")):
        user.press(*keys, "Ctrl+T")
        user.click(user.dialog(AnnotationDialog).tags[tag], QPoint(8, 8))
        user.dialog(AnnotationDialog).comment.setFocus()
        user.type(words)
        user.press("Return")
        until(lambda: user.focused() is page.browser.view)
    noted = Case.open(path).objects().loc[[first, second], ["tags", "comment"]]
    assert noted.to_numpy().tolist() == [["auer_rods;dysplasia", "<b>Two</b>"], ["dysplasia", ""]]
    user.press("Z", "Home", "Ctrl+K", "Home")
    user.review()
    assert page.detail.notes.text() == "Auer rods. <b>Two</b>\nChosen for the report"
    assert [page.browser.galleries[key].ids.tolist() for key in ("noted", "pictured")] == [
        [first]
    ] * 2
    user.press("Ctrl+I")
    history = until(user.dialog(RecordDialog).history.toPlainText)
    assert f"annotate (cell {first}; Auer rods; <b>Two</b>)" in history and "undo of" in history


def earlier_film(name, month, blasts, result, patient_id="patient-42", **info):
    ids = Identifiers(slide_id=name, patient_id=patient_id)
    stated = Requisition(collected=date(2020, month, 1))
    path = make_case(
        cases_folder() / "old" / name, fields=1, identifiers=ids, requisition=stated, **info
    )
    with Review.open(path, "Reviewer A") as review:
        review.relabel(range(1, 1 + blasts), "blast")
        review.mark_shown(review.unseen())
        review.sign("Reviewer A", f"Found {name}", result=result)


def test_earlier_films_are_told_charted_and_compared(open_user, tmp_path):
    earlier_film("leukaemia", 1, 10, "abnormal")
    earlier_film("remission", 3, 0, "normal")
    earlier_film("stranger", 4, 10, "abnormal", patient_id="PATIENT-421")
    earlier_film("real", 5, 10, "abnormal", simulated=False)
    user = open_user(review=make_case(tmp_path / "elsewhere" / "case", fields=1))
    page = user.review()
    said = until(page.earlier.message.text)
    assert said.index("2020-01-01") < said.index("Found leukaemia") < said.index("Found remission")
    assert len(page.earlier.films) == 2 and page.earlier.property("role") == "fault"
    user.press("Ctrl+H")
    dialog = user.dialog(TrendDialog)
    points = until(lambda: dialog.trend.points)
    assert [(each.figure.key, each.figure.value, each.signed) for each in points] == [
        *(("blast", 50, True), ("blast", 0, True), ("blast", 0, False))
    ]
    assert not dialog.grab().isNull()
    user.click(dialog.cells)
    dialog = user.dialog(ComparisonDialog)
    cells = dialog.picker.cells
    until(lambda: "leukaemia" in dialog.picker.source.title and cells.count())
    user.click(cells.viewport(), cells.visualItemRect(cells.item(0)).center())
    own, other = dialog.panes
    until(lambda: own.view.image and other.view.image)
    assert other.origin.text() == "2020-01-01, slide leukaemia (signed)"
    assert other.view.scale == pytest.approx(before := own.view.scale, rel=0.01)
    own.view.setFocus()
    user.press("+", "Right")
    assert other.view.scale == own.view.scale > before and other.view.centre.x() > 0
    user.click(own.remove)
    assert dialog.panes == [other]
