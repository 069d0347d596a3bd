"""Predictive autofocus, at about one frame a field.

The focus surface predicts each field's height, so the focus moves with the stage. The field's own
frame confirms it, and a focus stack is taken only if that is inconclusive.
"""

import math
from collections import deque
from contextlib import suppress
from dataclasses import replace
from statistics import median

import numpy as np

from smearscan.drivers.focus.approach import approach
from smearscan.drivers.focus.content import Content, ContentFinder
from smearscan.drivers.focus.defocus import DefocusEstimate, DefocusEstimator
from smearscan.drivers.focus.retake import focus_object
from smearscan.drivers.focus.search import OUTLIER_CHANCE, SearchResult, search
from smearscan.drivers.focus.settling import Settling
from smearscan.drivers.focus.spectra import Floats
from smearscan.drivers.focus.stack import FocusPeak, FocusStack, green_of
from smearscan.drivers.focus.surface import FocusSurface, HeightEstimate
from smearscan.drivers.focus.sweep import Sweeper
from smearscan.drivers.frame import Frame, Position
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.passing import Unconfirmed

ACCEPTED_RISK = 0.022
"""Of calling a blurred field sharp from a single frame."""
AUDIT_FIELDS = 30
"""A focus stack checks the single-frame estimate this often."""
CONFIRMED_AUDITS = 2
"""Once so many in a row have found the first frame sharp, audits are half as frequent."""
FAR_UM = 3.0
"""Above this predicted error the search begins with the coarse autofocus."""
CROWD = 6
"""When this many objects are all blurred, it is the surface that lies elsewhere."""
STEEPEST = 0.012
"""In µm of height for each µm across."""
LONGEST_LIFT_UM = 10.0
NEAR_SHARE = 0.3
"""Of the tolerance. A height that was predicted a field earlier is kept if it is this near."""
RECENT_FIELDS = 5
CHECKS_S, RETURN_S = 0.012, 0.2
"""About what is saved by checking a frame on the way, and what a return for it costs."""

Place = tuple[float, float]


