"""Timing `smearscan` as a user runs it: in a process of its own."""

import subprocess
import sys
import time


def smearscan(*words: object) -> list[str]:
    return [sys.executable, "-m", "smearscan.app", *map(str, words)]


def seconds_of(command: list[str]) -> float:
    begun = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - begun
