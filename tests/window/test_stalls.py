"""What keeps the window's thread free while libraries load."""

import gc

import numpy as np

from benchmarks.window_user import until
from smearscan.app.window import background
from smearscan.app.window.graphics import to_array, to_qimage
from smearscan.app.window.scan import field_view


def test_no_full_collection_runs_while_libraries_first_load(monkeypatch):
    monkeypatch.setattr(background, "_loaded", set())
    monkeypatch.setattr(background, "_GC_THRESHOLDS", (100, 1, 1))
    monkeypatch.setattr(gc, "freeze", lambda: frozen.append(True))
    frozen, usual = [], gc.get_threshold()
    try:
        with background.loading("a library"):
            assert gc.get_threshold()[:2] == (100, 1) and gc.get_threshold()[2] > 10**6
        with background.loading("a library"):
            assert gc.get_threshold() == (100, 1, 1)
    finally:
        gc.set_threshold(*usual)
    assert frozen == [True]


def test_the_field_is_shown_before_napari_has_loaded(qtbot, monkeypatch):
    begun = []
    monkeypatch.setattr(field_view.FieldView, "first_drawn", lambda _: begun.append(True))
    qtbot.addWidget(view := field_view.FieldView())
    view.resize(200, 150)
    view.show_field(to_qimage(np.full((30, 40, 3), (200, 30, 90), np.uint8)), 100)
    view.show()
    assert not begun
    until(lambda: begun)
    pixels = to_array(view.grab().toImage())
    assert pixels[len(pixels) // 2, pixels.shape[1] // 2].tolist() == [200, 30, 90]
    view.clear()
    assert not (to_array(view.grab().toImage()) == (200, 30, 90)).all(axis=2).any()
    view.shutdown()
