import gc
from pathlib import Path

import pytest
from argon2 import PasswordHasher, profiles
from hypothesis import settings

from smearscan.app.accounts import login, passwords
from tests import remembering

# At the usual 700, looking for cycles takes up to a tenth of a run.
gc.set_threshold(50_000)
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")

REPEATING = (
    "blood/test_preconditions.py",
    "drivers",
    "instruments",
    "learning/test_training.py",
    "learning/test_validation.py",
    "real/test_blood_checks.py",
    "real/test_files.py",
    "scan",
    "tray",
    "window",
)
"""Tests that use the same fields again and again, and are not about the analysis's inside."""
QUICK = "store", "lis", "simulator", "patient", "exports", "ploidy", "accounts", "images"
"""Folders of short files. They run last, so that no core idles while a long file ends."""


def lies_in(item, places):
    return any(item.path.is_relative_to(Path(__file__).parent / each) for each in places)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: lies_in(item, QUICK))


def pytest_collection_finish():
    """The collector would otherwise walk through every imported library many times over."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A hook, since fixtures of a wider scope are made before any that is the test's own."""
    repeats = lies_in(item, REPEATING)
    with pytest.MonkeyPatch.context() as patch:
        # Another process would see none of a test's patches.
        patch.setattr("smearscan.app.engine.acquisition.OBJECTS_FOR_PROCESSES", float("inf"))
        # On a busy computer, the search of a bare slide would end at another place.
        patch.setattr("smearscan.app.acquire.specimen_search.LONGEST_SEARCH_S", float("inf"))
        if not item.get_closest_marker("recomputed"):
            for replacement in remembering.EVERYWHERE + repeats * remembering.FIELDS:
                patch.setattr(*replacement)
        try:
            return (yield)
        finally:
            gc.collect(0)  # Here, so that a closed window does not end on a later test's thread.


@pytest.fixture(scope="session", autouse=True)
def shared_answers(tmp_path_factory, worker_id):
    """Each of xdist's workers has its folder inside that of the run."""
    own = tmp_path_factory.getbasetemp()
    remembering.SHARED.folder = (own if worker_id == "master" else own.parent) / "answers"
    remembering.SHARED.folder.mkdir(exist_ok=True)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test has its own configuration folder, so none touches the user's."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SMEARSCAN_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def real_data():
    if not remembering.REAL_DATA.is_dir():
        pytest.skip("the public data sets are not beside the checkout")
    return remembering.REAL_DATA


@pytest.fixture
def short_search(monkeypatch):
    """A tiny camera needs hundreds of frames to rule out that a slide lies 1 mm away."""
    monkeypatch.setattr("smearscan.drivers.mosaic.search.MOST_PLACES", 12)


@pytest.fixture(autouse=True)
def nobody_logged_in(monkeypatch):
    """Argon2 is slow on purpose, so tests use its cheapest parameters."""
    monkeypatch.setattr(passwords, "HASHER", PasswordHasher.from_parameters(profiles.CHEAPEST))
    monkeypatch.setattr(login, "_names", {})
    monkeypatch.setattr(login, "_folder", [])
    monkeypatch.setattr(login, "_ask", [login.environment_credentials])
