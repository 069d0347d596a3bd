"""Wrong and right inputs for the blood protocol, and the check that each of them fails.

python -m benchmarks.wrong_inputs.blood [DATA]
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks.tables import print_table
from benchmarks.wrong_inputs import blood_scenes as scenes
from benchmarks.wrong_inputs.blood_scenes import Change, film, in_order, patient, recoloured, scaled
from smearscan.app.case.preconditions import without_moot
from smearscan.pipelines.field import Field
from smearscan.pipelines.protocol import Protocol
from smearscan.pipelines.registry import build_protocol, choose_recipe
from smearscan.pipelines.result import Check

SPECIMEN, SCALE, PLACE, PASSES = "blood_film", "red_cell_scale", "in_monolayer", "passes"
FOREIGN, MAGNIFICATION = "all_images_blood", "one_magnification"
BLOOD_SETS = {
    "Barcelona": ("cells-barcelona/images/*", 0.10, True),
    "Munich": ("cells-munich/images/*", 0.071, True),
    "Zheng": ("masks-zheng/images/*", 0.11, True),
    "BCISC": ("fields-bcisc/images/*", 0.068, False),
    "BCCD": ("fields-bccd/images/*", 0.078, False),
    "Chula": ("fields-chula/images/*", 0.18, False),
    "Lahore": ("fields-lahore/images/*", 0.10, False),
    "TXL's BCCD": ("fields-txl/images/bccd-*", 0.078, False),
    "TXL's Barcelona": ("fields-txl/images/barcelona-*", 0.10, False),
}
"""The files, their pixel size, and whether they are single cells."""
PAP_SETS = {
    "CRIC": ("nuclei-cric/images/*", 0.25, False),
    "oral": ("nuclei-oral/images/*", 0.25, False),
    "Herlev": ("nuclei-herlev/images/*", 0.201, True),
    "Cervix93, saved as RGB": ("nuclei-cervix93/images/*", 0.27, False),
    "ISBI, saved as RGB": ("nuclei-isbi/images/*", 0.35, False),
}
HARMLESS = {
    "as it is": lambda field: field,
    "yellow cast": scenes.cast(1.15, 1, 0.6),
    "blue cast": scenes.cast(0.65, 0.85, 1.15),
    "gamma 0.6": scenes.gamma(0.6),
    "gamma 1.8": scenes.gamma(1.8),
    "pixel size 20 % low": scaled(0.8),
    "pixel size 20 % high": scaled(1.2),
}
HARMFUL = {
    "red and blue swapped": (SPECIMEN, in_order(2, 1, 0)),
    "inverted": (SPECIMEN, recoloured(np.invert)),
    "pixel size ÷ 1.6": (SCALE, scaled(1 / 1.6)),
    "pixel size × 1.6": (SCALE, scaled(1.6)),
}
THIONIN = 1.1, 1.0, 0.25


@cache
def protocol() -> Protocol:
    return build_protocol(choose_recipe("blood"))


def tables(images: list[Field]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The fields and the objects of a case of these image files."""
    fields, objects = [], []
    for key, image in enumerate(images):
        analysis, (height, width) = protocol().analyse(image), image.pixels.shape[:2]
        size = {"pixel_um": image.pixel_um, "width_px": width, "height_px": height}
        fields.append({"image": f"{key}.png", "focus": "unknown", **size, **analysis.features})
        objects += [
            (key, each.label, each.accepted, each.features["cell_area_um2"])
            for each in analysis.findings
        ]
    columns = {"field": int, "label": str, "accepted": bool, "cell_area_um2": float}
    return pd.DataFrame(fields), pd.DataFrame(objects, columns=list(columns)).astype(columns)


@dataclass(frozen=True)
class Input:
    name: str
    expected: str
    images: Callable[[], list[Field]]
    change: Change = HARMLESS["as it is"]
    origin: str = "simulated"
    cause: str = ""
    """Words that the failed check has to say."""

    def checks(self) -> list[Check]:
        images = list(map(self.change, self.images()))
        return without_moot(protocol().check_preconditions(*tables(images)))

    def outcome(self) -> str:
        return ", ".join(check.key for check in self.checks() if check.fails) or PASSES


