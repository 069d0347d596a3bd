import threading

import pytest
from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QApplication, QWidget

from benchmarks.small_scans import request
from smearscan.app.acquire.identity import Identity
from smearscan.app.window.scan import admission
from smearscan.configs.instrument import load_instrument


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_long_search_for_the_slide_id_can_be_watched_or_given_up(
    qtbot, tmp_path, monkeypatch, cancelled
):
    found, said = threading.Event(), []
    monkeypatch.setattr(admission, "PATIENCE_S", 0)
    monkeypatch.setattr(admission, "identity_of", lambda _: found.wait(60) and Identity())

    def watch():
        said.append((dialog := QApplication.activeModalWidget()).labelText())
        dialog.reject() if cancelled else found.set()

    qtbot.addWidget(page := QWidget())
    page.show()
    QTimer.singleShot(0, watch)
    admitted = admission.admit(request(tmp_path / "case"), load_instrument("demo", "dna"), page)
    found.set()
    assert (admitted is None) == cancelled and "slide id" in said[0]
