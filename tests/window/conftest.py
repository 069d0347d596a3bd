from types import SimpleNamespace

import pytest

from benchmarks.window_user import User
from smearscan.configs.settings import SHIPPED

STAND = """
cfg = '{cfg}'
travel = {{ x0_um = 0, y0_um = 0, x1_um = 40000, y1_um = 20000 }}
z_min_um = -500
z_max_um = 150
z_towards_slide = 1
load_xy_um = [0, 0]
load_z_um = -500

[protocols.dna]
default_region = {{ x0_um = 20000, y0_um = 10000, x1_um = 21000, y1_um = 10700 }}
[protocols.dna.properties]
"Simulator.Clock" = "virtual"
"Simulator.Slide" = "aneuploid"
"Simulator.Density" = "4"
"Simulator.BarePatches" = "0"

[protocols.blood]
oil = true
default_region = {{ x0_um = 20000, y0_um = 9000, x1_um = 22000, y1_um = 11000 }}
[protocols.blood.properties]
"Simulator.Clock" = "virtual"
"Simulator.Slide" = "leukaemic"
"Simulator.Aperture" = "0.9"
"Simulator.Oil" = "1"
"""


@pytest.fixture(autouse=True)
def steady_pace(monkeypatch):
    """A busy computer neither parts a barcode's keys nor brings up a progress dialog."""
    for module in ("barcode", "scan.id_box"):
        monkeypatch.setattr(f"smearscan.app.window.{module}.time", SimpleNamespace(monotonic=float))
    monkeypatch.setattr("smearscan.app.window.scan.admission.PATIENCE_S", None)


@pytest.fixture
def stand(home):
    """The laboratory's own instrument: simulated, with a small camera, on the virtual clock."""
    (home / "instruments").mkdir()
    text = STAND.format(cfg=SHIPPED / "instruments" / "demo-dna.cfg")
    (home / "instruments" / "stand.toml").write_text(text, encoding="utf-8")
    return home / "instruments" / "stand.toml"


@pytest.fixture
def open_user(qtbot):
    """`qtbot` fails a test in which a slot raises."""
    users = []

    def open_one(**opening):
        users.append(User(**opening))
        return users[-1]

    yield open_one
    for user in users:
        user.close()
