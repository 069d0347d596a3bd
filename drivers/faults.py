"""Hardware errors, and the timeouts and retries around device calls."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from smearscan.configs.errors import UserError

ATTEMPTS = 7
HUNG_ATTEMPTS = 3
FIRST_PAUSE_S = 0.02
"""Each pause before another attempt is twice the last, so that a device can recover."""

log = logging.getLogger(__name__)
T = TypeVar("T")


class HardwareFault(UserError):
    """A device failed, and trying again did not help."""


class Halted(Exception):
    """The user stopped the microscope."""


class Glitch(Exception):
    """One attempt failed. The message completes a sentence that starts with the device."""

    def __init__(
        self, what: str, remedy: str = "Check its power and its cable", device: str = ""
    ) -> None:
        super().__init__(what)
        self.remedy, self.device = remedy, device


class Hung(Glitch):
    """A call did not return. Its thread is left behind."""


def reported(error: Exception, device: str = "") -> Glitch:
    return Glitch(f"reported an error ({str(error).strip() or repr(error)})", device=device)


def start(call: Callable[[], T]) -> Future[T]:
    """Run `call` on a thread that cannot keep the program from exiting."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="device call", daemon=True).start()
    return outcome


def finish(call: Future[T], timeout_s: float, abort: threading.Event | None = None) -> T:
    """The result of a started call. Whatever a device raises becomes a `Glitch`."""
    deadline = time.monotonic() + timeout_s
    while not wait([call], 0.05).done:
        if abort is not None and abort.is_set():
            raise Halted
        if time.monotonic() > deadline:
            raise Hung(
                f"did not answer within {timeout_s:.3g} s",
                "Switch it off and on and start smearscan again",
            )
    try:
        return call.result()
    except (Glitch, Halted, UserError):
        raise
    except Exception as error:
        raise reported(error) from error


def retry(device: str, attempt: Callable[[], T], abort: threading.Event) -> T:
    """Repeat `attempt` through passing faults, and name the device in a lasting one.

    A `Glitch` may name another than `device`. Each device has its own count of attempts.
    """
    failures: Counter[str] = Counter()
    hangs: Counter[str] = Counter()
    while not abort.is_set():
        try:
            return attempt()
        except Glitch as glitch:
            name = glitch.device or device
            failures[name] += 1
            hangs[name] += isinstance(glitch, Hung)
            log.info("%s %s (attempt %d)", name, glitch, failures[name])
            if failures[name] == ATTEMPTS or hangs[name] == HUNG_ATTEMPTS:
                raise HardwareFault(f"{name} {glitch}. {glitch.remedy}.") from glitch
            abort.wait(FIRST_PAUSE_S * 2 ** (failures[name] - 1) if failures[name] > 1 else 0)
    raise Halted
