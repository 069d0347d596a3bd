"""The demonstration: a simulated slide with something to find."""

from pathlib import Path

from smearscan.app.acquire.new_case import new_case_path
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.case.records import Identifiers
from smearscan.configs.errors import UserError
from smearscan.configs.settings import Settings, load, named_files


class Demo(Settings):
    """A file in `configs/demos`, named after its protocol."""

    slides: tuple[str, ...]
    """The simulated slides that suit the protocol. The first is the usual one."""
    profile: str | None = None
    fields: int | None = None


def demo_request(
    protocol: str,
    out: Path | None = None,
    slide: str | None = None,
    fields: int | None = None,
    seed: int | None = None,
) -> ScanRequest:
    demos = {name: load(Demo, path) for name, path in named_files("demos").items()}
    protocol = protocol.lower()
    if protocol not in demos:
        raise UserError(f"There is no demo {protocol!r}. Choose {' or '.join(demos)}.")
    demo = demos[protocol]
    if slide not in demo.slides and any(slide in other.slides for other in demos.values()):
        fitting = ", ".join(demo.slides)
        raise UserError(f"The slide {slide!r} is not for {protocol}. Choose one of {fitting}.")
    return ScanRequest(
        protocol=protocol,
        instrument="demo",
        out=out or new_case_path(),
        profile=demo.profile,
        fields=fields or demo.fields,
        seed=seed,
        identifiers=Identifiers(slide_id=f"demo-{protocol}"),
        properties={"Simulator.Slide": slide or demo.slides[0]},
    )
