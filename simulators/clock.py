"""Time as the devices see it."""

import time


class Clock:
    """Seconds since loading. While `virtual`, time passes only by waiting, and nothing sleeps."""

    def __init__(self) -> None:
        self._origin_s = time.perf_counter()
        self._virtual_s: float | None = None

    @property
    def virtual(self) -> bool:
        return self._virtual_s is not None

    def set_virtual(self, virtual: bool, now_s: float) -> None:
        self._origin_s = time.perf_counter() - now_s
        self._virtual_s = now_s if virtual else None

    def now_s(self) -> float:
        return time.perf_counter() - self._origin_s if self._virtual_s is None else self._virtual_s

    def wait_until(self, time_s: float) -> None:
        if self._virtual_s is None:
            time.sleep(max(0, time_s - self.now_s()))
        else:
            self._virtual_s = max(self._virtual_s, time_s)
