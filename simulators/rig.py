"""The state that the simulated devices share."""

import threading
import time
from collections import deque
from concurrent.futures import wait
from dataclasses import dataclass
from typing import Any

import numpy as np

from smearscan.configs.settings import Settings, validate
from smearscan.simulators import holder
from smearscan.simulators.clock import Clock
from smearscan.simulators.drive import Drive
from smearscan.simulators.easel import Easel
from smearscan.simulators.faults import Faults
from smearscan.simulators.hand import Hand
from smearscan.simulators.light import Viewpoint
from smearscan.simulators.linkage import Linkage
from smearscan.simulators.sensor import expose
from smearscan.simulators.settings import START_UM, Mechanics, Optics, SlideSettings
from smearscan.simulators.slide import Slide
from smearscan.simulators.slides import check_slide, make_slide
from smearscan.simulators.stream import Exposure, Stream, smeared
from smearscan.simulators.texture import Array

FOCUS_TRAVEL_UM = (-20_000.0, 5_000.0)
ROLLING_BANDS = 16
LOG_LENGTH = 100_000
NEXT_COMMAND_S = 0.005
"""A focus that takes up its backlash is sent on within this time of its arrival."""
RESTARTS_CAMERA = (
    *("width", "height", "colour", "bayer", "bit_depth"),
    *("clock", "free_running", "frames_behind"),
)
LATEST_S = 20.0
"""A late command is held up for `hang_s`, or for this long."""


@dataclass(frozen=True, slots=True)
class FrameTruth:
    """Where a frame was really taken: x and y on the slide, z less the drift."""

    time_s: float
    x_um: float
    y_um: float
    z_um: float
    defocus_um: float
    """From the surface at the frame's centre."""
    moving: bool
    fault: str
    swept_um: float
    """How far the stage moved while any one row was exposed."""


