"""Run the tests on any machine with Python 3.11 or later: `python tests/run.py [PYTEST OPTIONS]`.

It installs the Python packages into `.venv`, which it makes anew if it is half-made, was moved, or
belongs to another version of Python. On Linux the tests run on virtual displays.

On Debian and Ubuntu it also installs what is missing of `python3-venv`, Qt's system libraries
(`DEBIAN_PACKAGES` in app/window/display.py) and `TEST_PACKAGES` below. That needs root or sudo.

With `--lint`, the `LINTERS` run beside the tests. Their output follows that of the tests.
"""

import importlib.util
import os
import re
import runpy
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
CONSTRAINTS = ".ci/constraints.txt"
UNFINISHED = "unfinished"
"""A file that lies in the environment while packages are being installed."""
TEST_PACKAGES = ("xvfb", "xauth", "fonts-dejavu-core", "fonts-noto-core", "fonts-wqy-microhei")
LINTERS = ("mypy",), ("ruff", "check", "."), ("ruff", "format", "--check", "."), ("lint-imports",)
VIRTUAL_DISPLAY = "xvfb-run", "--auto-servernum", "--server-args=-screen 0 1920x1080x24 -noreset"
MEMORY_DISK, NEEDED_BYTES = Path("/dev/shm"), 6 << 30
VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


def succeeds(*command):
    return subprocess.run(command, cwd=ROOT).returncode == 0


def program(environment, name):
    return environment / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")


def is_usable(environment):
    """Pip's launcher starts the Python that it was made for, and says where that one lives."""
    try:
        answer = subprocess.run(
            [program(environment, "pip"), "--version"],
            capture_output=True,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            encoding="utf-8",
            errors="replace",
        )
    except OSError:
        return False
    found = re.search(r" from (.+) \(python (.+)\)", answer.stdout)
    return (
        found is not None
        and Path(found[1]).resolve().is_relative_to(environment.resolve())
        and found[2] == VERSION
        and program(environment, "python").exists()
        and not (environment / UNFINISHED).exists()
    )


def make_environment(environment):
    print(f"Making a new {environment}.", flush=True)
    try:
        if environment.is_symlink() or environment.is_file():
            environment.unlink()
        venv.create(environment, clear=True, symlinks=os.name != "nt", with_pip=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"{environment} could not be made: {error}\nDeactivate it, close the programs that use "
            "it, and check that this Python has the modules venv and ensurepip."
        )


def install_python_packages(environment):
    if not is_usable(environment):
        make_environment(environment)
    python = program(environment, "python")
    pip = python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"
    uv = python, "-m", "uv", "pip", "install", "--quiet", "--python", python
    ours = "--constraints", CONSTRAINTS, "--editable", ".[test,cluster]"
    (environment / UNFINISHED).touch()
    if not (succeeds(*pip, "uv") and succeeds(*uv, *ours)):
        sys.exit("The Python packages could not be installed. The cause is above.")
    (environment / UNFINISHED).unlink()


def debian_packages():
    qt_needs = runpy.run_path(str(ROOT / "app/window/display.py"))["DEBIAN_PACKAGES"]
    # Debian leaves ensurepip out of its own Python.
    venv_needs = [] if importlib.util.find_spec("ensurepip") else [f"python{VERSION}-venv"]
    return [*venv_needs, *qt_needs, *TEST_PACKAGES]


def are_installed(packages):
    trial = ["apt-get", "install", "--simulate", "--no-upgrade", *packages]
    found = subprocess.run(trial, capture_output=True, text=True)
    return found.returncode == 0 and "\nInst " not in found.stdout


