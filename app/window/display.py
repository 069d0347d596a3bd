"""Whether a window can open here. Qt aborts the process when it cannot, so a child tries first."""

import os
import subprocess
import sys

DEBIAN_PACKAGES = (
    *("libgl1", "libegl1", "libgl1-mesa-dri", "libxkbcommon-x11-0", "libdbus-1-3"),
    *("libfontconfig1", "libglib2.0-0", "libxcb-icccm4", "libxcb-keysyms1", "libxcb-cursor0"),
    *("libxcb-image0", "libxcb-randr0", "libxcb-render-util0", "libxcb-shape0", "libxcb-xfixes0"),
)
_TRIAL = "from PyQt6.QtGui import *; app = QGuiApplication([]); assert QOpenGLContext().create()"


def why_no_window() -> str | None:
    if sys.platform != "linux":
        return None
    displayed = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if not displayed or os.environ.get("QT_QPA_PLATFORM") == "offscreen":
        return "There is no display."
    if subprocess.run([sys.executable, "-c", _TRIAL], capture_output=True).returncode:
        return (
            "Qt cannot open the display. On Debian or Ubuntu, run "
            f"`sudo apt install {' '.join(DEBIAN_PACKAGES)}`."
        )
    return None
