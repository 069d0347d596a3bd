"""Registering each field against the fields that it overlaps. No hardware is touched here."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from smearscan.drivers.frame import FocusState
from smearscan.drivers.mosaic.matching import OverlapMatch, match, repeats
from smearscan.drivers.mosaic.seating import Seating
from smearscan.drivers.mosaic.stage_model import StageModel, StageReading, StageStep
from smearscan.drivers.mosaic.tiles import Darkness, Floats, Tile

REMEMBERED_FIELDS = 400
"""More than two lines of a meander over a whole slide."""
REACH_UM = 9.0
TIED_SCORE = 0.8
UNLIKE_SCORE = 0.5
PLAIN_CONTRAST_UM2 = 1.5
"""A third of a nucleus. So much in an overlap must be seen from both sides."""
FOLLOWED = 0.6
"""The share of its neighbours' correction that a field takes. Below 1, errors die away."""
WIDEST_SEAM_UM = 1.5
"""It takes more where it would otherwise lie farther than this from them."""
LEAST_MOVE_UM = 16.0


@dataclass(frozen=True)
class View:
    """A field on the slide."""

    picture: Callable[[], Darkness]
    centre_um: Floats
    span_um: Floats
    focus: FocusState
    z_um: float | None = None
    reading: StageReading | None = None
    """With `z_um`, None for a field of an earlier sitting."""

    @cached_property
    def tile(self) -> Tile:
        return Tile(self.picture(), self.centre_um, self.span_um)


@dataclass(frozen=True)
class OverlapComparison:
    ties: list[tuple[View, OverlapMatch]]
    unlike: list[View]
    """The neighbours with which the overlap plainly differs."""
    repeated: bool
    """It shows what a field at another place showed."""


class Overlaps:
    def __init__(self) -> None:
        self._views: deque[View] = deque(maxlen=REMEMBERED_FIELDS)

    def add(self, view: View) -> None:
        self._views.append(view)

    def compare(self, view: View) -> OverlapComparison:
        ties, unlike, untied = [], [], list(self._views)[-1:]
        for other in self._beside(view):
            found = match(view.tile, other.tile, REACH_UM)
            untied = [each for each in untied if each is not other]
            if found is not None and found.distinct and found.score >= TIED_SCORE:
                ties.append((other, found))
                continue
            untied.append(other)
            plain = found and found.score < UNLIKE_SCORE and found.contrast_um2 > PLAIN_CONTRAST_UM2
            if plain and "blurred" not in (view.focus, other.focus):
                unlike.append(other)
        return OverlapComparison(ties, unlike, any(is_repeat(view, other) for other in untied))

    def _beside(self, view: View) -> list[View]:
        """The fields that share a side with it. A corner holds too little."""
        views = list(self._views)
        apart_um = np.reshape([each.centre_um for each in views], (-1, 2)) - view.centre_um
        apart = np.abs(apart_um @ view.tile.from_um.T / view.tile.size)
        return [views[at] for at in np.flatnonzero((apart.max(1) < 1) & (apart.min(1) < 0.5))]


def is_repeat(view: View, other: View) -> bool:
    moved = np.hypot(*(view.centre_um - other.centre_um)) > LEAST_MOVE_UM
    return bool(moved) and repeats(view.tile, other.tile)


def predicted(view: View, model: StageModel, seating: Seating) -> View:
    """`view` where the model puts it."""
    assert view.reading is not None
    centre_um = seating.on_slide(model.true_um(view.reading))
    return replace(view, centre_um=centre_um, span_um=seating.turn.T @ model.span_um)


def registered(
    view: View, ties: list[tuple[View, OverlapMatch]], model: StageModel, seating: Seating
) -> View:
    """Refine the model from the ties, and give `view` where the model and the ties put it."""
    steps, places_um, shares = [], [], []
    for other, tie in ties:
        places_um.append(tie.point_um + tie.shift_um)
        shares.append(view.tile.share(tie.point_um))
        if other.reading is not None and view.reading is not None:
            shift_px = (other.tile.share(places_um[-1]) - shares[-1]) * model.size_px
            steps.append(StageStep(other.reading, view.reading, shift_px))
    if steps := [step for step in steps if model.allows(step)]:
        model.learn(steps)
    view = predicted(view, model, seating)
    if not ties:
        return view
    implied_um = np.mean(places_um, axis=0) - view.span_um @ np.mean(shares, axis=0)
    apart_um = view.centre_um - implied_um
    seam_um = np.clip((1 - FOLLOWED) * apart_um, -WIDEST_SEAM_UM, WIDEST_SEAM_UM)
    return replace(view, centre_um=implied_um + seam_um)
