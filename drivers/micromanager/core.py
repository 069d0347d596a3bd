"""pymmcore-plus, imported without its side effects on logging and signals."""

import logging
import os

# Qt signals would tie the core to the window's thread. With no log file named, the import
# opens one in the user's folder and lets it grow to 800 MB.
os.environ["PYMM_SIGNALS_BACKEND"] = "psygnal"
os.environ.setdefault("PYMM_LOG_FILE", os.devnull)
_root_level = logging.getLogger().level

from pymmcore import CMMCore  # noqa: E402
from pymmcore_plus import DeviceInitializationState, DeviceType, FocusDirection  # noqa: E402
from pymmcore_plus.experimental.unicore import UniMMCore  # noqa: E402
from pymmcore_plus.experimental.unicore.core._config import load_from_string  # noqa: E402

__all__ = ["Core", "DeviceInitializationState", "DeviceType", "FocusDirection"]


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
    """The core that loads C++ and Python devices alike."""

    def __init__(self) -> None:
        super().__init__()
        # The core's own thread delivers its events, and aborts the process if one reaches Python
        # during exit. Nothing here listens to them.
        CMMCore.registerCallback(self, None)

    def load_text(self, text: str, source: str) -> None:
        load_from_string(self, text, source)

    def start_error(self, label: str) -> str | None:
        """Why a device did not start. The core only logs this for a Python device."""
        state = self.getDeviceInitializationState(label)
        if state == DeviceInitializationState.InitializedSuccessfully:
            return None
        if state == DeviceInitializationState.Uninitialized:
            return "the line `Property,Core,Initialize,1` must follow the devices"
        return str(self._pydevices[label]._initialized_) if self.isPyDevice(label) else "it failed"

    def abandon(self) -> None:
        """Forget the Python devices. At exit the core would wait for a hung one for ever."""
        self._pydevices._devices.clear()


_quieten()
