"""One microscope: a camera, an XY stage and a focus drive behind Micro-Manager's core."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from typing import Self, TypeVar

from smearscan.configs.calibration import Calibration, stored_calibrations
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Matrix, pixel_size_um
from smearscan.configs.instrument import Instrument
from smearscan.drivers.camera import CameraDriver
from smearscan.drivers.faults import Glitch, Halted, HardwareFault, finish, retry, start
from smearscan.drivers.frame import Frame, Pixels, Position
from smearscan.drivers.frame_checks import FrameChecks
from smearscan.drivers.lag import Lag
from smearscan.drivers.lock import locked
from smearscan.drivers.micromanager import configuration as cores
from smearscan.drivers.micromanager.core import Core
from smearscan.drivers.micromanager.objective import configured_pixel_um, objective_name
from smearscan.drivers.opening import set_presets
from smearscan.drivers.passing import Passing
from smearscan.drivers.readout import Readout
from smearscan.drivers.stage import TAKE_UP_UM, has_moved
from smearscan.drivers.stand import Stand

__all__ = ["Frame", "Microscope", "open_microscope"]

log = logging.getLogger(__name__)
T = TypeVar("T")


class Microscope(Stand):
    """A stand with its camera, its light path and the calibration for that."""

    def __init__(self, instrument: Instrument, core: Core, cleanup: ExitStack) -> None:
        camera = cores.device_for(core, "Camera", instrument.cfg)
        self._camera = CameraDriver(core, camera, instrument)
        self.simulated = cores.is_simulated(core, camera)
        super().__init__(instrument, core, cleanup)
        self.colour, self.shape = self._camera.colour, self._camera.shape
        self._use_objective(*self._read_objective())
        self._checks = FrameChecks()
        self.lag = Lag(self._camera, max(self.field_um))
        self._passing = Passing(self, self._camera)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pixel_um(self) -> float:
        return pixel_size_um(self.pixel_to_um)

    @property
    def field_um(self) -> tuple[float, float]:
        """The field's extent along the stage's x and y, which a turned camera swaps."""
        (a, b), _ = self.pixel_to_um
        height_um, width_um = (side * self.pixel_um for side in self.shape)
        return (width_um, height_um) if abs(a) >= abs(b) else (height_um, width_um)

    @property
    def white_level(self) -> int:
        return self._camera.white_level

    @property
    def frames(self) -> int:
        return self._camera.frames

    @property
    def readout(self) -> Readout:
        return self._camera.readout

    @property
    def light_path(self) -> Calibration:
        """An empty calibration for the camera, the objective and the presets in use."""
        return Calibration(
            camera=self._camera.label,
            objective=self.objective,
            presets=self.instrument.presets,
            shape=self.shape,
            colour=self.colour,
            configured_pixel_um=self.configured_pixel_um,
        )

    @property
    def calibration_warning(self) -> str:
        """A sentence if calibrations are stored, and none is for the light path in use."""
        if self.calibration or not self.other_light_paths:
            return ""
        return (
            f"No calibration is used: none is for {self.light_path.light_path}. "
            f"Stored: {'; '.join(self.other_light_paths)}."
        )

    def follow_turret(self) -> None:
        """If the objective was changed, take up its pixel size and its calibration."""
        objective, size_um = self._ask(self._read_objective)
        if objective != self.objective and self.instrument.pixel_um:
            raise UserError(
                f"The objective is now {objective}, but pixel_um in {self.instrument.file.name} "
                f"holds for one only. Turn back to {self.objective}, or remove that key and give "
                "each objective its pixel size in the .cfg file."
            )
        if (objective, size_um) != (self.objective, self.configured_pixel_um):
            self._use_objective(objective, size_um)
            self.note_change()
            self._choose_calibration()

    def _read_objective(self) -> tuple[str, float]:
        size_um = self.instrument.pixel_um or configured_pixel_um(self.core, self.instrument.cfg)
        return objective_name(self.core), size_um

    def _use_objective(self, objective: str, size_um: float) -> None:
        self.objective, self.configured_pixel_um = objective, size_um
        self.pixel_to_um: Matrix = ((size_um, 0.0), (0.0, size_um))
        self.calibration: Calibration | None = None
        self.other_light_paths: list[str] = []

    def _choose_calibration(self) -> None:
        stored, here = stored_calibrations(self.instrument).values(), self.light_path
        self.other_light_paths = [each.light_path for each in stored if not each.fits(here)]
        if fitting := next((each for each in stored if each.fits(here)), None):
            self.apply(fitting)
        if self.calibration_warning:
            log.warning(self.calibration_warning)

    def check_optics(self, frame: Frame) -> None:
        """Refuse the frame just taken if it is through another objective, or a raw mosaic."""
        if frame.objective != self.objective:
            raise UserError(
                f"The objective was changed from {self.objective} to "
                f"{frame.objective or 'another'}. Turn it back."
            )
        self._camera.check_mosaic()

    def apply(self, calibration: Calibration) -> None:
        self.calibration = calibration
        self._set_light(calibration.properties, calibration.exposure_ms)
        self.pixel_to_um = calibration.pixel_to_um or self.pixel_to_um
        if self._stage is not None:
            self.lag.always_confirm = calibration.late_stage
            self._stage.take_up_um = max(TAKE_UP_UM, 2 * (calibration.backlash_um or 0))
            if calibration.settling_s is not None:
                delay_s = self._stage.delay_s if calibration.settling_after_delay else 0.0
                self._stage.settling_s = delay_s + calibration.settling_s

    @contextmanager
    def temporarily(
        self, calibration: Calibration | None, pixel_to_um: Matrix | None = None
    ) -> Iterator[None]:
        """Work under another calibration and camera-to-stage transform, then undo both."""
        with ExitStack() as undo:
            for name in ("calibration", "pixel_to_um"):
                undo.callback(setattr, self, name, getattr(self, name))
            for name in ("take_up_um", "settling_s") if self._stage else ():
                undo.callback(setattr, self._stage, name, getattr(self._stage, name))
            if calibration is not None:
                values = self._ask(lambda: cores.get_properties(self.core, calibration.properties))
                exposure_ms = self._camera.exposure_ms
                if values != calibration.properties or exposure_ms != calibration.exposure_ms:
                    undo.callback(self._ask, lambda: self._set_light(values, exposure_ms))
                self.apply(calibration)
            self.pixel_to_um = pixel_to_um or self.pixel_to_um
            yield

    def _set_light(self, properties: Mapping[str, str], exposure_ms: float | None) -> None:
        cores.set_properties(self.core, properties)
        if properties:
            self.lag.note_change()
        if exposure_ms:
            self.set_exposure(exposure_ms)

    def _ask(self, call: Callable[[], T]) -> T:
        """Call the devices with retries and a timeout, even after a halt."""
        device, timeout_s = f"A device of {self.instrument.name}", self.instrument.timeout_s
        return retry(device, lambda: finish(start(call), timeout_s), threading.Event())

    def set_exposure(self, exposure_ms: float) -> None:
        self._camera.set_exposure(exposure_ms)
        self.note_change()

    def note_change(self) -> None:
        """Say that the light or the slide has changed, so that the next frame is from after it."""
        self.lag.note_change()
        self._checks = FrameChecks()

    def snap(self, *, checked: bool = True, leave_for: Position | None = None) -> Frame:
        """A frame exposed here, at rest. Unless `checked`, it may be black or saturated.

        With `leave_for`, the stage departs for that place if one frame is likely to suffice, and
        the frame is checked on the way. Where it then does not, this raises `Unconfirmed`.
        """
        self.arrive()

        def attempt() -> Frame:
            known = self._camera.begun_at() or (self._stage and self._stage.just_read())
            before = known or self.position()
            # Asked during the exposure, so that a turret on a serial line costs no time.
            asking, frames = start(lambda: objective_name(self.core)), self.frames
            if leave_for is not None and self.lag.trusts_next_frame:
                return self._snap_and_leave(before, asking, leave_for)
            pixels, exposed_at = self.lag.take(before, self.pixel_um, self.abort, insist=checked)
            objective = finish(asking, self.instrument.timeout_s, self.abort)
            if self.frames > frames + 1:
                objective = self._ask(lambda: objective_name(self.core))
            frame = Frame(pixels, *before, exposed_at, objective)
            if has_moved(before, self.position()):
                self._checks.distrust(frame)
                raise Glitch("finds the stage moving", "Check that the stage holds its position")
            if checked:
                self._check(frame)
                self._passing.note_at_rest(frame, self.pixel_um)
            else:
                self._checks.remember(frame)
            return frame

        return retry(f"The camera {self._camera.label}", attempt, self.abort)

    def leave_for(self, onward: Position) -> None:
        """Depart from a field that needs no further frame."""
        self._passing.leave(onward, self.pixel_um)

    def _snap_and_leave(self, here: Position, objective: Future[str], onward: Position) -> Frame:
        def checked(pixels: Pixels, exposed_at: datetime) -> Frame:
            named = finish(objective, self.instrument.timeout_s, self.abort)
            self._check(frame := Frame(pixels, *here, exposed_at, named))
            return frame

        return self._passing.take(here, onward, self.pixel_to_um, checked)

    def _check(self, frame: Frame) -> None:
        self.check_optics(frame)
        self._checks.check(frame, self.white_level)

    def close(self) -> None:
        with suppress(Halted, UserError):
            self.arrive()
        self._camera.wait_until_free(1.0 + self._camera.exposure_ms / 1000)
        if self._camera.hung:
            self.core.abandon()
        self._cleanup.close()

    def _initialise(self) -> None:
        self._choose_calibration()
        # Held open for the whole scan: it is quicker, and the core never opens a Python shutter.
        self.core.setAutoShutter(False)
        if (shutter := self.core.getShutterDevice()) and not self.core.getShutterOpen(shutter):
            self.core.setShutterOpen(shutter, True)
            self._cleanup.callback(_close_shutter, self.core, shutter)
            self.core.waitForDevice(shutter)
        if not self._camera.depth_stated:
            self.snap(checked=False)


def _close_shutter(core: Core, shutter: str) -> None:
    with suppress(Glitch):
        finish(start(lambda: core.setShutterOpen(shutter, False)), 2.0)


def open_microscope(
    instrument: Instrument, seed: int | None = None, properties: Mapping[str, str] | None = None
) -> Microscope:
    """Lock, load and check an instrument. Nothing moves, unless a preset turns the turret."""
    with ExitStack() as cleanup:
        cleanup.enter_context(locked(instrument))
        core = cores.load_core(instrument.cfg)
        cleanup.callback(cores.close_core, core)
        set_presets(core, instrument)
        chosen = {
            **instrument.properties,
            **cores.seed_properties(core, seed),
            **(properties or {}),
        }
        cores.set_properties(core, chosen)
        try:
            microscope = Microscope(instrument, core, cleanup)
            microscope._initialise()
        except UserError:
            raise
        except Exception as error:
            raise HardwareFault(
                f"A device of {instrument.name} does not answer ({error}). "
                "Check its power and its cable."
            ) from error
        microscope._cleanup = cleanup.pop_all()
    return microscope
