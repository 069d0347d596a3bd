"""Whether the simulator draws a frame within the frame time, and in bounded memory."""

import argparse
import time

import numpy as np

from benchmarks.memory import PeakMemory
from benchmarks.tables import print_table
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.microscope import open_microscope
from smearscan.simulators import truth
from smearscan.simulators.settings import START_UM

RUNS = (("dna", "aneuploid"), ("blood", "healthy"), ("blood", "leukaemic"))
ROW = 20


def _row(protocol: str, slide: str, fields: int) -> list[object]:
    """Each frame is of a new field, reached by the stage, on the real clock."""
    instrument, seconds, peaks = load_instrument("demo", protocol), [], []
    with open_microscope(instrument, 1, {"Simulator.Slide": slide}) as microscope:
        core, known = microscope.core, truth.of(microscope.core)
        for part in np.split(np.arange(fields), [fields // 10]):
            with PeakMemory() as memory:
                for index in part.tolist():
                    row, column = divmod(index, ROW)
                    column = ROW - 1 - column if row % 2 else column
                    x_um, y_um = np.multiply((column, row), microscope.field_um) + START_UM
                    microscope.move_to(x_um, y_um, known.focus_um(x_um, y_um))
                    begun = time.perf_counter()
                    core.snapImage()
                    seconds.append(time.perf_counter() - begun)
            peaks.append(f"{memory.megabytes:.0f} MB")
    ratios = np.array(seconds[1:]) * known.rig.mechanics.frame_rate
    return [slide, *(f"{ratio:.2f}" for ratio in np.quantile(ratios, (0.5, 0.95))), *peaks]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fields", type=int, default=150)
    fields = parser.parse_args(argv).fields
    header = (
        *("slide", "snap ÷ frame time, median", "95th percentile"),
        *(f"peak memory, {fields // 10} fields", f"{fields} fields"),
    )
    print_table(header, (_row(*run, fields) for run in RUNS))


if __name__ == "__main__":
    main()
