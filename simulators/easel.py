"""Drawing the next frame's light while the stage travels, so that a snap keeps its frame time."""

import math
import threading
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from smearscan.simulators.light import Viewpoint, prepare, transmitted_light
from smearscan.simulators.slide import Slide
from smearscan.simulators.texture import Array

SAME_UM = 0.002
"""Views this close give one picture. The focus drifts so far in half a second."""


class Easel:
    def __init__(self) -> None:
        self._draughtsman = ThreadPoolExecutor(1, "simulator")
        self._lock = threading.Lock()
        """The slide's caches serve one thread at a time."""
        self._drawn: deque[tuple[Slide, Viewpoint, Array]] = deque(maxlen=2)
        self._drawing: Future[None] | None = None
        self._dropped, self._sure_s = threading.Event(), 0.0

    def begin(self, slide: Slide, view: Viewpoint, sure_in_s: float) -> None:
        """Draw `view` in place of any that is unclaimed. Its height may change for `sure_in_s`."""
        if self._drawing:
            self._dropped.set()
            self._drawing.cancel()
        dropped = self._dropped = threading.Event()
        sure_s = self._sure_s = time.perf_counter() + sure_in_s
        self._drawing = self._draughtsman.submit(self._draw_ahead, slide, view, sure_s, dropped)

    def claim(self) -> list[Future[None]]:
        """What a snap that begins now has to wait for. A later move does not drop it."""
        if time.perf_counter() < self._sure_s:  # The focus still moves, and a camera does not wait.
            self._dropped.set()
        drawing, self._drawing = self._drawing, None
        return [drawing] if drawing else []

    def light(self, slide: Slide, view: Viewpoint, reuse: bool) -> Array:
        """As `transmitted_light`. With `reuse` it may be drawn already, and must not be changed."""
        for drawn_slide, drawn_view, light in tuple(self._drawn) if reuse else ():
            if drawn_slide is slide and _same(drawn_view, view):
                return light
        with self._lock:
            light = transmitted_light(slide, view)
        if reuse:
            self._drawn.append((slide, view, light))
        return light

    def _draw_ahead(
        self, slide: Slide, view: Viewpoint, sure_s: float, dropped: threading.Event
    ) -> None:
        with self._lock:
            prepare(slide, view)
        if not dropped.wait(max(0, sure_s - time.perf_counter())):
            self.light(slide, view, reuse=True)


def _same(one: Viewpoint, other: Viewpoint) -> bool:
    places = [(view.x_um, view.y_um, view.z_um) for view in (one, other)]
    return math.dist(*places) < SAME_UM and one.optics == other.optics
