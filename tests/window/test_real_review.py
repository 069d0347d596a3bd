"""Real fields, analysed from the command line, are signed with Space and Enter alone."""

import shutil

import pytest

from smearscan.app.case.reader import Case
from tests.cli import run

BARS_PX = 68
"""A title bar and a task bar."""


@pytest.fixture(scope="module")
def analysed(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bccd")
    options = "--protocol", "blood", "--pixel-size", 0.078, "--out", folder / "case"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SMEARSCAN_HOME", str(folder))
        code, _, errors = run("analyze", real_data / "fields-bccd", *options)
    assert code == 0, errors
    return folder / "case"


@pytest.mark.parametrize(("width", "height"), [(1366, 768), (1600, 900), (1920, 1080)])
def test_bccd_is_signed_with_space_and_enter(open_user, analysed, tmp_path, width, height):
    case = shutil.copytree(analysed, tmp_path / "case")
    user = open_user(size=(width, height - BARS_PX), review=case)
    user.view_all_unseen()
    user.sign("Reviewer A", "Reviewed")
    assert user.clicks == 0 and user.keystrokes <= 30
    signed = Case.open(case)
    counted = signed.objects().query("accepted")
    assert signed.signature.name == "Reviewer A"
    assert len(counted) > 100 and counted["shown"].all()