def install_debian_packages(is_root):
    packages = debian_packages()
    if are_installed(packages):
        return
    advice = f"As root, run `apt-get install {' '.join(packages)}`, then run the tests again."
    if not is_root and not shutil.which("sudo"):
        sys.exit(f"System packages are missing, and installing them needs root or sudo. {advice}")
    apt = [*([] if is_root else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    install = "install", "-qqy", "--no-install-recommends"
    if not (succeeds(*apt, "update", "-qq") and succeeds(*apt, *install, *packages)):
        sys.exit(f"System packages are missing, and could not be installed. {advice}")


def install(environment):
    """The system's packages and Python's come side by side, unless `venv` is one of the former."""
    with ThreadPoolExecutor(2 if importlib.util.find_spec("ensurepip") else 1) as pool:
        steps = []
        if sys.platform == "linux" and shutil.which("apt-get"):
            steps.append(pool.submit(install_debian_packages, is_root=os.geteuid() == 0))
        steps.append(pool.submit(install_python_packages, environment))
    for step in steps:
        step.result()


def run_quietly(command):
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, cwd=ROOT, text=True, errors="replace", **output)


def run_beside(tests, linters):
    """The status of the tests, or else 1 if a linter fails."""
    with ThreadPoolExecutor(1) as pool:
        linted = pool.map(run_quietly, linters)
        if linters:  # They use the other core. In a fresh clone each worker would compile it all.
            run_quietly([*tests, "--collect-only"])
        status = subprocess.run(tests, cwd=ROOT).returncode
        for done in linted:
            name = " ".join([Path(done.args[0]).name, *done.args[1:]])
            print(f"\n{name}: {'FAILED' if done.returncode else 'passed'}\n{done.stdout}", end="")
            status = status or int(done.returncode != 0)
    return status


@contextmanager
def virtual_display():
    """The environment variables that lead to a new display, which ends with this process."""
    names = "DISPLAY", "XAUTHORITY"
    command = *VIRTUAL_DISPLAY, "sh", "-c", f"printenv {' '.join(names)}; cat"
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        if not all(values := [os.fsdecode(shell.stdout.readline().strip()) for _ in names]):
            sys.exit("Xvfb did not start. The cause is above.")
        yield dict(zip(names, map(os.path.normpath, values), strict=True))


def has_memory_disk():
    """Containers often have a small one, from which no program may be started."""
    return (
        sys.platform == "linux"
        and os.access(MEMORY_DISK, os.W_OK)
        and shutil.disk_usage(MEMORY_DISK).free > NEEDED_BYTES
        and not os.statvfs(MEMORY_DISK).f_flag & os.ST_NOEXEC
    )


def workers_with(variables):
    """Xdist's options for as many workers as there are sets of environment variables."""
    settings = ("".join(f"//env:{name}={each[name]}" for name in each) for each in variables)
    # tests/conftest.py puts the files in order.
    return [
        *(f"--tx=popen{each}" for each in settings),
        "--dist=loadfile",
        "--no-loadscope-reorder",
    ]


def main():
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"The tests need Python 3.11 or later, and this is Python {VERSION}.")
    install(environment := ROOT / ".venv")
    if sys.platform == "linux":
        if not shutil.which(VIRTUAL_DISPLAY[0]):
            sys.exit("The window tests need xvfb-run. Install your system's Xvfb package.")
        os.environ["QT_QPA_PLATFORM"] = "xcb"
    # The tests run side by side, so each keeps to one thread.
    for library in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ[library] = "1"
    # Otherwise glibc gives each freed image back to the system, and faults its pages in again.
    os.environ |= {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(1 << 28)}
    # Many tests start a process, and each would compile pandas and napari anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    options = [word for word in sys.argv[1:] if word != "--lint"]
    linters = [(program(environment, name), *words) for name, *words in LINTERS]
    with ExitStack() as stack:
        if has_memory_disk():  # A case is synced at every step, which a disk takes long over.
            folder = stack.enter_context(TemporaryDirectory(dir=MEMORY_DISK))
            options.insert(0, f"--basetemp={folder}")
        # One more than the cores, since many tests wait for a simulated device or a window.
        workers = [{}] * min((os.cpu_count() or 1) + 1, 4)
        if sys.platform == "linux":
            # On one display, the workers would share the keyboard, the pointer and the clipboard.
            workers = [stack.enter_context(virtual_display()) for _ in workers]
            os.environ |= workers[0]
        pytest = [program(environment, "python"), "-m", "pytest", *workers_with(workers), *options]
        sys.exit(run_beside(pytest, linters if "--lint" in sys.argv else []))


if __name__ == "__main__":
    main()
