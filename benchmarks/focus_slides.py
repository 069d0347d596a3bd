"""The share of sharp fields on hard slides and other optics, and the cost of a second image.

Virtual clock, bare `.cfg`, no calibration. Cameras are binned to save time: the field, and the
scale at which focus is measured, stay the same.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.focus_runs import SHARP_UM, square
from benchmarks.second_stand import Stand
from benchmarks.tables import print_table
from benchmarks.watching import place_of, simulated, watch
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.microscope import open_microscope
from smearscan.simulators import truth
from smearscan.simulators.objects import SlideObject
from training.datasets.images import PIXEL_UM

Settings = Mapping[str, object]
BINNED: dict[str, Settings] = {
    "dna": {"Clock": "virtual", "Width": 680, "Height": 512, "PixelUm": 0.36, "Noise": 0.5},
    "blood": {"Clock": "virtual", "Width": 1020, "Height": 768, "PixelUm": 0.3, "Noise": 0.25},
}
NO_COLOUR_SHIFT = {"RedFocusUm": 0, "BlueFocusUm": 0}
HARD: dict[str, Settings] = {
    "reference": {},
    "rough": {"Surface": "rough"},
    "step": {"Surface": "step"},
    "bubble": {"Surface": "bubble"},
    "sparse": {"Density": 0.15},
    "no colour shift": NO_COLOUR_SHIFT,
    "rough, grey camera": {"Surface": "rough", "Colour": 0},
    "dust on the coverslip": {"CoverDust": 60},
}
REAL = {
    "nuclei-isbi": "cusp",
    "nuclei-cervix93": "wave",
    "nuclei-oral": "deep",
    "fields-bccd": "wave",
}
"""Each set of real images, with the optics that the second simulator shows it through."""
NOT_CELLS = ("debris", "dust", "deposit", "platelet")
FocusCounts = tuple[int, int, int, int, int]
"""Fields, frames, sharp fields, fields with cells on the surface, and the sharp ones of those."""


def first_simulator(
    settings: Settings, seed: int, side: int = 15, protocol: str = "dna"
) -> FocusCounts:
    with simulated(seed, {**BINNED[protocol], **settings}, protocol) as microscope:
        known, tracker = truth.of(microscope.core), FocusTracker(microscope)
        truths, half_um = (
            watch(microscope, lambda: known.frames[-1]),
            np.array(microscope.field_um) / 2,
        )
        sharp, occupied = [], []
        for place in square(microscope, side)[1]:
            frame = truths[place_of(tracker.capture(*place))]
            field = Region.between(*place - half_um, *place + half_um)
            sharp.append(_is_sharp(known, frame.z_um, field))
            cells = _cells(known, field)
            occupied.append(protocol == "blood" or any(not cell.lift_um for cell in cells))
        both = np.logical_and(sharp, occupied)
        return len(sharp), microscope.frames, sum(sharp), sum(occupied), int(both.sum())


def _is_sharp(known: truth.Truth, z_um: float, field: Region) -> bool:
    """At the field's centre. A field across a step has two surfaces, and either counts."""
    height_um = known.slide.surface.height_um
    heights_um = [centre_um := height_um(*field.centre_um)]
    if known.slide.specimen.surface == "step":
        corners = product((field.x0_um, field.x1_um), (field.y0_um, field.y1_um))
        heights_um += [z for corner in corners if abs((z := height_um(*corner)) - centre_um) > 2]
    return any(abs(z_um - surface_um) <= SHARP_UM for surface_um in heights_um)


def _cells(known: truth.Truth, region: Region) -> list[SlideObject]:
    return [item for item in known.objects(region) if item.label not in NOT_CELLS]


