"""Slides by name."""

from collections.abc import Callable
from typing import Any

from smearscan.configs.errors import UserError
from smearscan.configs.settings import validate
from smearscan.simulators.feulgen import Feulgen
from smearscan.simulators.settings import Specimen
from smearscan.simulators.slide import Slide, Target

DRAWN: dict[str, Callable[[Specimen], Slide]] = {
    **dict.fromkeys(("diploid", "aneuploid", "tumour", "ladder"), Feulgen),
    "blank": Slide,
    "target": Target,
}


def make_slide(slide: str, seed: int = 0, **options: Any) -> Slide:
    """A drawn slide by name, or a folder of images. `options` are fields of `Specimen`."""
    specimen = validate(Specimen, {"slide": slide, "seed": seed, **options}, "Simulator")
    if slide in DRAWN:
        return DRAWN[slide](specimen)
    raise UserError(f"No slide {slide!r}. Give a folder of images, or one of {', '.join(DRAWN)}.")
