"""The pages docked in the user's own napari."""

from pathlib import Path

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

import smearscan.app.window
from benchmarks.small_scans import request
from benchmarks.window_user import LEFT, SMALL_SCREEN, until, wait
from smearscan.configs.settings import cases_folder
from tests.store.cases import make_case
from tests.window.inspection import assert_fits, unclipped

LAYER = "smearscan field"


@pytest.fixture
def viewer(qtbot, stand):
    import napari
    import npe2

    manifest = npe2.PluginManifest.from_file(
        Path(smearscan.app.window.__file__).with_name("napari.yaml")
    )
    plugins = npe2.PluginManager.instance()
    if manifest.name not in plugins:
        plugins.register(manifest)
    opened = napari.Viewer()
    opened.window.set_geometry(0, 0, *SMALL_SCREEN)
    yield opened
    napari.Viewer.close_all()


def add_dock(viewer):
    dock, workspace = viewer.window.add_plugin_dock_widget("smearscan", "Scan and review")
    until(lambda: LAYER in viewer.layers and workspace.scan.station.microscope)
    return dock, workspace


def test_fields_are_shown_and_closing_releases_the_microscope(viewer, monkeypatch):
    dock, workspace = add_dock(viewer)
    assert viewer.layers[LAYER].extent.world[1][1] == pytest.approx(245, abs=1)
    workspace.open_case(make_case(cases_folder() / "case", fields=1))
    assert until(lambda: workspace.review).isWindow()
    answers = [None, "Discard them", None, "Discard them"]  # While edits wait for a share.
    monkeypatch.setattr("smearscan.app.window.workspace.ask", lambda *_, cancel: answers.pop(0))
    workspace.gate.unsaved = True
    assert not workspace.review.close() and workspace.review.isVisible()
    workspace.review.close()
    assert workspace.review is None
    workspace.gate.unsaved = True
    viewer.window.remove_dock_widget(dock)
    assert not answers
    assert workspace.scan.station.microscope is None
    station = add_dock(viewer)[1].scan.station
    viewer.close()
    assert station.microscope is None


def test_the_dock_leaves_a_large_picture_whose_keys_move_the_stage(viewer, tmp_path):
    workspace = add_dock(viewer)[1]
    page, main = workspace.scan, workspace.window()
    buttons, canvas = page.controls.buttons, main.centralWidget()

    def press(*keys):
        for key in keys:
            QApplication.setActiveWindow(main)
            QTest.keyClick(main.focusWidget(), key)
            until(lambda: not page.station.commands)
        return page.station.microscope.position()

    def picture_px():
        return viewer.layers[LAYER].extent.world[1][1] * viewer.scene.camera.zoom

    wait(200)
    assert picture_px() > 600
    x_um, y_um, z_um = press()
    QTest.mouseClick(canvas.childAt(canvas.rect().center()), LEFT)
    moved = press(Qt.Key.Key_Right, Qt.Key.Key_Down, Qt.Key.Key_PageDown)
    assert moved == pytest.approx((x_um + 122.4, y_um + 92.2, z_um - 2), abs=2)
    back = press(Qt.Key.Key_Left, Qt.Key.Key_Up, Qt.Key.Key_PageUp)
    assert back == pytest.approx((x_um, y_um, z_um), abs=2)

    page.start(request(tmp_path / "case", "blood", fields=2))
    buttons["Pause"].click()
    page.banner.fault("The camera does not answer. " * 40)
    assert_fits(main, SMALL_SCREEN, buttons["Stop"])
    waiting = page.station.commands
    QTest.keyClick(main.focusWidget(), Qt.Key.Key_Right)
    assert page.station.commands == waiting
    buttons["Resume"].click()
    until(lambda: not page.run.active)
    assert_fits(main, SMALL_SCREEN, buttons["Review"])
    buttons["Next slide"].click()
    assert_fits(main, SMALL_SCREEN, buttons["Start"])
    for tab in ("Cases", "Training"):
        workspace.tabs[tab].click()
        assert_fits(main, SMALL_SCREEN)
        assert not workspace.page_area.horizontalScrollBar().maximum()
    workspace.tabs["Scan"].click()
    wait(200)
    assert picture_px() > 600 and unclipped(workspace.caution)
    assert not page.controls.oil.verticalScrollBar().maximum()
