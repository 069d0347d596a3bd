"""Measuring the camera-to-stage transform during a scan, on the first field that allows it."""

from collections.abc import Callable

from smearscan.configs.geometry import Matrix
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.orientation import measure_orientation
from smearscan.pipelines.survey import Notify

MOST_TRIES = 8


class OrientationSearch:
    def __init__(
        self,
        microscope: Microscope,
        known: bool,
        on_measured: Callable[[Matrix], None],
        notify: Notify,
    ) -> None:
        self._microscope, self._on_measured, self._notify = microscope, on_measured, notify
        self.known = known
        self._tries = 0

    @property
    def worth_a_detour(self) -> bool:
        """Half of the tries may go to places off the route."""
        return not self.known and self._tries < MOST_TRIES // 2

    def try_on(self, frame: Frame) -> None:
        """`frame` was just taken, and the stage still stands there."""
        if self.known or frame.focus == "empty":
            return
        self._tries += 1
        if self._tries <= MOST_TRIES:
            if measured := measure_orientation(self._microscope, frame):
                self.known = True
                self._on_measured(measured)
        elif self._tries == MOST_TRIES + 1:
            self._notify(
                "The picture does not follow the stage, so objects may be misplaced. "
                "Run `smearscan doctor`."
            )
