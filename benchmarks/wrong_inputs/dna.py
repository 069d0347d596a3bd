"""Wrong and right inputs for the dna protocol, and the check that each of them fails.

python -m benchmarks.wrong_inputs.dna [DATA]
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tables import print_table
from benchmarks.wrong_inputs import dna_scenes as scenes
from benchmarks.wrong_inputs.dna_scenes import changed, grey, restained, scaled, sheets, simulated
from smearscan.app.case.preconditions import without_moot
from smearscan.pipelines.field import Field
from smearscan.pipelines.protocol import Protocol
from smearscan.pipelines.registry import build_protocol, choose_recipe
from smearscan.pipelines.result import Check

SPECIMEN, SCALE, PASSES = "feulgen_slide", "nuclear_scale", "passes"
FOREIGN, MAGNIFICATION = "all_images_feulgen", "one_magnification"
BLOOD_SETS = {
    **dict.fromkeys(("cells-barcelona", "cells-munich", "masks-zheng"), 12),
    **{"fields-bccd": 8, "fields-bcisc": 4, "fields-chula": 5, "fields-lahore": 5, "fields-txl": 8},
}
PAP_SETS = {"nuclei-cric": 5, "nuclei-cervix93": 6, "nuclei-isbi": 4, "nuclei-oral": 1}
"""How many images of each are taken."""
HERLEV_CLASSES = (
    *("normal_superficiel", "normal_intermediate", "normal_columnar", "light_dysplastic"),
    *("moderate_dysplastic", "severe_dysplastic", "carcinoma_in_situ"),
)
PICTURES = (
    *("astronaut", "coffee", "rocket", "camera", "retina", "brick", "gravel", "page", "text"),
    *("immunohistochemistry", "hubble_deep_field", "cell", "checkerboard"),
)


@dataclass(frozen=True)
class Kind:
    name: str
    origin: str
    expected: str
    fields: Callable[[], Sequence[Field]]


@cache
def protocol() -> Protocol:
    return build_protocol(choose_recipe("dna"))


def tables(fields: Sequence[Field]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The fields and the objects, as far as `check_preconditions` reads them."""
    analyses = [protocol().analyse(field) for field in fields]
    rows = [
        {"image": f"{n}.png", "pixel_um": field.pixel_um, "focus": "unknown"} | analysis.features
        for n, (field, analysis) in enumerate(zip(fields, analyses, strict=True))
    ]
    objects = [(n, f.reject_reason) for n, each in enumerate(analyses) for f in each.findings]
    return pd.DataFrame(rows), pd.DataFrame(objects, columns=["field", "reject_reason"])


def checks(fields: Sequence[Field]) -> list[Check]:
    return without_moot(protocol().check_preconditions(*tables(fields)))


def outcome(found: Sequence[Check]) -> str:
    return next((check.key for check in found if check.fails), PASSES)


def slide(count: int = 4, name: str = "aneuploid", **optics: object) -> Sequence[Field]:
    """With about 40 nuclei a field."""
    return simulated(name, count, 21, optics=tuple(optics.items()), density=4)


def blood() -> Sequence[Field]:
    return simulated("healthy", 2, 21)


def among(strays: Callable[[], Sequence[Field]]) -> Sequence[Field]:
    return [*slide(), *strays()]


def right_kinds() -> Iterator[Kind]:
    made = {
        **{f"{name} slide": partial(slide, 4, name) for name in ("diploid", "aneuploid", "ladder")},
        "tumour slide": partial(simulated, "tumour", 4, 22, density=4, abnormal_share=0.95),
        "tumour at 8c alone": partial(simulated, "tumour", 3, 22, stemline_c=8, abnormal_share=1),
        "sparse slide": partial(simulated, "diploid", 6, 23, density=0.1),
        "crowded slide": partial(simulated, "aneuploid", 1, 24, density=50),
        "blurred slide": partial(simulated, "aneuploid", 2, 25, 6.0),
        "dirty slide": partial(simulated, "diploid", 3, 26, debris=0.5, cover_dust=300),
        "weak stain": partial(simulated, "diploid", 2, 27, stain=0.3, density=12),
        "strong stain": partial(simulated, "diploid", 2, 27, stain=3, density=4),
        "dusty, uneven light": partial(slide, 2, dust=100, vignetting=0.5, glare=0.1),
        "grey camera of 12 bits": partial(slide, 2, colour=False, bit_depth=12),
        "colour camera of 16 bits": partial(slide, 1, bit_depth=16),
        "dim and noisy": partial(slide, 1, exposure=3.0, noise=3.0),
        "gamma 2.2": partial(slide, 1, gamma=2.2),
        "100× oil": partial(slide, 1, width=4080, height=3072, pixel_um=0.075, aperture=0.9),
        "10×": partial(slide, 1, width=680, height=512, pixel_um=0.8, aperture=0.25),
        "single cells": partial(scenes.simulated_crops, "aneuploid", 30, 21),
        "red and blue swapped": lambda: changed(slide(2), lambda pixels: pixels[..., ::-1]),
        "warm cast": lambda: scenes.cast(slide(2), (1, 0.85, 0.5)),
        "cold cast": lambda: scenes.cast(slide(2), (0.55, 0.8, 1)),
        "pixel size 20 % low": lambda: scaled(slide(), 0.8),
        "pixel size 20 % high": lambda: scaled(slide(), 1.25),
    }
    yield from (Kind(name, "simulated", PASSES, make) for name, make in made.items())
    composed = {
        "thionin": lambda: restained(slide(2), scenes.THIONIN),
        "yellow counterstain": lambda: restained(slide(2), scenes.THIONIN, scenes.YELLOW, 0.06),
        "green counterstain": lambda: restained(slide(2), scenes.MAGENTA, scenes.GREEN, 0.06),
        "pink counterstain": lambda: restained(slide(2), scenes.THIONIN, scenes.PINK, 0.08),
        "sheets of angular nuclei": partial(sheets, 2, 21),
        "sheets, in grey": lambda: grey(sheets(2, 21)),
        "sheets, pixel size 20 % low": lambda: scaled(sheets(2, 21), 0.8),
        "sheets, pixel size 20 % high": lambda: scaled(sheets(2, 21), 1.25),
        "packed sheets on dark cytoplasm": partial(sheets, 2, 22, 0.1, apart_um=12),
        "JPEG": lambda: changed(slide(2), scenes.compressed),
        "round field stop": lambda: changed(slide(2), scenes.stopped),
        "one field with a bubble": lambda: [*slide(3), *changed(slide()[3:], scenes.bubbled)],
        "one field with a lump of tumour": partial(among, scenes.lump),
        "a lump of tumour, in grey": lambda: grey(among(scenes.lump)),
        "half of the images of pure tumour at 8c": lambda: [
            *slide(6, "diploid")[:3],
            *simulated("tumour", 3, 22, stemline_c=8, abnormal_share=1),
        ],
        "some fields of giant tumour cells": lambda: [
            *slide(6, "diploid"),
            *simulated("tumour", 2, 22, stemline_c=12, abnormal_share=1),
        ],
    }
    yield from (Kind(name, "composed", PASSES, make) for name, make in composed.items())


