"""A small simulated camera behind a bare `.cfg`, on the virtual clock."""

from benchmarks.watching import simulated
from smearscan.simulators import truth

SMALL = {"Clock": "virtual", "Width": 320, "Height": 240, "PixelUm": 0.36, "Noise": 0.5}
SLIDE = {"Density": 4, "BarePatches": 0}
X, Y = 20_000.0, 10_000.0


def small(seed=1, instrument=None, **settings):
    return simulated(seed, SMALL | SLIDE | settings, **instrument or {})


def change(microscope, **settings):
    for name, value in settings.items():
        microscope.core.setProperty("Simulator", name, str(value))


def defocus_um(microscope, frame):
    """The drive's backlash leaves the slide 0.2 µm short of the height that it reports."""
    return frame.z_um - 0.2 - truth.of(microscope.core).focus_um(frame.x_um, frame.y_um)