def single_cells(images: Callable[[], list[Field]], side_um: float) -> list[Field]:
    found = (protocol().analyse(field).findings for field in images())
    centres = [[(each.x_px, each.y_px) for each in cells if each.accepted] for cells in found]
    return scenes.crops(images(), centres, side_um)


def _film_with(other: Callable[[], list[Field]]) -> Callable[[], list[Field]]:
    return lambda: film() + other()[:1]


def _half_size() -> list[Field]:
    return [replace(each, pixel_um=scenes.PIXEL_UM) for each in film(pixel_um=2 * scenes.PIXEL_UM)]


def _wrong_specimens() -> Iterator[Input]:
    def picture(name: str, file: str, cause: str = "") -> Input:
        return Input(
            name, SPECIMEN, partial(scenes.sample_picture, file), origin="real", cause=cause
        )

    def drawn(name: str, images: Callable[[], list[Field]], cause: str = "") -> Input:
        return Input(name, SPECIMEN, images, cause=cause)

    yield drawn("Feulgen slide", scenes.feulgen, "Feulgen")
    yield drawn("crowded Feulgen slide", partial(scenes.feulgen, 30), "Feulgen")
    yield drawn("Feulgen slide in thionin", partial(scenes.feulgen, 6, THIONIN), "Feulgen")
    yield drawn("Feulgen nuclei as single cells", partial(single_cells, scenes.feulgen, 36))
    yield picture("astronaut", "astronaut.png", "not a blood film")
    yield picture("cat", "chelsea.png", "not a blood film")
    yield picture("cup of coffee", "coffee.png", "not a blood film")
    yield picture("retina", "retina.jpg")
    yield picture("immunostained tissue", "ihc.png", "another stain")
    yield picture("stars on a black sky", "hubble_deep_field.jpg", "ground is darker")
    yield picture("printed page", "page.png", "grey")
    yield picture("coins", "coins.png")
    yield drawn(
        "H&E section", partial(scenes.strewn, 60, (9, 6), (0.45, 0.55, 0.2), 0.25), "tissue"
    )
    yield drawn("Gram-stained rods", partial(scenes.strewn, 900, (4, 1), (0.5, 0.8, 0.25)))
    yield drawn("screenshot of text", scenes.screenshot)
    yield drawn("noise", scenes.noise)
    yield drawn("coloured clouds", partial(scenes.noise, 8))
    yield drawn("calibration target", partial(scenes.empty, "target"), "grey")
    yield drawn("bare glass", partial(scenes.empty, "blank"), "bare glass")
    yield drawn("camera that swaps red and blue", partial(film, swap_red_blue=True), "swapped")
    for name, change, cause in (
        ("red and green swapped", in_order(1, 0, 2), "wrong order"),
        ("green and blue swapped", in_order(0, 2, 1), "wrong order"),
        ("channels rotated", in_order(1, 2, 0), "wrong order"),
        ("grey film saved as RGB", in_order(1, 1, 1), "grey"),
        ("inverted film", recoloured(np.invert), "inverted"),
        ("film in one blue dye", scenes.in_one_dye(1.3, 0.7, 0.45), "another stain"),
        ("unstained film", scenes.in_one_dye(0.45, 0.5, 0.68), "unstained"),
        ("lamp off", scenes.cast(0, 0, 0), "dark"),
    ):
        yield Input(name, SPECIMEN, film, change, cause=cause)
    glowing = recoloured(
        lambda pixels: cv2.subtract(190, pixels[..., 1])[..., None] * np.uint8([0, 0, 1])
    )
    yield Input("fluorescent nuclei", SPECIMEN, scenes.feulgen, glowing, cause="fluorescence")


