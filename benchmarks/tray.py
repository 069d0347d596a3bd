"""Twenty slides through a four-slot holder, two of them bad, and one kill on the way.

The cameras and the regions are small and the clock is virtual, so the time is that of the simulated
devices alone: it holds no analysis, and no time for a person to change the slides.
"""

import multiprocessing
import os
import time
from collections import Counter
from dataclasses import dataclass
from multiprocessing.connection import Connection
from tempfile import TemporaryDirectory

from benchmarks.tables import print_table
from benchmarks.tray_bench import NAME, place_order, shows, write_instrument
from smearscan.app.case.files import INDEX
from smearscan.app.case.reader import Case
from smearscan.app.engine.events import Event, FieldStored, Listener, Notice, Started
from smearscan.app.laboratory.tray.tray import Tray
from smearscan.configs.instrument import load_instrument
from smearscan.configs.settings import cases_folder
from smearscan.drivers.microscope import Microscope, open_microscope
from smearscan.simulators import truth


@dataclass(frozen=True)
class Load:
    protocol: str
    slides: str
    urgent_slot: int
    shift_um: tuple[float, float] = (0, 0)
    killed: bool = False


LOADS = (
    Load("dna", "diploid:1 aneuploid:2 blank:3 tumour:4", 4),
    # The second slide was never taken out, and the holder sits a little differently.
    Load("dna", "aneuploid:5 aneuploid:2 diploid:7 diploid:8", 3, (300, -200)),
    Load("blood", "leukaemic:9 mixed:10 leukaemic:11 mixed:12", 2),
    Load("blood", "mixed:13 leukaemic:14 mixed:15 leukaemic:16", 1, killed=True),
    Load("dna", "tumour:17 diploid:18 aneuploid:19 diploid:20", 2),
)
BAD = {"S03", "S06"}
KILLED_AT_FIELD = 25


def opened(load: Load) -> Microscope:
    x_um, y_um = map(str, load.shift_um)
    chosen = {"Holder": load.slides, "SlideShiftXUm": x_um, "SlideShiftYUm": y_um}
    properties = {f"Simulator.{name}": value for name, value in chosen.items()}
    return open_microscope(load_instrument(NAME, load.protocol), properties=properties)


def timing(microscope: Microscope, spent_s: Counter[str]) -> Listener:
    """Adds the devices' time to the step that a notice or a scan's start last announced."""
    known, step, since_s = truth.of(microscope.core), "changing slots", 0.0
    steps = {
        "Looking at": "the first look at each slide",
        "Scanning": "changing slots",
        "Checking that the last": "looking for the last slide's fields",
        "Looking for the specimen": "searching the blank slide",
        "Slot": "changing slots",
    }

    def listen(event: Event) -> None:
        nonlocal step, since_s
        spent_s[step] += known.time_s - since_s
        since_s = known.time_s
        if isinstance(event, Notice):
            step = next((steps[key] for key in steps if event.text.startswith(key)), step)
        elif isinstance(event, Started):
            step = "scanning"

    return listen


def until_killed(load: Load, parent: Connection) -> None:
    with opened(load) as microscope:
        spent_s, fields = Counter[str](), 0
        timed = timing(microscope, spent_s)

        def listen(event: Event) -> None:
            nonlocal fields
            timed(event)
            fields += isinstance(event, FieldStored)
            if fields == KILLED_AT_FIELD:
                parent.send((spent_s, len(truth.of(microscope.core).collisions)))
                time.sleep(60)

        Tray(NAME).scan(microscope=microscope, listener=listen)


def kill_during(load: Load) -> tuple[Counter[str], int]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    (child := context.Process(target=until_killed, args=(load, theirs))).start()
    theirs.close()
    outcome: tuple[Counter[str], int] = ours.recv()
    child.kill()
    child.join()
    return outcome


def run() -> None:
    write_instrument()
    tray, spent_s, actions, collisions, late = Tray(NAME), Counter[str](), 0, 0, 0
    meant, aside = {}, set()
    for load in LOADS:
        for slot, slide in enumerate(load.slides.split(), 1):
            meant[barcode := f"S{len(meant) + 1:02d}"] = slide, load.shift_um
            place_order(barcode, load.protocol, urgent=slot == load.urgent_slot)
            tray.add(barcode)
        actions += len(tray.waiting()) + 1 + load.killed
        if load.killed:
            before_s, collided = kill_during(load)
            spent_s, collisions = spent_s + before_s, collisions + collided
        with opened(load) as microscope:
            slides = tray.scan(
                microscope=microscope, listener=(timed := timing(microscope, spent_s))
            )
            timed(Notice(""))
            collisions += len(truth.of(microscope.core).collisions)
        first = min(
            (each for each in slides if each.case), key=lambda at: Case.open(at.case).created
        )
        late += not first.urgent
        aside |= {each.slide_id for each in slides if each.state != "done"}
        print(*(each.text for each in slides), sep="\n", flush=True)
    cases = [Case.open(path.parent) for path in cases_folder().glob(f"*/{INDEX}")]
    counts = Counter(case.info.identifiers.slide_id for case in cases if case.finished)
    wrong = sum(
        ids.patient_id != f"P-{ids.slide_id}" or not shows(case.path, *meant[ids.slide_id])
        for case in cases
        if (ids := case.info.identifiers) and not case.objects().empty
    )
    rows = {
        "slides": len(meant),
        "set aside": f"{len(aside)}, of them good: {len(aside - BAD)}",
        "cases lost": len(meant.keys() - BAD - counts.keys()),
        "cases doubled or unfinished": len(cases) - len(counts),
        "cases under the wrong patient": wrong,
        "loads whose urgent slide was not first": late,
        "collisions": collisions,
        "barcodes and clicks a slide": f"{actions / len(meant):.2f}",
        "fields a case": f"{sum(len(case.fields()) for case in cases) / len(cases):.0f}",
        "slides an hour, by the devices' time": f"{3600 * len(meant) / spent_s.total():.0f}",
        **{f"seconds in all, {step}": f"{seconds:.0f}" for step, seconds in spent_s.items()},
    }
    print_table(["figure", "simulated"], rows.items())


def main() -> None:
    with TemporaryDirectory() as home:
        os.environ["SMEARSCAN_HOME"] = home
        os.environ.pop("SMEARSCAN_CASES", None)
        run()


if __name__ == "__main__":
    main()
