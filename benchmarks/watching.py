"""Simulated microscopes, and the truth about each frame that they hand over."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar

from smearscan.configs.instrument import load_instrument
from smearscan.drivers.frame import Frame, Position
from smearscan.drivers.micromanager.configuration import keeps_real_time
from smearscan.drivers.microscope import Microscope, open_microscope
from smearscan.simulators import truth
from smearscan.simulators.rig import FrameTruth

T = TypeVar("T")


def simulated(
    seed: int, settings: Mapping[str, object], protocol: str = "dna", **instrument: Any
) -> Microscope:
    """The demo's bare `.cfg`, with the simulator's `settings` and changes to the instrument."""
    bare = load_instrument(str(load_instrument("demo", protocol).cfg))
    chosen = bare.model_copy(update={"pixel_um": settings.get("PixelUm"), **instrument})
    properties = {f"Simulator.{name}": str(value) for name, value in settings.items()}
    return open_microscope(chosen, seed, properties)


def watch(microscope: Microscope, latest_truth: Callable[[], T]) -> dict[Position, T]:
    """From now on, the truth about each frame, by the place that the frame is labelled with."""
    snap, truths = microscope.snap, {}

    def watched(**how: Any) -> Frame:
        frame = snap(**how)
        truths[place_of(frame)] = latest_truth()
        return frame

    microscope.snap = watched  # type: ignore[method-assign]
    return truths


def watch_frames(microscope: Microscope) -> dict[Position, FrameTruth]:
    """As `watch`, for the simulator, whose latest exposure may be of the next field already."""
    known, snap, truths = truth.of(microscope.core), microscope.snap, {}

    def watched(**how: Any) -> Frame:
        frame, latest = snap(**how), list(known.frames)[-2:]
        if microscope.bound_for and keeps_real_time(microscope.core):
            asked_s = known.time_s - (datetime.now(UTC) - frame.exposed_at).total_seconds()
            latest = [each for each in latest if each.time_s > asked_s][:1] or latest
        truths[place_of(frame)] = latest[-1]
        return frame

    microscope.snap = watched  # type: ignore[method-assign]
    return truths


def place_of(labelled: Any) -> Position:
    """Of a frame or a stored field."""
    x_um, y_um = getattr(labelled, "stage_um", None) or (labelled.x_um, labelled.y_um)
    return x_um, y_um, labelled.z_um
