import pytest

from smearscan.drivers import faults, stage, stillness


@pytest.fixture
def short_waits(monkeypatch):
    """Under the virtual clock a drive's second passes in a few readings, however quick."""
    monkeypatch.setattr(faults, "FIRST_PAUSE_S", 0.001)
    for module in (stillness, stage):
        monkeypatch.setattr(module, "REST_S", 0.02)