class FocusTracker:
    def __init__(self, microscope: Microscope) -> None:
        self._microscope = microscope
        self._start_z_um = microscope.position()[2]
        self._finder = ContentFinder(microscope.shape, microscope.pixel_um)
        self._sweeper = Sweeper(microscope, self._finder)
        self._surface, self._estimator = FocusSurface(), DefocusEstimator(microscope.pixel_um)
        self._settling = Settling(microscope)
        self._contrasts: deque[float] = deque(maxlen=9)
        self._outliers: deque[tuple[float, float, HeightEstimate]] = deque(maxlen=3)
        self._unaudited = self._confirmed = 0
        self._returns: deque[bool] = deque(maxlen=RECENT_FIELDS)
        """For the latest fields, whether a stage that had left would have had to return."""
        self.detour: Place | None = None
        """Where the stage went and came back from before the latest frame, if it did."""
        self._outnumbered = False
        """Whether the last search ended on fewer objects than lie elsewhere in its field."""

    def capture(self, x_um: float, y_um: float, onward: Place | None = None) -> Frame:
        """The field at a place, labelled `sharp`, `blurred` or `empty`.

        The first call ends at the frame's height. Later ones may end a step of the search away,
        or on the way to `onward`, which is where the next call is likely to go.
        """
        expected = self._surface.predict(x_um, y_um, self._microscope.frames)
        z_um, self.detour = self._height_for((x_um, y_um), expected), None
        if onward is None or expected is None or not self._may_pass(expected):
            frame = self._capture(self._take(x_um, y_um, z_um), expected)
        else:
            self._microscope.move_to(x_um, y_um, z_um)
            frame = self._pass((x_um, y_um), onward, expected)
        if onward is not None and self._microscope.bound_for is None:
            self._microscope.leave_for(self._target(onward))
        return frame

    def _pass(self, here: Place, onward: Place, expected: HeightEstimate) -> Frame:
        """Leave before the frame is judged, and return if it does not do."""
        with suppress(Unconfirmed):
            first = self._microscope.snap(leave_for=self._target(onward))
            if self._microscope.bound_for is None:
                return self._capture(first, expected)
            if frame := self._judge_in_passing(first, expected):
                self._returns.append(False)
                return frame
        self._returns.append(True)
        self.detour = onward if self._microscope.bound_for else None
        return self._capture(self._take(*here, self._height_for(None, expected)), expected)

    def _target(self, place: Place) -> Position:
        ahead = self._surface.predict(*place, self._microscope.frames + 1)
        return *place, self._height_for(place, ahead)

    def _height_for(self, place: Place | None, expected: HeightEstimate | None) -> float:
        """The predicted height, or that of a departure for `place` if it is nearly the same."""
        z_um = self._microscope.limits.nearest_z(expected.z_um if expected else self._start_z_um)
        bound_for, near_um = self._microscope.bound_for, NEAR_SHARE * self._estimator.tolerance_um
        if bound_for and bound_for[:2] == place and abs(bound_for[2] - z_um) <= near_um:
            return bound_for[2]
        return z_um

    def _may_pass(self, expected: HeightEstimate) -> bool:
        """Whether one frame is so likely to do that the stage may leave before it is judged."""
        gain_s = CHECKS_S + self._microscope.readout.gain_s
        return (
            expected.error_um < self._estimator.tolerance_um / 2
            and self._unaudited + 1 < self._audit_fields
            and self._settling.known
            and not self._microscope.readout.learning
            and self._sweeper.can_wait(expected)
            and sum(self._returns) * RETURN_S < RECENT_FIELDS * gain_s
        )

    def _judge_in_passing(self, first: Frame, expected: HeightEstimate) -> Frame | None:
        """None if the field needs more frames."""
        overview = self._finder.overview(first.pixels)
        content = self._finder.find(overview, None, self._least_contrast(expected))
        frame, self._outnumbered = replace(first, focus="empty"), False
        if len(content.spots_px):
            stack = self._stack([first], content, expected)
            if not self._accepts(first, self._estimator.estimate(stack, expected), expected):
                return None
            frame = replace(first, focus="sharp")
            self._contrasts.append(content.contrast)
        elif self._microscope.readout.may_hide_cells:  # Dust on the sensor stays round in flight.
            return None
        self._sweeper.other_plane(frame, overview, expected)
        self._finder.update_dust(frame, overview)
        return frame

    def _capture(self, first: Frame, expected: HeightEstimate | None) -> Frame:
        overview = self._finder.overview(first.pixels)
        content = self._finder.find(overview, None, self._least_contrast(expected))
        if expected is not None:
            first = self._settling.steady(first, content)
        frame = self._focus(first, content, expected)
        frames = self._microscope.frames
        if self._may_float and (found := self._sweeper.fuller_plane(frame)) is not None:
            frame = self._better_of(frame, *found)
        if frame.focus == "sharp":
            self._contrasts.append(content.contrast)
        if frame.pixels is not first.pixels:
            overview = self._finder.overview(frame.pixels)
        if (found := self._sweeper.other_plane(frame, overview, expected)) is not None:
            frame = self._better_of(frame, *found)
        if expected is None or self._microscope.frames > frames:
            self._microscope.move_to(z_um=self._microscope.limits.nearest_z(frame.z_um))
        self._finder.update_dust(frame, overview)
        return replace(frame, focus="blurred") if self._may_float else frame

    def refocus(
        self, x_um: float, y_um: float, radius_um: float, defocus_um: float | None = None
    ) -> Frame:
        """Centre on a point and focus on the object there alone.

        `defocus_um` is its estimated defocus. Its sign is tried first, and may be wrong.
        """
        microscope = self._microscope
        expected = self._surface.predict(x_um, y_um, microscope.frames)
        surface_um = self._start_z_um if expected is None else expected.z_um
        lift_um = -defocus_um if defocus_um and math.isfinite(defocus_um) else 0.0
        lift_um = float(np.clip(lift_um, -LONGEST_LIFT_UM, LONGEST_LIFT_UM))
        first = self._take(*microscope.limits.nearest_xy(x_um, y_um), surface_um + lift_um)
        off_centre_px = np.linalg.solve(
            microscope.pixel_to_um, (x_um - first.x_um, y_um - first.y_um)
        )
        spot_px = np.array(microscope.shape[::-1]) / 2 + off_centre_px
        return focus_object(microscope, self._estimator, first, spot_px, radius_um, surface_um)

    @property
    def _may_float(self) -> bool:
        """Whether the field is sharp on a minority, and no other field vouches for its height."""
        return self._outnumbered and self._surface.support < CROWD

    def _better_of(self, frame: Frame, elsewhere: Frame, content: Content) -> Frame:
        """Focus on another plane. If it shows more, the surface was on strays, and is dropped."""
        kept, self._surface = (self._surface, self._outnumbered), FocusSurface()
        there = self._focus(elsewhere, content, None)
        if there.focus == "sharp" and (
            frame.focus != "sharp" or self._content(there).amount > self._content(frame).amount
        ):
            return there
        self._surface, self._outnumbered = kept
        return frame

    def _content(self, frame: Frame) -> Content:
        return self._finder.find(self._finder.overview(frame.pixels))

    def _take(self, x_um: float, y_um: float, z_um: float) -> Frame:
        self._microscope.move_to(x_um, y_um, self._microscope.limits.nearest_z(z_um))
        return self._microscope.snap()

    def _least_contrast(self, expected: HeightEstimate | None) -> float:
        """Near the surface, what is far fainter than this slide's cells is mucus or a shadow."""
        near = expected is not None and expected.error_um < FAR_UM and self._contrasts
        return 0.08 * median(self._contrasts) if near else 0.0

    def _focus(self, first: Frame, content: Content, expected: HeightEstimate | None) -> Frame:
        self._outnumbered = False
        if not len(content.spots_px):
            return replace(first, focus="empty")
        if expected is None or expected.error_um > FAR_UM:
            return self._focus_from_afar(first, content, expected)
        estimator, stack = self._estimator, self._stack([first], content, expected)
        estimate = estimator.estimate(stack, expected)
        accepted = self._accepts(first, estimate, expected)
        if not (audit := self._unaudited >= self._audit_fields):
            self._returns.append(not accepted)
        if accepted:
            return replace(first, focus="sharp")
        apparent_um = np.median(
            estimator.blur_model.apparent_defocus_um(green_of(stack.spectra[0]).softness_um2)
        )
        if apparent_um > 2 and len(content.spots_px) >= CROWD:
            return self._focus_from_afar(first, content, expected)
        probe_um = self._probe_um(estimate.likeliest_z_um - first.z_um, expected)
        frame = self._search(first, stack, first.z_um + probe_um, expected)
        stood = frame.focus == "sharp" and frame.pixels is first.pixels
        self._confirmed = self._confirmed + audit if stood else 0
        return frame

    @property
    def _audit_fields(self) -> int:
        fields = AUDIT_FIELDS if self._estimator.colour_error_um < 0.15 else AUDIT_FIELDS // 2
        return 2 * fields if self._confirmed >= CONFIRMED_AUDITS else fields

    def _accepts(self, frame: Frame, estimate: DefocusEstimate, expected: HeightEstimate) -> bool:
        """Whether one frame suffices. An uncertain surface calls for a lower risk."""
        self._unaudited += 1
        certain = expected.error_um < self._estimator.tolerance_um / 2
        risk = ACCEPTED_RISK if certain else ACCEPTED_RISK / 5
        accepted = estimate.blurred_chance < risk and self._unaudited < self._audit_fields
        if accepted and (height := estimate.by_colour) is not None:
            # Neighbouring fields look alike, and so share their errors.
            self._record(frame, HeightEstimate(height.z_um, 1.5 * height.error_um))
        return accepted

    def _focus_from_afar(
        self, first: Frame, content: Content, expected: HeightEstimate | None
    ) -> Frame:
        frames = approach(self._microscope, self._estimator.blur_model, first)
        if len((nearer := self._content(frames[0])).spots_px):
            content = nearer
        second_z_um = frames[0].z_um + 2 * self._microscope.stage.towards_slide
        return self._search(first, self._stack(frames, content, expected), second_z_um, expected)

    def _search(
        self, first: Frame, stack: FocusStack, second_z_um: float, expected: HeightEstimate | None
    ) -> Frame:
        outcome = search(self._microscope, stack, self._estimator, second_z_um, expected)
        if outcome.outlier_chance > OUTLIER_CHANCE and self._confirms_a_step(first, outcome):
            outcome = search(self._microscope, stack, self._estimator, second_z_um, None)
        return self._conclude(first, stack, outcome, expected)

    def _stack(
        self, frames: list[Frame], content: Content, expected: HeightEstimate | None
    ) -> FocusStack:
        rises_um = self._rises_um(content, expected)
        stack = FocusStack(content.spots_px, rises_um, self._microscope.pixel_um)
        for frame in frames:
            stack.add(frame)
        return stack

    def _probe_um(self, guess_um: float, expected: HeightEstimate) -> float:
        """The step to the second frame: towards the likely focus, and long enough to measure."""
        way = guess_um if abs(guess_um) > 0.2 else self._microscope.stage.towards_slide
        least_um = max(self._estimator.measurable_step_um, min(expected.error_um, 4))
        return math.copysign(max(abs(guess_um), least_um), way)

    def _conclude(
        self,
        first: Frame,
        stack: FocusStack,
        outcome: SearchResult,
        expected: HeightEstimate | None,
    ) -> Frame:
        if (peak := outcome.peak) is None:
            return replace(first, focus="empty")
        if outcome.outlier_chance > OUTLIER_CHANCE:
            self._outliers.append(
                (first.x_um, first.y_um, HeightEstimate(peak.z_um, peak.error_um))
            )
            return replace(first, focus="blurred")
        doubt_um = 0.0 if expected is None else abs(peak.z_um - expected.z_um)
        error_um = math.hypot(peak.error_um, outcome.outlier_chance**0.5 * doubt_um)
        frame = stack.nearest(peak.z_um)
        if abs(frame.z_um - peak.z_um) + peak.error_um < 3 * self._estimator.tolerance_um:
            if self._overrules(peak, expected):
                self._surface, error_um = FocusSurface(), peak.error_um
            self._record(first, HeightEstimate(peak.z_um, error_um), peak.outlier_prior)
            self._surface.support += peak.support
        if outcome.sharp:
            self._outnumbered = peak.rivals > peak.support
            self._estimator.update(stack, outcome.fit, outcome.rises_um, peak)
            self._unaudited = 0
        return replace(frame, focus="sharp" if outcome.sharp else "blurred")

    def _overrules(self, peak: FocusPeak, expected: HeightEstimate | None) -> bool:
        """Whether more objects contradict the surface than the few on which it rests."""
        if expected is None or self._surface.support >= min(peak.support, CROWD):
            return False
        return abs(peak.z_um - expected.z_um) > 3 * math.hypot(expected.error_um, peak.error_um)

    def _confirms_a_step(self, first: Frame, outcome: SearchResult) -> bool:
        """Whether an outlier nearby had the same height, which shows a step in the surface."""
        peak, reach_um = outcome.peak, 2.5 * max(self._microscope.field_um)
        return peak is not None and any(
            math.hypot(x_um - first.x_um, y_um - first.y_um) < reach_um
            and abs(outlier.z_um - peak.z_um) < 1 + math.hypot(outlier.error_um, peak.error_um)
            for x_um, y_um, outlier in self._outliers
        )

    def _record(self, frame: Frame, height: HeightEstimate, outlier_prior: float = 0) -> None:
        self._surface.add(frame.x_um, frame.y_um, self._microscope.frames, height, outlier_prior)

    def _rises_um(self, content: Content, expected: HeightEstimate | None) -> Floats:
        from_centre_px = content.spots_px - np.array(self._microscope.shape[::-1]) / 2
        slope = np.zeros(2)
        if expected is not None:  # Beside a step the surface is unsure, and its slope is false.
            trust = 1 / (1 + (2 * expected.error_um) ** 4)
            slope = trust * np.clip(expected.slope, -STEEPEST, STEEPEST)
        return np.asarray(from_centre_px @ np.transpose(self._microscope.pixel_to_um) @ slope)
