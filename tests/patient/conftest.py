import pytest

from smearscan.app.laboratory.settings import change_settings
from tests.patient.films import film


@pytest.fixture
def case(home):
    change_settings(home / "cases", analyser_corrects_wbc=False)
    return film(home / "cases" / "film")
