"""The demonstration: a simulated slide with something to find."""

from pathlib import Path

from smearscan.app.acquire.draft import new_case_path
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.case.records import Identifiers
from smearscan.configs.errors import UserError
from smearscan.simulators.feulgen import Feulgen
from smearscan.simulators.slides import DRAWN
from smearscan.simulators.smear import Smear

DEMOS = {"blood": ("leukaemic", None, None), "dna": ("aneuploid", "oral", 150)}
"""For each protocol: the slide, the profile and the most fields."""


def demo_request(
    protocol: str = "blood",
    out: Path | None = None,
    slide: str | None = None,
    fields: int | None = None,
    seed: int | None = None,
) -> ScanRequest:
    protocol = protocol.lower()
    if protocol not in DEMOS:
        raise UserError(f"There is no demo {protocol!r}. Choose {' or '.join(DEMOS)}.")
    usual_slide, profile, usual_fields = DEMOS[protocol]
    if DRAWN.get(slide or "") in {Feulgen, Smear} - {DRAWN[usual_slide]}:
        fitting = ", ".join(name for name, kind in DRAWN.items() if kind is DRAWN[usual_slide])
        raise UserError(f"The slide {slide!r} is not for {protocol}. Choose one of {fitting}.")
    slide_id = f"demo-{protocol}"
    return ScanRequest(
        protocol=protocol,
        instrument="demo",
        out=out or new_case_path(),
        profile=profile,
        fields=fields or usual_fields,
        seed=seed,
        identifiers=Identifiers(slide_id=slide_id),
        properties={"Simulator.Slide": slide or usual_slide},
    )
