import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

SETTINGS = Path(__file__).parents[1] / "pyproject.toml"
MODULE = """
import contextlib, pathlib, subprocess, sys, threading, time
import psutil, pytest
from PyQt6.QtCore import QCoreApplication, QTimer

child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(200)"])
family = [psutil.Process(), *psutil.Process().children(recursive=True)]
pathlib.Path("pids").write_text(" ".join(str(each.pid) for each in family))

def stuck():
    {stuck}

@pytest.fixture
def resource():
    {setup}
    yield
    {teardown}

@pytest.mark.timeout(2)
def test_it(resource):
    {test}
"""
USUAL = {"stuck": "time.sleep(200)", "setup": "", "teardown": "", "test": "stuck()"}
SWALLOWING = "for _ in range(200):\n        with contextlib.suppress(BaseException): time.sleep(1)"
QT_LOOP = "app = QCoreApplication([]); QTimer.singleShot(200_000, app.quit); app.exec()"
WAYS = {
    "a loop that swallows exceptions": {"stuck": SWALLOWING},
    "Qt's event loop": {"stuck": QT_LOOP},
    "a C call that holds the interpreter": {"stuck": "sum(range(10**10))"},
    "a child process": {"stuck": "child.wait()"},
    "a fixture": {"setup": "stuck()"},
    "the teardown after a failure": {"test": "assert False", "teardown": "stuck()"},
    "a thread at the exit": {"test": "threading.Thread(target=stuck).start()"},
    "Qt's event loop, under xdist": {"stuck": QT_LOOP},
}


def run_stuck(way, folder):
    (folder / "test_stuck.py").write_text(MODULE.format(**USUAL | WAYS[way]))
    command = [sys.executable, "-m", "pytest", "-c", SETTINGS, "--rootdir", folder, folder]
    command += ["--confcutdir", folder]  # Else it would look at every other test's folder.
    command += ["-p", "timeout", "-p", "xdist", "-n", "1" if "xdist" in way else "0"]
    lean = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        command, cwd=folder, env=lean, capture_output=True, text=True, timeout=150
    )
    return done, [int(pid) for pid in (folder / "pids").read_text().split()]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folders = [tmp_path_factory.mktemp("stuck") for _ in WAYS]
    with ThreadPoolExecutor(4) as pool:
        return dict(zip(WAYS, pool.map(run_stuck, WAYS, folders), strict=True))


def has_ended(pid):
    try:
        process = psutil.Process(pid)
        return process.status() == psutil.STATUS_ZOMBIE or not psutil.wait_procs([process], 10)[1]
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("way", WAYS)
def test_a_stuck_run_fails_with_its_stack_and_leaves_no_process(runs, way):
    done, pids = runs[way]
    assert done.returncode != 0
    assert "in stuck\n" in done.stderr
    assert done.stderr.count("The test run is stuck") == 1
    assert all(map(has_ended, pids))
