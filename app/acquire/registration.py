"""Registration of the slide on the stage against a case's stored fields."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from smearscan.app.acquire.jobs import ScanJob
from smearscan.app.acquire.navigator import Navigator
from smearscan.app.case.reader import Case
from smearscan.configs.errors import UserError
from smearscan.drivers.frame import Frame
from smearscan.drivers.mosaic import search
from smearscan.drivers.mosaic.matching import match
from smearscan.drivers.mosaic.overlaps import View
from smearscan.drivers.mosaic.search import TiePoints, best_match, fit_seating
from smearscan.drivers.mosaic.seating import Seating
from smearscan.drivers.mosaic.tiles import REMEMBERED_FRAMES, Background, Floats, Tile

LIKELY_SCORE = 0.6
SURE_SCORE = 0.7
UNMOVED_UM = 2.5
AGREEMENT_UM = 5.0
STAGE_SCALE = 0.0005
"""The share of a distance by which a stage may differ from one day to another."""
BANDS_UM = (600.0, 3000.0, math.inf)
"""Each landmark fixes the angle well enough to find one in the next band."""
TRIES = 3


class OtherSlide(UserError):
    """The stored fields were not found."""


def stored_views(case: Case, background: Background) -> dict[int, View]:
    """The case's fields, without retakes. A picture is read when it is first needed."""

    def view(field_id: int) -> View:
        record = records[field_id]
        pixel_to_um = refined.pixel_to_um if refined else record.pixel_to_um
        return View(
            lambda: background.darkness(background.light(case.preview(field_id))),
            np.array([record.x_um, record.y_um]),
            np.array(pixel_to_um) * (record.width_px, record.height_px),
            record.focus,
        )

    records, job = case.fields(), ScanJob.read(case)
    # The first fields were stored under a rougher transform than the scan ended with.
    refined = None if job.angle_deg else job.geometry
    return {key: view(key) for key, record in records.items() if record.kind == "field"}


def relocate(
    case: Case,
    navigator: Navigator,
    notify: Callable[[str], None] = lambda _: None,
    on_first: Callable[[Frame], None] = lambda _: None,
) -> None:
    """Set the navigator's seating, from stored fields near and far. Raises `OtherSlide`.

    `on_first` is given a frame before anything is concluded from the stage's moves.
    """
    slide = _Slide(case, navigator)
    if not slide.landmarks:
        return
    before, anchor = navigator.seating, slide.landmarks[0]
    on_first(navigator.capture(*anchor.centre_um))
    if slide.confirms(anchor):
        navigator.seating = slide.unless_unmoved(before)
        return
    notify("The slide does not lie as it did. Searching for the stored fields.")
    for nearest in slide.guesses(anchor, before):
        if slide.confirms(nearest):
            return
    navigator.seating = before
    raise OtherSlide(
        "The slide on the stage does not match the stored fields: it is another slide, or it lies "
        "over 1 mm or 2° from where it lay, or the camera has been turned. Seat the same slide as "
        "before, or scan into a new case."
    )


class _Slide:
    def __init__(self, case: Case, navigator: Navigator) -> None:
        self._navigator, self._ties = navigator, list[TiePoints]()
        views = stored_views(case, navigator.background)
        for key in list(views)[:: max(1, len(views) // REMEMBERED_FRAMES)]:
            navigator.background.add(navigator.background.light(case.preview(key)))
        counts = case.objects()["field"].value_counts()
        usable = [key for key in views if key in counts.index or views[key].focus == "sharp"]
        usable.sort(key=lambda key: (views[key].focus != "sharp", -counts.get(key, 0)))
        self._views, self.landmarks = list(views.values()), [views[key] for key in usable]
        """The fullest first."""

    def confirms(self, first: View) -> bool:
        """Whether one seating explains `first` and a landmark in each band of distance from it."""
        self._ties = []
        if not any(map(self._finds, [first, *self._band(first, 0, BANDS_UM[0])[:1]])):
            return False
        for nearest_um, farthest_um in zip((0, *BANDS_UM), BANDS_UM, strict=False):
            band = self._band(first, nearest_um, farthest_um)
            if band and not any(map(self._finds, band[:TRIES])):
                return False
        extent_um = np.ptp(np.vstack([each.slide_um for each in self._ties]), axis=0).max()
        return bool(self._miss_um(self._navigator.seating) < AGREEMENT_UM + STAGE_SCALE * extent_um)

    def unless_unmoved(self, before: Seating) -> Seating:
        found = self._navigator.seating
        unmoved = found.angle_deg == before.angle_deg and self._miss_um(before) <= UNMOVED_UM
        return before if unmoved else found

    def guesses(self, anchor: View, before: Seating) -> Iterator[View]:
        """Look around. For each likeness, seat the slide by it and give a landmark to try."""
        navigator = self._navigator
        near = [view for view in self._views if _apart_um(view, anchor) < search.SEARCH_UM]
        mosaic = search.stitched([view.tile for view in near])
        for place_um in search.search_places(mosaic, np.abs(anchor.span_um).max(axis=1)):
            navigator.seating = before
            tile = navigator.view(navigator.capture(*place_um)).tile
            if not tile.shows_specimen:
                continue
            coarse = tile.coarser(search.COARSE_UM / tile.pitch_um)
            found = best_match(coarse, mosaic, 1.2 * search.SEARCH_UM)
            if found and found[0].score >= LIKELY_SCORE:
                seen_um = found[1].centre_um
                x_um, y_um = before.on_stage(tile.centre_um - seen_um).tolist()
                navigator.seating = replace(before, offset_um=(x_um, y_um))
                yield min(self.landmarks, key=lambda view: math.dist(view.centre_um, seen_um))

    def _band(self, first: View, nearest_um: float, farthest_um: float) -> list[View]:
        """The farther half comes first, since it fixes the angle better."""
        band = [at for at in self.landmarks if nearest_um < _apart_um(at, first) <= farthest_um]
        middle_um = max((_apart_um(view, first) for view in band), default=0) / 2
        return sorted(band, key=lambda view: _apart_um(view, first) < middle_um)

    def _finds(self, landmark: View) -> bool:
        """Go to a stored field. If it is there, refine the seating."""
        navigator, stored = self._navigator, landmark.tile
        tile = navigator.view(navigator.capture(*landmark.centre_um)).tile
        found = best_match(tile, stored, 0.6 * float(np.abs(tile.span_um).max()))
        if found is None or found[0].score < SURE_SCORE:
            return False
        whole, laid = found
        parts = (match(half, stored, AGREEMENT_UM) for half in search.halves(laid))
        ties = [tie for tie in parts if tie and tie.distinct and tie.score >= SURE_SCORE] or [
            replace(whole, point_um=whole.point_um + whole.shift_um, shift_um=np.zeros(2))
        ]
        slide_um = np.array([tie.point_um + tie.shift_um for tie in ties])
        stage_um = np.array([self._on_stage(tile, laid.share(tie.point_um)) for tie in ties])
        self._ties.append(TiePoints(slide_um, stage_um))
        navigator.seating = fit_seating(self._ties, navigator.seating)
        return True

    def _on_stage(self, tile: Tile, share: Floats) -> Floats:
        return self._navigator.seating.on_stage(tile.centre_um + tile.span_um @ share)

    def _miss_um(self, seating: Seating) -> float:
        return max(
            math.dist(seating.on_stage(each.slide_um.mean(axis=0)), each.stage_um.mean(axis=0))
            for each in self._ties
        )


def _apart_um(view: View, other: View) -> float:
    return math.dist(view.centre_um, other.centre_um)