def _other_wrong_inputs() -> Iterator[Input]:
    for factor in (1.6, 2, 2.5, 4, 10):
        yield Input(f"pixel size ÷ {factor:g}", SCALE, film, scaled(1 / factor))
    for factor in (1.6, 2, 2.5, 4):
        fine = partial(film, pixel_um=0.075, width=1024, height=768)
        yield Input(f"pixel size × {factor:g}", SCALE, fine, scaled(factor))
    yield Input("10× objective taken for 50×", SCALE, partial(film, pixel_um=0.75), scaled(0.2))
    yield Input("single cells, pixel size ÷ 2", SCALE, partial(single_cells, film, 36), scaled(0.5))
    astronaut = partial(scenes.sample_picture, "astronaut.png")
    yield Input("an astronaut among a leukaemia's fields", FOREIGN, _film_with(astronaut))
    yield Input("a Feulgen field among a leukaemia's", FOREIGN, _film_with(scenes.feulgen))
    yield Input("one field at half the magnification", MAGNIFICATION, _film_with(_half_size))
    yield Input("the thick part", PLACE, partial(film, "healthy", x_um=7000), cause="thick")
    yield Input(
        "the tail", PLACE, partial(film, x_um=32_500, pixel_um=0.35, width=1024), cause="tail"
    )


def _right_inputs() -> Iterator[Input]:
    for name, change in HARMLESS.items():
        yield Input(f"leukaemic film, {name}", PASSES, film, change)
    for slide in ("healthy", "leukopenic", "mixed"):
        yield Input(f"{slide} film", PASSES, partial(film, slide))
    for name, camera in {
        "12 bits": {"bit_depth": 12},
        "0.35 µm pixels": {"pixel_um": 0.35},
        "noise, glare and vignetting": {"noise": 4, "glare": 0.15, "vignetting": 0.5},
        "a dim lamp": {"lamp": 0.3},
        "overexposure": {"lamp": 1.4},
        "2 µm of defocus": {"defocus_um": 2},
    }.items():
        yield Input(f"film with {name}", PASSES, partial(film, **camera))
    yield Input("film through an eyepiece", PASSES, film, recoloured(scenes.through_eyepiece))
    yield Input("single cells", PASSES, partial(single_cells, film, 36))
    yield Input("single cells cut too tight for red cells", PASSES, partial(single_cells, film, 15))
    composed = partial(Input, expected=PASSES, origin="composed")
    yield composed("packed leukaemia", images=scenes.packed_leukaemia)
    yield composed("severe anaemia", images=partial(patient, 6.5, 0.15, 0.5, 0.85))
    yield composed("spherocytosis", images=partial(patient, 6.2, 0.7, 1.3, 0))
    yield composed("microcytosis, 6 µm", images=partial(patient, 6))
    yield composed("macrocytosis, 9 µm", images=partial(patient, 9))
    yield composed("severe microcytosis, 5 µm", images=partial(patient, 5))
    yield composed(
        "macrocytosis, pixel size 20 % high", images=partial(patient, 9), change=scaled(1.2)
    )


INPUTS = (*_wrong_specimens(), *_other_wrong_inputs(), *_right_inputs())
"""Those that need no public data."""


def read_set(data: Path, name: str, most: int) -> list[Field]:
    """Images spread evenly over a public set."""
    pattern, pixel_um, single_cell = (BLOOD_SETS | PAP_SETS)[name]
    paths = sorted(data.glob(pattern))
    images = (cv2.imread(str(path)) for path in paths[:: -(-len(paths) // most)])
    return [
        Field(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), pixel_um, single_cell=single_cell)
        for image in images
    ]


def real_inputs(data: Path, most: int) -> Iterator[Input]:
    for name in BLOOD_SETS:
        images = cache(partial(read_set, data, name, most))
        for how, change in HARMLESS.items():
            yield Input(f"{name}, {how}", PASSES, images, change, "real")
        for how, (expected, change) in HARMFUL.items():
            yield Input(f"{name}, {how}", expected, images, change, "real")
    for name in PAP_SETS:
        yield Input(
            f"Pap stain: {name}", SPECIMEN, partial(read_set, data, name, most), origin="real"
        )


def rows(data: Path | None) -> Iterator[tuple[str, str, str, str]]:
    """The input, where it is from, and the check that should fail and that does, or "passes"."""
    for each in (*INPUTS, *(real_inputs(data, 30) if data else ())):
        yield each.name, each.origin, each.expected, each.outcome()


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else None
    print_table(("input", "images", "expected", "failed check"), rows(folder))
