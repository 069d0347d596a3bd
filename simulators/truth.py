"""What really happened in the simulator. For scoring and training only."""

from collections.abc import Sequence

from pymmcore_plus import CMMCorePlus

from smearscan.configs.geometry import Region
from smearscan.simulators.devices import RIGS
from smearscan.simulators.imaging import pixel_to_um
from smearscan.simulators.objects import SlideObject
from smearscan.simulators.rig import FrameTruth, Rig
from smearscan.simulators.slide import Slide
from smearscan.simulators.texture import Array


class Truth:
    """A live view of one simulator. It stays readable after the core is closed."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig

    @property
    def slide(self) -> Slide:
        return self.rig.slide

    @property
    def time_s(self) -> float:
        return self.rig.clock.now_s()

    @property
    def frames(self) -> Sequence[FrameTruth]:
        return self.rig.frames

    @property
    def faults(self) -> list[tuple[float, str]]:
        """The time and kind of each fault that struck."""
        return self.rig.struck

    @property
    def collisions(self) -> list[tuple[float, float, float]]:
        """Each place at which the objective was driven into the slide."""
        return self.rig.collisions

    @property
    def targets(self) -> Sequence[tuple[float, float, float]]:
        """Where the motors were really bound after each command, whatever was asked of them."""
        return self.rig.targets

    @property
    def pixel_to_um(self) -> Array:
        return pixel_to_um(self.rig.optics)

    def position_um(self) -> tuple[float, float, float]:
        x_um, y_um, z_um = self.rig.place_um(self.time_s).tolist()
        return x_um, y_um, z_um

    def objects(self, region: Region) -> list[SlideObject]:
        return self.slide.objects(region)

    def focus_um(self, x_um: float, y_um: float) -> float:
        """The z that brings the surface into focus now: its height and the drift so far."""
        drift_um = self.rig.mechanics.drift_um_per_min * self.time_s / 60
        return self.slide.surface.height_um(x_um, y_um) + drift_um


def of(core: CMMCorePlus) -> Truth:
    return Truth(RIGS[core.getProperty("Simulator", "Rig")])
