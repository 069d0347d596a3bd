from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test has its own configuration folder, so none touches the user's."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SMEARSCAN_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside the checkout")
    return folder


@pytest.fixture
def short_search(monkeypatch):
    """A tiny camera needs hundreds of frames to rule out that a slide lies 1 mm away."""
    monkeypatch.setattr("smearscan.drivers.mosaic.search.MOST_PLACES", 12)
