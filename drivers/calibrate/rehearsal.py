"""What a person would do before a step, done for them on a simulated microscope."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from smearscan.drivers.micromanager.configuration import devices, get_properties, set_properties
from smearscan.drivers.microscope import Microscope

BARE_GLASS = {"Slide": "blank"}
COVERED_LAMP = {"Lamp": "0"}
SPECKS = {"Slide": "target", "Density": "3", "Hand": "0", "FocusOffsetUm": "0"}


def has_simulator(microscope: Microscope) -> bool:
    core = microscope.core
    return "Simulator" in devices(core) and core.hasProperty("Simulator", "Rig")


@contextmanager
def staged(microscope: Microscope, scene: Mapping[str, str]) -> Iterator[None]:
    """Set the simulator's properties to `scene`, and undo that. A real stand is left alone."""
    changes = {f"Simulator.{name}": scene[name] for name in scene if has_simulator(microscope)}
    before = get_properties(microscope.core, changes)
    set_properties(microscope.core, changes)
    try:
        yield
    finally:
        set_properties(microscope.core, before)
        microscope.note_change()
