"""Look far above and below the focus, where it may be lost or resting on dust."""

from smearscan.drivers.focusing.content import Content, ContentFinder
from smearscan.drivers.focusing.spectra import Floats
from smearscan.drivers.focusing.surface import Height
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope

STEP_UM = 16.0
"""Cells still show as faint smudges half a step from their focus."""
USUAL_STEPS = 3
MOST_STEPS = 8
ENOUGH_CELLS = 3
LONGEST_WAIT_FIELDS = 32


class Sweeper:
    """Sweeps while no field shows cells, at ever longer intervals."""

    def __init__(self, microscope: Microscope, finder: ContentFinder) -> None:
        self._microscope, self._finder = microscope, finder
        self._seen_cells = False
        self._waited, self._wait = 0, 1

    def better_plane(
        self, frame: Frame, overview: Floats, expected: Height | None
    ) -> tuple[Frame, Content] | None:
        """A frame from another height that shows far more than `frame`, if it is time to look."""
        if frame.focus == "sharp" and self._seen_cells and self._waited == 0:
            return None
        here = self._finder.find(overview)
        if frame.focus == "sharp" and (self._seen_cells or here.cells >= ENOUGH_CELLS):
            self._seen_cells, self._waited, self._wait = True, 0, LONGEST_WAIT_FIELDS // 2
            return None
        error_um = STEP_UM * MOST_STEPS if expected is None else expected.error_um
        self._waited += 4 if error_um > STEP_UM / 2 and self._seen_cells else 1
        if self._waited < self._wait:
            return None
        self._waited, self._wait = 0, min(2 * self._wait, LONGEST_WAIT_FIELDS)
        steps = min(max(USUAL_STEPS, round(3 * error_um / STEP_UM)), MOST_STEPS)
        found = self._sweep(frame.z_um, overview, steps)
        if found is None or (frame.focus == "sharp" and found[1].amount < 1.5 * here.amount):
            return None
        unforeseen = abs(found[0].z_um - frame.z_um) > 3 * error_um + STEP_UM
        # Dust on the coverslip is all that bare glass has to show.
        if self._seen_cells and unforeseen and not self._shows_cells(found[0]):
            return None
        self._wait = 2
        return found

    def _sweep(self, z_um: float, overview: Floats, steps: int) -> tuple[Frame, Content] | None:
        """Outwards, the side away from the slide first, and no farther than it must."""
        microscope, taken_um = self._microscope, [z_um]
        best: tuple[Frame, Content] | None = None
        for step in range(1, steps + 1):
            for way in (-microscope.stage.towards_slide, microscope.stage.towards_slide):
                height_um = microscope.limits.nearest_z(z_um + way * step * STEP_UM)
                if min(abs(height_um - other) for other in taken_um) > STEP_UM / 4:
                    taken_um.append(height_um)
                    found = self._look(height_um, overview)
                    if found[1].amount > (best[1].amount if best else 0):
                        best = found
            if best is not None and (step >= USUAL_STEPS or best[1].cells >= ENOUGH_CELLS):
                break
        return best

    def _shows_cells(self, frame: Frame) -> bool:
        heights_um = (frame.z_um + share * STEP_UM for share in (-1 / 3, 0, 1 / 3))
        nearest_z = self._microscope.limits.nearest_z
        return any(self._look(nearest_z(z), None)[1].cells >= ENOUGH_CELLS for z in heights_um)

    def _look(self, z_um: float, elsewhere: Floats | None) -> tuple[Frame, Content]:
        self._microscope.move_to(z_um=z_um)
        frame = self._microscope.snap()
        return frame, self._finder.find(self._finder.overview(frame.pixels), elsewhere)
