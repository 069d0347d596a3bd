"""The demonstration: a simulated slide with something to find."""

from pathlib import Path

from smearscan.app.case.records import Identifiers
from smearscan.app.scan.request import ScanRequest
from smearscan.app.scan.starting import new_case_path
from smearscan.configs.errors import UserError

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