def second_simulator(settings: Settings, seed: int, side: int = 15) -> FocusCounts:
    stand = Stand(seed=seed, **settings)  # type: ignore[arg-type]
    with (
        tempfile.TemporaryDirectory() as folder,
        open_microscope(load_instrument(str(stand.write_cfg(Path(folder))))) as microscope,
    ):
        tracker, places = FocusTracker(microscope), square(microscope, side)[1]
        defocus_um = watch(microscope, lambda: stand.defocus_um[-1])
        kept_um = [defocus_um[place_of(tracker.capture(*place))] for place in places]
        sharp = sum(abs(each_um) <= SHARP_UM for each_um in kept_um)
        return len(places), microscope.frames, sharp, len(places), sharp


def retakes(
    protocol: str, seed: int, side: int = 7, most: int = 60
) -> list[tuple[bool, int, float]]:
    """For each cell off the surface: whether its second image is sharp, its frames and seconds.

    A nucleus comes with its distance from focus, 30 % out and with no sign. A leukocyte has none.
    """
    settings = {**BINNED[protocol], "OffSurface": 0.15}
    with simulated(seed, settings, protocol) as microscope:
        known, tracker = truth.of(microscope.core), FocusTracker(microscope)
        region, places = square(microscope, side)
        for place in places:
            tracker.capture(*place)
        truths, rng = watch(microscope, lambda: known.frames[-1]), np.random.default_rng(seed)
        results = []
        for cell in [cell for cell in _cells(known, region) if cell.lift_um][:most]:
            frames, began_s = microscope.frames, known.time_s
            seemed_um = abs(cell.lift_um) * rng.lognormal(0, 0.3) if protocol == "dna" else None
            x_um, y_um = rng.normal((cell.x_um, cell.y_um), 0.7)
            frame = tracker.refocus(x_um, y_um, cell.diameter_um / 2, seemed_um)
            sharp = abs(truths[place_of(frame)].z_um - known.slide.focus_um(cell)) <= SHARP_UM
            results.append((sharp, microscope.frames - frames, known.time_s - began_s))
        return results


def real_slide(data: Path, name: str) -> Settings:
    """The second simulator's settings for one of the `REAL` sets."""
    images = data / name / "images"
    return {"pictures": images, "picture_pixel_um": PIXEL_UM[name], "optics": REAL[name]}


def _slides(data: Path | None) -> Iterator[tuple[str, Callable[[int], FocusCounts]]]:
    for name, settings in HARD.items():
        yield name, partial(first_simulator, settings)
    yield "blood smear", partial(first_simulator, {}, protocol="blood")
    for name, optics in REAL.items() if data else ():
        yield f"`{name}`, {optics} optics", partial(second_simulator, real_slide(data, name))


def _slide_row(name: str, tallies: list[FocusCounts]) -> list[object]:
    fields, frames, sharp, occupied, both = np.sum(tallies, axis=0)
    worst = min(tally[4] / tally[3] for tally in tallies)
    shares = f"{both / occupied:.1%} of {occupied}", f"{worst:.1%}", f"{sharp / fields:.1%}"
    return [name, f"{frames / fields:.2f}", *shares]


def _retake_row(protocol: str, seeds: list[int]) -> list[object]:
    sharp, frames, seconds = np.array([one for seed in seeds for one in retakes(protocol, seed)]).T
    shown = f"{sharp.sum():.0f} of {len(sharp)}", f"{frames.mean():.1f}", f"{seconds.mean():.2f}"
    return [f"`{protocol}`", *shown]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="adds real images under a second simulator")
    parser.add_argument("--seeds", type=int, nargs="+", default=[3001, 3002, 3003])
    options = parser.parse_args(argv)
    print_table(
        ("slide", "frames a field", "sharp, fields with cells", "worst slide", "sharp, all fields"),
        (_slide_row(name, list(map(run, options.seeds))) for name, run in _slides(options.data)),
    )
    print_table(
        ("second images", "sharp", "frames each", "seconds each"),
        (_retake_row(protocol, options.seeds) for protocol in BINNED),
    )


if __name__ == "__main__":
    main()
