"""A person turns the focus knob while the window is open."""

import pytest

from smearscan.configs.settings import SHIPPED
from smearscan.simulators import truth
from tests.window.test_scanning import idle

BARE = """
cfg = '{}'
z_max_um = 150
properties = {{ "Simulator.Clock" = "virtual", "Simulator.Width" = 320, "Simulator.Height" = 240 }}
"""


def test_the_buttons_go_on_from_where_the_knob_left_the_focus(open_user, stand):
    stand.write_text(BARE.format(SHIPPED / "instruments" / "demo-dna.cfg"), encoding="utf-8")
    user = open_user()
    page = user.window.scan
    rig = truth.of(idle(page).core).rig
    # Past the stated limit, the same button brings the focus back to it.
    for knob_um, then_um in ((-300, -302), (200, 150)):
        page.station.do(lambda _, z_um=knob_um: rig.turn_focus_knob(z_um))
        idle(page)
        user.click(page.stage_controls.keys["PgDown"])
        assert idle(page).position()[2] == pytest.approx(then_um)
        assert idle(page).limits.z_max_um == 150
