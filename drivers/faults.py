"""Hardware errors, and the timeouts and retries around device calls."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from smearscan.configs.errors import UserError

ATTEMPTS = 5
HUNG_ATTEMPTS = 3
FIRST_PAUSE_S = 0.02
"""Each pause before another attempt is four times the last, so that a device can recover."""

log = logging.getLogger(__name__)
T = TypeVar("T")


class HardwareFault(UserError):
    """A device failed, and trying again did not help."""


class Halted(Exception):
    """The user stopped the microscope."""


class Glitch(Exception):
    """One attempt failed. The message completes a sentence that starts with the device."""

    def __init__(self, what: str, remedy: str = "Check its power and its cable") -> None:
        super().__init__(what)
        self.remedy = remedy


class Hung(Glitch):
    """A call did not return. Its thread is left behind."""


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
        raise Glitch(f"reported an error ({str(error).strip() or repr(error)})") from error


def retry(device: str, attempt: Callable[[], T], abort: threading.Event) -> T:
    """Repeat `attempt` through passing faults, and name `device` in a lasting one."""
    failures = hangs = 0
    while not abort.is_set():
        try:
            return attempt()
        except Glitch as glitch:
            failures, hangs = failures + 1, hangs + isinstance(glitch, Hung)
            log.info("%s %s (attempt %d)", device, glitch, failures)
            if failures == ATTEMPTS or hangs == HUNG_ATTEMPTS:
                raise HardwareFault(f"{device} {glitch}. {glitch.remedy}.") from glitch
            abort.wait(FIRST_PAUSE_S * 4 ** (failures - 1) if failures > 1 else 0)
    raise Halted
