"""Every benchmark of speed and memory, each in a process of its own. It takes about an hour.

Run nothing else meanwhile. The window's needs a display.
"""

import argparse
import os
import platform
import subprocess
import sys
from pathlib import Path

NEEDS = {
    "focus": ("data",),
    "readout": (),
    "analysis": ("data", "baseline"),
    "whole_case": ("baseline",),
    "waiting": ("data",),
    "scaling": (),
    "store": (),
    "tray": (),
    "window": (),
    "simulator": (),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--baseline", type=Path, required=True, help="the rival script")
    parser.add_argument("--only", nargs="+", choices=NEEDS, default=list(NEEDS))
    given = parser.parse_args()
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    failed = []
    for name in given.only:
        print(f"\n## {name}", flush=True)
        options = [f"--{option}={getattr(given, option)}" for option in NEEDS[name]]
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options]).returncode:
            failed.append(name)
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
