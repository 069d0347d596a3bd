"""The scan page under a font half as large again."""

import re

from smearscan.app.window import theme
from tests.window.test_scanning import idle


def test_the_microscope_buttons_stay_whole(open_user, stand, monkeypatch):
    larger = re.sub(r"(?<=font-size: )\d+", lambda px: str(int(px[0]) * 3 // 2), theme.STYLE)
    monkeypatch.setattr(theme, "STYLE", larger)
    page = open_user().window.scan
    idle(page)
    button = page.instruments.calibrate
    assert button.visibleRegion().boundingRect().width() == button.width()
    assert button.width() >= button.sizeHint().width()
