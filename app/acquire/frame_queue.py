"""A microscope's frames, queued as fields while the stage moves on."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress

import numpy as np

from smearscan.app.acquire.overlay_check import check_live_overlay
from smearscan.app.acquire.placement import Placed
from smearscan.app.case.records import FieldRecord
from smearscan.app.engine.acquisition import Acquisition, Stopped
from smearscan.app.engine.merging import Observation
from smearscan.app.engine.pools import Pool, thread_pool
from smearscan.configs.errors import UserError
from smearscan.drivers.faults import Halted
from smearscan.drivers.frame import Frame
from smearscan.drivers.lag import LateFrames
from smearscan.drivers.microscope import Microscope
from smearscan.pipelines.field import Circle
from smearscan.pipelines.illumination import FIELDS_WANTED, estimate_illumination, sample_of
from smearscan.pipelines.result import Check

DEPTH = 4
"""The fields in the queue. It is the same on every computer, as it decides where a scan stops."""
SWITCH_S = 0.001
"""How long a thread that analyses may keep the devices' threads waiting. Python allows 5 ms."""
ASKED_UM = 20.0
"""Beyond a retaken object's outline: the rest of a cut cell, and the stage's error."""


def frame_pool() -> AbstractContextManager[Pool]:
    return thread_pool(min(DEPTH, os.cpu_count() or 1), DEPTH)


@contextmanager
def queueing_frames(microscope: Microscope, acquisition: Acquisition) -> Iterator["FrameQueue"]:
    """Inside, a stop halts the move under way. However it ends, no frame is left held back."""
    frames = FrameQueue(microscope, acquisition)
    if warning := microscope.calibration_warning:
        acquisition.notify(warning)
    idle, microscope.abort = microscope.abort, acquisition.stopped
    usual_switch_s = sys.getswitchinterval()
    sys.setswitchinterval(min(SWITCH_S, usual_switch_s))
    try:
        yield frames
        frames.check_overlay()
    except Halted as halted:
        raise Stopped from halted
    except LateFrames as late:  # A resume would not take the doubtful fields again.
        failed = Check(
            key="late_frames",
            title="Camera and stage in step",
            passed=False,
            detail=str(late),
            precondition="instrument",  # Cells may be counted twice, so no figure stands.
        )
        acquisition.record_checks([failed])
        raise
    finally:
        with suppress(Halted, UserError):  # The scan has ended for another reason.
            microscope.arrive()
        microscope.abort = idle
        sys.setswitchinterval(usual_switch_s)
        frames.release()


class FrameQueue:
    def __init__(self, microscope: Microscope, acquisition: Acquisition) -> None:
        self._microscope, self._acquisition = microscope, acquisition
        self._frames_counted = microscope.frames
        self._pixel_um = round(microscope.pixel_um, 9)
        self._held: list[tuple[FieldRecord, Frame]] | None = None

    def hold_for_illumination(self) -> None:
        """If the flat field must be estimated, hold the first fields back until it is."""
        self._held = [] if self._acquisition.needs_illumination else None

    def put(self, key: str, frame: Frame, sheet: str) -> None:
        """`frame` carries its own place on the sheet."""
        self._put(self._record(key, frame, False, sheet), frame)

    def put_placed(self, key: str, placed: Placed) -> None:
        self._put(self._placed_record(key, placed, False), placed.frame)

    def put_retake(
        self, key: str, placed: Placed, retaken: int, objects: Sequence[Observation]
    ) -> None:
        """Only what lies at `objects`, of which `retaken` is one, need be analysed."""
        record = self._placed_record(key, placed, True)
        asked_px = tuple(_circle_px(record, each) for each in objects)
        pixels = placed.frame.pixels
        self._acquisition.put(key, lambda worker: worker.process(record, pixels, asked_px), retaken)

    def _placed_record(self, key: str, placed: Placed, retake: bool) -> FieldRecord:
        frame, (x_um, y_um) = placed.frame, placed.centre_um
        place = {
            "x_um": x_um,
            "y_um": y_um,
            "pixel_to_um": placed.pixel_to_um,
            "measuring_pixel_um": self._pixel_um,
            "stage_um": (frame.x_um, frame.y_um),
        }
        return self._record(key, frame, retake, "").model_copy(update=place)

    def _put(self, record: FieldRecord, frame: Frame) -> None:
        if self._held is None:
            self._submit(record, frame)
            return
        self._held.append((record, frame))
        if len(self._held) == FIELDS_WANTED:
            self.release()

    def drain(self) -> None:
        self.release()
        self._acquisition.drain()

    def check_overlay(self) -> None:
        self.drain()
        if failed := check_live_overlay(self._acquisition.case):
            self._acquisition.record_checks(failed)

    def release(self) -> None:
        """Estimate the flat field from the frames held back, and queue them."""
        held, self._held = self._held or [], None
        if light := estimate_illumination([sample_of(frame.pixels) for _, frame in held]):
            self._acquisition.use_illumination(light)
        self._acquisition.expect_backlog(len(held))
        for record, frame in held:
            self._submit(record, frame)

    def _submit(self, record: FieldRecord, frame: Frame) -> None:
        self._acquisition.put(record.key, lambda worker: worker.process(record, frame.pixels))

    def _record(self, key: str, frame: Frame, retake: bool, sheet: str) -> FieldRecord:
        microscope = self._microscope
        spent, self._frames_counted = microscope.frames - self._frames_counted, microscope.frames
        return FieldRecord(
            key=key,
            image=key,
            kind="retake" if retake else "field",
            sheet=sheet,
            width_px=frame.pixels.shape[1],
            height_px=frame.pixels.shape[0],
            x_um=frame.x_um,
            y_um=frame.y_um,
            z_um=frame.z_um,
            pixel_to_um=microscope.pixel_to_um,
            white_level=microscope.white_level,
            focus=frame.focus,
            exposed_at=frame.exposed_at,
            objective=frame.objective,
            frames=spent,
        )


def _circle_px(record: FieldRecord, seen: Observation) -> Circle:
    off_um = seen.x_um - record.x_um, seen.y_um - record.y_um
    middle_px = (record.width_px - 1) / 2, (record.height_px - 1) / 2
    x_px, y_px = (np.linalg.solve(record.pixel_to_um, off_um) + middle_px).tolist()
    return x_px, y_px, (seen.reach_um + ASKED_UM) / record.pixel_um
