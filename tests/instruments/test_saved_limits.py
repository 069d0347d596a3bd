"""Limits are saved in the user's own file, and never grow unasked."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smearscan.app.laboratory.daily.check import daily_folder
from smearscan.app.laboratory.instruments import add_stand
from smearscan.app.laboratory.limits_file import Unconfirmed, overrides, save_limits
from smearscan.app.laboratory.stand_limits import StandLimits
from smearscan.configs.calibration import Calibration, load_calibration, save_calibration
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import load_instrument
from smearscan.configs.settings import SHIPPED
from smearscan.drivers.limits import Limits

CFG = SHIPPED / "instruments" / "motic-ba400-sim.cfg"
OWN = f"""# Bench 2
cfg = '{CFG}'
z_min_um = -500
z_max_um = 100  # measured with the 40x
z_towards_slide = 1

[travel]
x0_um = 0  # the clip
y0_um = 0
x1_um = 40000
y1_um = 20000

# The oil objective is longer.
[protocols.blood]
z_max_um = 20
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "bench.toml").write_bytes(OWN.replace("\n", "\r\n").encode())
    return tmp_path / "bench.toml"


def save(source, protocol="dna", position=None, agree=False, **typed):
    present = StandLimits.of(load_instrument(str(source), protocol))
    way = typed.pop("way", present.z_towards_slide)
    entries = present.entries | {name: tuple(text.split("|")) for name, text in typed.items()}
    arguments = str(source), protocol, StandLimits.entered(entries, way), position
    try:
        return save_limits(*arguments)
    except Unconfirmed as wider:
        if not agree:
            raise
        return save_limits(*arguments, wider.changes)


def test_only_the_changed_values_change_in_the_file(own):
    save(own, z_max_um="80.5", travel_0="100|0")
    save(own, "blood", z_max_um="10")
    expected = OWN.replace("= 100 ", "= 80.5 ").replace("x0_um = 0", "x0_um = 100")
    assert own.read_bytes().decode() == expected.replace("= 20\n", "= 10\n").replace("\n", "\r\n")
    save(own, load_xy_um="100|5", default_region_0="900|900", default_region_1="200|300")
    blood = load_instrument(str(own), "blood")
    assert (blood.load_xy_um, str(blood.default_region)) == ((100, 5), "200,300,900,900")
    assert "blood keeps its own z_max_um" in next(overrides(blood, "dna"))


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"z_min_um": "100"}, "must be below the highest"),
        ({"z_min_um": "50"}, "set for the protocol blood"),
        ({"z_max_um": "1,5"}, "not a number"),
        ({"z_max_um": "nan"}, "not a number"),
        ({"z_max_um": "", "protocol": "blood"}, "cannot be emptied"),
        ({"travel_0": "5|"}, "both x and y"),
        ({"travel_0": "|"}, "two opposite corners"),
        ({"travel_0": "40000|0"}, "must differ"),
        ({"load_xy_um": "-1|0"}, "inside the travel"),
        ({"load_z_um": "-501"}, "between the lowest"),
        ({"load_z_um": "-500", "way": -1}, "nearest to the slide"),
        ({"way": None}, "Choose whether"),
        ({"default_region_0": "0|0", "default_region_1": "5|20001"}, "usual region must lie"),
        ({"z_max_um": "-10", "position": (0, 0, 0)}, "focus stands at 0.0"),
        ({"travel_0": "50|0", "position": (0, 0, 0)}, "stage stands at 0, 0"),
    ],
)
def test_contradictions_are_refused_and_nothing_is_written(own, typed, said):
    before = own.read_bytes()
    with pytest.raises(UserError, match=said):
        save(own, agree=True, **typed)
    assert own.read_bytes() == before


@pytest.mark.parametrize(
    "typed",
    [{"z_max_um": "101"}, {"z_min_um": ""}, {"travel_0": "|", "travel_1": "|"}, {"way": -1}],
)
def test_a_wider_limit_is_saved_only_when_confirmed(own, typed):
    before = own.read_bytes()
    with pytest.raises(Unconfirmed):
        save(own, **typed)
    assert own.read_bytes() == before
    save(own, agree=True, **typed)
    assert own.read_bytes() != before


NUMBER = st.integers(-3, 3).map(lambda step: 40.0 * step)
LIMITS = st.builds(
    StandLimits,
    travel=st.none() | st.builds(Region.between, NUMBER, NUMBER, NUMBER, NUMBER),
    z_min_um=st.sampled_from([None, -20.0, -200.0]),
    z_max_um=st.sampled_from([None, 20.0, 200.0]),
)


@given(LIMITS, LIMITS, NUMBER, NUMBER, st.integers(-20, 20))
@settings(derandomize=True, deadline=None)
def test_without_a_question_no_new_place_comes_into_reach(old, new, x_um, y_um, z_um):
    assert StandLimits.entered(new.entries, None) == new
    before, after = (load_instrument(str(CFG)).model_copy(update=dict(e)) for e in (old, new))
    if not list(new.widenings(before)):
        was = Limits.of(before, 0)
        now = was.restated(after, z_um)
        assert was.z_min_um <= now.z_min_um and now.z_max_um <= was.z_max_um
        assert was.reaches(x_um, y_um) or not now.reaches(x_um, y_um)


@pytest.mark.parametrize("source", ["demo", "motic-ba400", "bare"])
def test_a_shipped_file_or_a_bare_cfg_is_copied_and_keeps_its_history(home, tmp_path, source):
    if source == "bare":
        (tmp_path / "Lab.cfg").write_bytes(CFG.read_bytes())
        source = str(tmp_path / "Lab.cfg")
    old = load_instrument(source, "blood")
    original = old.file.read_bytes()
    save_calibration(old, Calibration(exposure_ms=7))
    daily_folder(old, "blood", "control").mkdir(parents=True)
    name = save(source, "blood", agree=True, z_max_um="60", way=1)
    new = load_instrument(name, "blood")
    assert old.file.read_bytes() == original
    assert new.file.parent == home / "instruments" and new.z_max_um == 60 and new.name == old.name
    assert load_calibration(new).exposure_ms == 7
    assert daily_folder(new, "blood", "control").is_dir()
    assert new.cfg.stat().st_mtime == pytest.approx(old.cfg.stat().st_mtime, abs=2)


@pytest.mark.parametrize(("name", "said"), [(" ", "a name"), ("Demo", "already"), ("a/b", "file")])
def test_a_new_stand_needs_a_free_name(name, said):
    with pytest.raises(UserError, match=said):
        add_stand(str(CFG), name)