class Rig:
    def __init__(self) -> None:
        self.specimen, self.optics, self.mechanics = SlideSettings(), Optics(), Mechanics()
        self.clock = Clock()
        self.stage = Drive(self.clock, START_UM, overhead_s=0.06, um_per_s=10_000)
        self.focus = Drive(self.clock, (0.0,), overhead_s=0.02, um_per_s=1_000)
        self.linkage = Linkage()
        self.frames: deque[FrameTruth] = deque(maxlen=LOG_LENGTH)
        self.struck: list[tuple[float, str]] = []
        self.collisions: list[tuple[float, float, float]] = []
        self.targets: deque[tuple[float, float, float]] = deque(maxlen=LOG_LENGTH)
        """Where the motors were bound after each command."""
        self.turns: list[tuple[float, int]] = []
        """The height at which the turret was turned, and the magnification that it came to."""
        self.slot = 0
        """For which the stage was last bound, from 0."""
        self.released = threading.Event()
        self.module_lock = threading.Lock()
        self._slide: Slide | None = None
        self._hand: Hand | None = None
        self._stream = Stream(self.clock, self._expose_at)
        self._last_shot: tuple[Exposure, int] | None = None
        self._last_pixels: Array | None = None
        self._easel = Easel()
        self._used = False
        self.set("seed", 0)

    @property
    def slide(self) -> Slide:
        if self._slide is None:
            image_pixel_um = self.specimen.image_pixel_um or self.optics.pixel_um
            specimen = self.specimen.model_copy(update={"image_pixel_um": image_pixel_um})
            specimen = holder.specimen_in(self.slot, specimen, self.mechanics.holder)
            self._slide = make_slide(**specimen.model_dump())
        return self._slide

    def get(self, name: str) -> Any:
        return getattr(getattr(self, GROUPS[name]), name)

    def set(self, name: str, value: Any) -> None:
        group = GROUPS[name]
        old = getattr(self, group)
        new = validate(type(old), {**old.model_dump(), name: value}, "Simulator")
        if name == "slide":
            check_slide(new.slide)
        if name == "holder":
            holder.contents(new.holder)
        if name == "faults":
            self.faults = Faults(new.faults, self.specimen.seed)
            self.released.set()
        if self._last_shot:
            self._stream.catch_up(self.mechanics)
        if name in RESTARTS_CAMERA:
            self._stream.restart()
        setattr(self, group, new)
        if group == "specimen" or name in ("pixel_um", "holder"):
            self._slide = self._hand = None
        if name == "seed":
            self.faults = Faults(self.mechanics.faults, new.seed)
            self._landing, self._noise, self._jitter = np.random.default_rng([new.seed, 8]).spawn(3)
        if name == "clock":
            self.clock.set_virtual(new.clock == "virtual", self.clock.now_s() if self._used else 0)
        self.stage.backlash_um = self.mechanics.stage_backlash_um
        self.stage.settle_s = self.mechanics.settle_ms / 1000
        self.focus.backlash_um = self.mechanics.focus_backlash_um
        self.stage.echoes = self.mechanics.stage_echoes
        self.focus.echoes = self.mechanics.focus_echoes

    def move_stage(self, x_um: float, y_um: float) -> str:
        """Start a move, and return the fault that struck it."""
        if not holder.reaches(x_um, y_um):
            raise RuntimeError(f"({x_um:g}, {y_um:g}) µm is beyond the stage's travel.")
        fault = self.strike("move")
        self._stream.catch_up(self.mechanics)
        error = np.clip(self._landing.normal(0, 0.5, 2), -1, 1) * self.mechanics.repeatability_um
        self.linkage.begin_move(self.stage.true_um(self.clock.now_s()), self.mechanics)
        self.stage.move_to(np.array([x_um, y_um], float), error, fault)
        if (slot := holder.slot_at(y_um)) != self.slot:
            self.slot, self._slide = slot, None
        self._note_collision(x_um, y_um, self.focus.reported_um(np.inf)[0])
        self._draw_ahead()
        return fault

    def move_focus(self, z_um: float) -> str:
        if not FOCUS_TRAVEL_UM[0] <= z_um <= FOCUS_TRAVEL_UM[1]:
            raise RuntimeError(f"{z_um:g} µm is beyond the focus drive's travel.")
        fault = self.strike("focus")
        self._stream.catch_up(self.mechanics)
        self.focus.move_to(np.array([z_um], float), np.zeros(1), fault)
        x_um, y_um = self.stage.reported_um(np.inf)
        self._note_collision(x_um, y_um, z_um)
        self._draw_ahead()
        return fault

    def turn_focus_knob(self, z_um: float) -> None:
        """A person focuses by hand, and the drive counts the turn."""
        self._stream.catch_up(self.mechanics)
        self.focus.move_to(np.array([z_um], float), np.zeros(1))
        self.clock.wait_until(self.focus.idle_s)

    def place_um(self, time_s: float) -> Array:
        """The slide point on the optical axis, and the height on the slide that is in focus."""
        mechanics = self.mechanics
        if mechanics.hand:
            field_um = min(self.optics.width, self.optics.height) * self.optics.pixel_um
            self._hand = self._hand or Hand(self.slide.surface, field_um, self.specimen.seed)
            return self._hand.place_um(time_s)
        drift_um = mechanics.drift_um_per_min * time_s / 60
        on_slide_um = self.linkage.on_slide_um(self.stage.true_um(time_s), mechanics)
        return np.concatenate([on_slide_um, self.focus.true_um(time_s) - drift_um])

    @property
    def _optics_on_slide(self) -> Optics:
        """Seen from a slide that lies askew, it is the camera that is turned."""
        angle_deg = self.optics.angle_deg - self.mechanics.slide_angle_deg
        return self.optics.model_copy(update={"angle_deg": angle_deg})

    def snap(self, out: Array) -> None:
        """A prompt camera exposes after a short delay, and returns when the frame time is over."""
        fault = self.strike("snap")
        if fault == "hangs":
            self.released.clear()
            self.released.wait(self.mechanics.hang_s)
            raise RuntimeError("The camera sent no frame.")
        self.stage.catch_up()
        self.focus.catch_up()
        mechanics, drawn = self.mechanics, self._easel.claim()
        delay_ms = mechanics.exposure_delay_ms
        delay_ms += self._jitter.exponential(mechanics.exposure_jitter_ms)
        length_ms = self.optics.exposure + mechanics.rolling_ms
        exposure, done_s = self._stream.next(mechanics, delay_ms / 1000, length_ms / 1000)
        wait(drawn)
        repeated = not fault and self._last_shot is not None and self._last_shot[0] is exposure
        shown = self._develop(exposure, fault, out)
        x_um, y_um, z_um = shown.view.x_um, shown.view.y_um, shown.view.z_um
        defocus_um = z_um - self.slide.surface.height_um(x_um, y_um)
        if not repeated:
            moving, swept_um = exposure.moving, float(np.hypot(*exposure.swept_um.T).max())
            self.frames.append(
                FrameTruth(exposure.start_s, x_um, y_um, z_um, defocus_um, moving, fault, swept_um)
            )
        self.clock.wait_until(done_s)

    def _expose_at(self, start_s: float) -> Exposure:
        exposure_s = self.optics.exposure / 1000
        rolling_s = self.mechanics.rolling_ms / 1000
        starts_s = start_s + np.linspace(0, rolling_s, ROLLING_BANDS if rolling_s else 1)
        moments_s = starts_s[:, None] + exposure_s * np.array([0, 0.5, 1])
        paths = np.array([[self.place_um(time_s) for time_s in band] for band in moments_s])
        x_um, y_um, z_um = paths[0, 1].tolist()
        swept_um, open_s = np.ptp(paths, axis=1), rolling_s + exposure_s
        driven = any(drive.moving(start_s, open_s) for drive in (self.stage, self.focus))
        lamp = self.optics.lamp * max(0, 1 + self.mechanics.lamp_drift_per_min * start_s / 60)
        view = Viewpoint(self._optics_on_slide.model_copy(update={"lamp": lamp}), x_um, y_um, z_um)
        end_s = start_s + max(1 / self.mechanics.frame_rate, exposure_s + rolling_s)
        displaced_um, moving = paths[:, 1, :2] - (x_um, y_um), driven or swept_um.max() > 0.1
        return Exposure(start_s, end_s, view, swept_um[:, :2], displaced_um, bool(moving))

    def _draw_ahead(self) -> None:
        now_s = self.clock.now_s()
        if self.clock.virtual or self.mechanics.hand or self.stage.still_s <= now_s:
            return
        place_um = self.place_um(max(self.stage.still_s, self.focus.still_s))
        view = Viewpoint(self._optics_on_slide, *place_um.tolist())
        self._easel.begin(self.slide, view, max(self.focus.still_s - now_s, 0) + NEXT_COMMAND_S)

    def _develop(self, exposure: Exposure, fault: str, out: Array) -> Exposure:
        """Fill `out`, and return the exposure that it shows."""
        if fault in ("black", "saturated"):
            out[:] = 0 if fault == "black" else self.optics.white_level
            return exposure
        shot, last = (exposure, int(self._noise.integers(2**62))), self._last_shot
        if last and last[0] is exposure and self._last_pixels is not None:
            out[:] = self._last_pixels
            return exposure
        if fault == "stale" and last and last[0].view.optics.shape == out.shape:
            shot = last  # rendered again, which spares copying every frame
        self._last_shot = exposure, noise_seed = shot
        view = exposure.view
        light = smeared(self._easel.light(self.slide, view, not self.clock.virtual), exposure)
        expose(light, view.optics, np.random.default_rng(noise_seed), out)
        self._last_pixels = out.copy() if self.mechanics.free_running else None
        return exposure

    def strike(self, operation: str) -> str:
        self._used |= operation != "height"
        self.faults.check_plugged(operation)
        if fault := self.faults.strike(operation):
            self.struck.append((self.clock.now_s(), f"{operation}-{fault}"))
        self.faults.check_plugged(operation)
        if fault in ("raises", "fails"):
            raise RuntimeError("The device reported an error.")
        if fault == "late":
            time.sleep(min(self.mechanics.hang_s, LATEST_S))
        return fault

    def _note_collision(self, x_um: float, y_um: float, z_um: float) -> None:
        self.targets.append((float(x_um), float(y_um), float(z_um)))
        gap_um = z_um - self.slide.surface.height_um(x_um, holder.in_slot_um(y_um))
        if gap_um >= self.mechanics.working_distance_um or self._meets_rim(z_um):
            self.collisions.append((float(x_um), float(y_um), float(z_um)))

    def _meets_rim(self, z_um: float) -> bool:
        """Whether the stage has yet to reach its slot, while the focus is or will be raised."""
        now_s = self.clock.now_s()
        y_um = self.stage.reported_um(now_s)[1] - self.slot * holder.PITCH_UM
        crossing = abs(y_um - START_UM[1]) > START_UM[1] + 100
        return bool(crossing and max(z_um, self.focus.reported_um(now_s)[0]) > holder.RIM_Z_UM)


SETTINGS: dict[str, type[Settings]] = {
    "specimen": SlideSettings,
    "optics": Optics,
    "mechanics": Mechanics,
}
GROUPS = {name: group for group, model in SETTINGS.items() for name in model.model_fields}
