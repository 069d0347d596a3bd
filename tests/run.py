"""Run the tests on any machine that has Python: `python tests/run.py [PYTEST OPTIONS]`.

It makes `.venv`, and on Linux installs Qt's system libraries and starts a virtual display.
"""

import os
import runpy
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = ".ci/constraints.txt"
VIRTUAL_DISPLAY = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1920x1080x24"]


def call(*command):
    if status := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(status)


def install_python_packages():
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    call(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
    call(
        *(PYTHON, "-m", "uv", "pip", "install", "--quiet", "--python", PYTHON),
        *("--constraints", CONSTRAINTS, "--editable", ".[test,cluster]"),
    )


def install_debian_packages():
    qt_needs = runpy.run_path(ROOT / "app/window/display.py")["DEBIAN_PACKAGES"]
    wanted = [*qt_needs, "xvfb", "xauth", "fonts-dejavu-core"]
    trial = ["apt-get", "install", "--simulate", "--no-upgrade", *wanted]
    found = subprocess.run(trial, capture_output=True, text=True)
    if found.returncode or "\nInst " in found.stdout:
        apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive"]
        call(*apt, "apt-get", "update", "-qq")
        call(*apt, "apt-get", "install", "-qqy", "--no-install-recommends", *wanted)


def main():
    install_python_packages()
    display = []
    if sys.platform == "linux":
        if shutil.which("apt-get"):
            install_debian_packages()
        if not shutil.which(VIRTUAL_DISPLAY[0]):
            sys.exit("The window tests need xvfb-run. Install your system's Xvfb package.")
        display = VIRTUAL_DISPLAY
        os.environ["QT_QPA_PLATFORM"] = "xcb"
    # The tests run side by side, so each keeps to one thread.
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    # Many tests start a process, and each would compile pandas and napari anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    side_by_side = ["-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
    call(*display, PYTHON, "-m", "pytest", *side_by_side, *sys.argv[1:])


if __name__ == "__main__":
    main()
