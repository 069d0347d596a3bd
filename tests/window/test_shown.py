"""A cell counts as shown exactly when its picture stood on the screen, and Space reaches all."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from PyQt6.QtCore import QPoint
from PyQt6.QtWidgets import QApplication, QWidget

from benchmarks.window_user import User, until, wait
from smearscan.app.case.reader import Case
from smearscan.app.window.review import gallery
from smearscan.app.window.screen import usable_rect
from tests.window.inspection import (
    assert_fits,
    coloured_case,
    scale_fonts,
    watch_shown,
)

QUICK_DWELL_MS = 30


@pytest.fixture
def case(tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "DWELL_MS", QUICK_DWELL_MS)
    return coloured_case(tmp_path / "case")


def review_to_a_signature(user, case):
    wrong = watch_shown(until(lambda: user.window.review))
    user.press("End")
    user.view_all_unseen()
    assert not wrong
    user.sign("Reviewer A", "Normal")
    assert Case.open(case).objects()["shown"].all()


@pytest.mark.parametrize("seed", range(8))
def test_space_shows_every_cell_whatever_the_size_font_zoom_and_place(open_user, case, seed):
    choose = random.Random(seed)
    user = open_user(worklist=True)
    room = user.window.screen().availableGeometry()
    width = min(choose.randint(900, 1920), room.width())
    height = min(choose.randint(430, 1080), room.height())
    scale_fonts(user.window, choose.choice([0.8, 1, 1.25, 1.5]))
    user.resize(width, height)
    if seed % 2:
        user.window.move(room.width() - width * 2 // 3, room.height() - height * 3 // 4)
    user.window.open_case(case)
    until(lambda: user.window.review).browser.view.zoom(choose.randint(-1, 3))
    review_to_a_signature(user, case)


def test_a_gallery_lower_than_its_tiles_shrinks_them(open_user, case):
    user = open_user(worklist=True)
    user.window.open_case(case)
    view = until(lambda: user.window.review).browser.view
    view.zoom(3)
    view.parentWidget().setFixedHeight(64)
    review_to_a_signature(user, case)


def test_nothing_counts_while_the_gallery_is_off_the_screen(open_user, case):
    user = open_user(worklist=True)
    user.window.move(0, user.window.screen().availableGeometry().bottom() - 100)
    user.window.open_case(case)
    page = until(lambda: user.window.review)
    user.press("Space")
    wait(10 * QUICK_DWELL_MS)
    assert "off the screen" in page.banner.sentence.text()
    assert not Case.open(case).decisions().shown
    user.window.move(QPoint())
    review_to_a_signature(user, case)


def test_nothing_counts_behind_another_window(open_user, qtbot, case):
    user = open_user(worklist=True)
    qtbot.addWidget(other := QWidget())
    other.show()
    QApplication.setActiveWindow(other)
    user.window.open_case(case)
    view = until(lambda: user.window.review).browser.view
    until(lambda: all(map(view.thumbnails.get, view.page())))
    wait(10 * QUICK_DWELL_MS)
    assert view.page() and not Case.open(case).decisions().shown


@pytest.mark.parametrize(
    ("width", "height", "scale"), [(1366, 768, 1.25), (1366, 768, 1.5), (1920, 1080, 2)]
)
def test_a_case_is_signed_on_a_scaled_screen(case, width, height, scale):
    """Qt fixes the scale at start-up, so each needs a process. The screen lacks a task bar."""
    screen = {"x": 0, "y": 0, "width": width, "height": height - round(40 * scale)}
    (case.parent / "screen.json").write_text(json.dumps({"screens": [screen]}))
    paths = [str(Path(__file__).parents[2]), *sys.path]
    settings = {
        "QT_QPA_PLATFORM": "offscreen:configfile=screen.json",
        "QT_SCALE_FACTOR": str(scale),
        "PYTHONPATH": os.pathsep.join(str(Path(each).resolve()) for each in paths),
    }
    command = [sys.executable, "-m", "tests.window.test_shown", str(case), str(scale)]
    subprocess.run(command, cwd=case.parent, env=os.environ | settings, check=True, timeout=200)
    assert Case.open(case).signature


def sign_on_this_screen(case, scale):
    gallery.DWELL_MS = QUICK_DWELL_MS
    user = User(worklist=True)
    room = usable_rect(user.window)
    user.window.setGeometry(room)
    assert user.window.devicePixelRatioF() == scale
    user.window.open_case(case)
    page = until(lambda: user.window.review)
    assert_fits(user.window, (room.width(), room.height()), page.buttons["Return"])
    review_to_a_signature(user, case)
    assert_fits(user.window, (room.width(), room.height()), page.buttons["Ctrl+P"])
    user.close()


if __name__ == "__main__":
    sign_on_this_screen(Path(sys.argv[1]), float(sys.argv[2]))
