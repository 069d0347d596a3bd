"""pymmcore-plus, imported without its side effects on logging and signals."""

import logging
import os
import re
import tempfile
import weakref
from pathlib import Path

from smearscan.drivers.micromanager.installations import installations

# Qt signals would tie the core to the window's thread. With no log file named, the import
# opens one in the user's folder and lets it grow to 800 MB.
os.environ["PYMM_SIGNALS_BACKEND"] = "psygnal"
os.environ.setdefault("PYMM_LOG_FILE", os.devnull)
_root_level = logging.getLogger().level

from pymmcore import CMMCore  # noqa: E402
from pymmcore_plus import (  # noqa: E402
    DeviceInitializationState,
    DeviceType,
    FocusDirection,
    find_micromanager,
)
from pymmcore_plus.experimental.unicore import Device, UniMMCore  # noqa: E402

__all__ = ["Core", "DeviceInitializationState", "DeviceType", "FocusDirection"]

DELAY = "DelayMs"


def _quieten() -> None:
    library = logging.getLogger("pymmcore-plus")
    for handler in list(library.handlers):
        library.removeHandler(handler)
        handler.close()
    for name in ("pymmcore-plus", "pymmcore_plus"):
        logging.getLogger(name).addHandler(logging.NullHandler())
        logging.getLogger(name).setLevel(logging.WARNING)
    logging.getLogger().setLevel(_root_level)


class Core(UniMMCore):
    """The core that loads C++ and Python devices alike, from every compatible Micro-Manager."""

    def __init__(self) -> None:
        self._start_errors: dict[str, Exception] = {}
        self._delays_ms: dict[str, float] = {}
        self._abandoned = False
        super().__init__()
        # The core's own thread delivers its events, and aborts the process if one reaches Python
        # during exit. Nothing here listens to them.
        CMMCore.registerCallback(self, None)
        self.interface = int(re.findall(r"\d+", self.getAPIVersionInfo())[0])
        found = installations(find_micromanager(return_first=False))
        self.incompatible = [each for each in found if each.interface != self.interface]
        self.setDeviceAdapterSearchPaths(
            [str(each.folder) for each in found if each.interface == self.interface]
        )

    def load_text(self, text: str) -> None:
        """The library reads a file in the system's encoding, and stumbles on any other."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "devices.cfg")
            path.write_text(text, errors="backslashreplace")
            self.loadSystemConfiguration(path)

    def loadPyDevice(self, label: str, device: Device) -> None:
        """Keep the error with which the device fails to start. The library only logs it."""
        initialize, errors = device.initialize, self._start_errors

        def initialize_and_record() -> None:
            try:
                initialize()
            except Exception as error:
                errors[label] = error
                raise

        device.initialize = initialize_and_record  # type: ignore[method-assign]
        super().loadPyDevice(label, device)

    def start_error(self, label: str) -> str | None:
        """Why a device did not start."""
        state = self.getDeviceInitializationState(label)
        if state == DeviceInitializationState.InitializedSuccessfully:
            return None
        if state == DeviceInitializationState.Uninitialized:
            return "the line `Property,Core,Initialize,1` must follow the devices"
        return str(self._start_errors.get(label, "it failed"))

    def setDeviceDelayMs(self, label: str, delayMs: float) -> None:
        """The library refuses a Python device's `Delay`. One that waits it out has `DelayMs`."""
        if not self.isPyDevice(label):
            super().setDeviceDelayMs(label, delayMs)
        elif self.hasProperty(label, DELAY):
            self.setProperty(label, DELAY, delayMs)
        else:
            self._delays_ms[label] = delayMs

    def getDeviceDelayMs(self, label: str) -> float:
        if self.isPyDevice(label) and self.hasProperty(label, DELAY):
            return float(self.getProperty(label, DELAY))
        return self._delays_ms.get(label) or super().getDeviceDelayMs(label)

    def abandon(self) -> None:
        """Never shut the Python devices down. The core would wait for a hung one for ever."""
        self._abandoned = True
        for reference in weakref.getweakrefs(self):
            if isinstance(clean_up := reference.__callback__, weakref.finalize):
                clean_up.detach()

    def unloadAllDevices(self) -> None:
        if self._abandoned:
            CMMCore.unloadAllDevices(self)
        else:
            super().unloadAllDevices()


_quieten()
