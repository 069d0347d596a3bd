"""How soon a scan of the wrong slide, or of a blank one, stops: the demo stand in real time."""

import tempfile
import time
from collections.abc import Iterator

from benchmarks.tables import print_table
from smearscan.app import api

SCANS = {
    "a Feulgen slide under `blood`": ("blood", {"Slide": "aneuploid"}),
    "a blood film under `dna`": ("dna", {"Slide": "healthy"}),
    "a blank slide under `blood`": ("blood", {"Slide": "blank"}),
    "a blank slide under `dna`": ("dna", {"Slide": "blank"}),
}


def rows() -> Iterator[tuple[object, ...]]:
    for name, (protocol, settings) in SCANS.items():
        properties = {f"Simulator.{key}": value for key, value in settings.items()}
        with tempfile.TemporaryDirectory() as folder:
            begun = time.monotonic()
            case = api.scan("demo", protocol, folder, seed=1, properties=properties)
            seconds, found = time.monotonic() - begun, api.read_summary(case)
        failed = [check["key"] for check in found["details"]["checks"] if not check["passed"]]
        yield name, found["fields"], f"{seconds:.0f}", found["result"], ", ".join(failed)


if __name__ == "__main__":
    print_table(("slide", "fields", "seconds", "result", "failed check"), rows())
