"""Which wrong inputs the checks catch, and which right ones they pass."""

import argparse
from pathlib import Path

from benchmarks.tables import print_table
from benchmarks.wrong_inputs import blood, dna, files

PARTS = {"blood": blood, "dna": dna, "files": files}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.wrong_inputs", description=__doc__)
    parser.add_argument("--data", type=Path, help="the public data, for the rows on real images")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    given = parser.parse_args()
    for name in given.only:
        print(f"\n## {name}")
        print_table(("input", "images", "expected", "outcome"), PARTS[name].rows(given.data))


if __name__ == "__main__":
    main()