def wrong_kinds() -> Iterator[Kind]:
    made = {
        "blood film": blood,
        "blood film, in grey": lambda: grey(blood()),
        "leukaemia": partial(simulated, "leukaemic", 1, 21, density=5),
        "bare glass": partial(simulated, "blank", 3),
    }
    yield from (Kind(name, "simulated", SPECIMEN, make) for name, make in made.items())
    for factor in (1 / 4, 1 / 2.5, 1 / 2, 1 / 1.6, 1.6, 2, 2.5, 4):
        name = f"pixel size × {factor:.3g}"
        yield Kind(name, "simulated", SCALE, lambda factor=factor: scaled(slide(), factor))
    composed = {
        "tissue in haematoxylin and eosin": lambda: list(scenes.tissue(1)),
        "strong counterstain": lambda: restained(slide(2), scenes.THIONIN, scenes.PINK, 0.25),
        "a stain that green does not absorb": lambda: restained(slide(2), (1, 0.1, 0.05)),
        "yellow nuclei": lambda: restained(slide(2), (0.05, 0.25, 1.2)),
        "brown nuclei": lambda: restained(slide(2), scenes.DAB),
        "inverted": lambda: changed(slide(2), np.invert),
        "fluorescence": lambda: changed(slide(2), scenes.fluorescent),
        "pixel noise": partial(scenes.noise, 1, 0.5),
        "clouds": partial(scenes.noise, 1, 16),
        "printed text": partial(scenes.printed, 1),
        "lamp off": lambda: changed(slide(1), np.zeros_like),
    }
    yield from (Kind(name, "composed", SPECIMEN, make) for name, make in composed.items())
    for name in PICTURES:
        yield Kind(f"scikit-image's {name}", "real", SPECIMEN, partial(scenes.picture, name))
    strays = {
        "a blood field": (FOREIGN, lambda: blood()[:1]),
        "a photograph": (FOREIGN, partial(scenes.picture, "astronaut")),
        "a printed label": (FOREIGN, partial(scenes.printed, 1)),
        "a half-size preview": (MAGNIFICATION, lambda: scenes.resized(slide(1), 0.5)),
        "two images at twice the magnification": (
            MAGNIFICATION,
            lambda: scenes.resized(slide(2, "diploid"), 2),
        ),
    }
    for name, (key, make) in strays.items():
        yield Kind(f"{name} among right ones", "composed", key, partial(among, make))
    yield Kind(
        "half of the images at twice the magnification",
        "composed",
        MAGNIFICATION,
        lambda: [*slide(6, "diploid")[:3], *scenes.magnified(slide(6, "diploid")[3:], 2)],
    )


def real_kinds(data: Path) -> Iterator[Kind]:
    for name, count in (BLOOD_SETS | PAP_SETS).items():
        read = partial(scenes.real, data, name, count, 1)
        yield Kind(name, "real", SPECIMEN, read)
        if name not in ("nuclei-cervix93", "nuclei-isbi"):
            yield Kind(f"{name}, in grey", "real", SPECIMEN, lambda read=read: grey(read()))
    yield Kind("nuclei-herlev", "real", SPECIMEN, partial(scenes.real, data, "nuclei-herlev", 40))
    for name in ("nuclei-cric", "fields-chula"):
        read = partial(scenes.real, data, name, 1, 1)
        yield Kind(f"one of {name} among right ones", "real", FOREIGN, partial(among, read))
    for label in HERLEV_CLASSES:
        for form, a_field in (("crops", 1), ("fields", 8)):
            laid = partial(scenes.herlev, data, label, a_field)
            yield Kind(f"Herlev's {label} on glass, as {form}", "composed", PASSES, laid)


def rows(data: Path | None) -> Iterator[tuple[str, str, str, str]]:
    """Each input, its origin, the check that it should fail, and the one that it does."""
    for kind in (*wrong_kinds(), *right_kinds(), *(real_kinds(data) if data else ())):
        yield kind.name, kind.origin, kind.expected, outcome(checks(kind.fields()))


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else None
    print_table(("input", "origin", "expected", "outcome"), rows(folder))
