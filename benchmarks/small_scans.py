"""A small simulated camera on the virtual clock, so that a scan takes a second or two."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from smearscan.app.acquire.request import ScanRequest
from smearscan.app.engine.events import Event, FieldStored, ScanControl
from smearscan.configs.geometry import Region

SMALL = {
    "dna": {"Width": 480, "Height": 384, "PixelUm": 0.18, "Density": 6, "BarePatches": 0},
    "blood": {"Width": 1024, "Height": 768, "PixelUm": 0.075, "Slide": "leukaemic", "Density": 1.5},
}
REGION = Region.between(20_000, 10_000, 20_230, 10_180)


def properties(protocol: str = "dna", **changes: object) -> dict[str, str]:
    chosen = {"Clock": "virtual", **SMALL[protocol], **changes}
    return {f"Simulator.{name}": str(value) for name, value in chosen.items()}


def request(
    out: Path, protocol: str = "dna", simulator: Mapping[str, object] | None = None, **changes: Any
) -> ScanRequest:
    values = {"instrument": "demo", "region": REGION, "seed": 3, "whole": True} | changes
    chosen = properties(protocol, **(simulator or {}))
    return ScanRequest(protocol=protocol, out=out, properties=chosen, **values)


def stopping_after(fields: int) -> tuple[Callable[[Event], None], ScanControl]:
    """A listener, and the control that it stops."""
    control, stored = ScanControl(), []

    def listen(event: Event) -> None:
        if isinstance(event, FieldStored):
            stored.append(event)
            if len(stored) == fields:
                control.stop()

    return listen, control
