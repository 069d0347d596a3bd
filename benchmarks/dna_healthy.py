"""False alarms on healthy slides of full size: `python -m benchmarks.dna_healthy`.

A scan of 20,000 nuclei takes minutes to simulate, but only what holds over 4.3c of stain can raise
an alarm. So each such object in that much of a slide is photographed by itself, in focus as a
retake would have it, and analysed. Sixty ordinary nuclei give the reference.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.tables import print_table
from smearscan.configs.geometry import Region
from smearscan.pipelines.field import Field
from smearscan.pipelines.protocol import Protocol
from smearscan.pipelines.registry import build_protocol, choose_recipe, profile_names
from smearscan.pipelines.statistics import share_text
from smearscan.simulators.feulgen import Feulgen
from smearscan.simulators.imaging import portrait
from smearscan.simulators.objects import SlideObject
from smearscan.simulators.raster import Raster
from smearscan.simulators.settings import DNA_OPTICS, SlideSettings

REGION = Region.between(14_400, 4400, 25_600, 15_600)
ALARMING_C = 4.3
ORDINARY = 60
_COARSE = Raster(0.7, 0, 0)


def _stain_c(slide: Feulgen, item: SlideObject) -> float:
    if item.label != "debris":
        return item.dna_c
    density = slide.sprite(item, _COARSE)[1].density[1]
    return 2 * float(density.sum()) * _COARSE.pitch_um**2 / slide.iod_2c


def _seen(protocol: Protocol, slide: Feulgen, item: SlideObject) -> list[dict[str, object]]:
    shot = portrait(slide, item, DNA_OPTICS, 0.3, 2 * item.reach_um + 14, item.id)
    middle_px, reach_px = len(shot.pixels) / 2, item.diameter_um / 2 / DNA_OPTICS.pixel_um
    return [
        {"label": found.label, "reject_reason": found.reject_reason, **found.features}
        for found in protocol.analyse(Field(shot.pixels, DNA_OPTICS.pixel_um)).findings
        if np.hypot(found.x_px - middle_px, found.y_px - middle_px) < reach_px
    ]


def healthy_objects(seed: int) -> pd.DataFrame:
    slide = Feulgen(SlideSettings(slide="diploid", seed=seed))
    protocol, items = build_protocol(choose_recipe("dna")), slide.objects(REGION)
    ordinary = [item for item in items if item.variety == "normal"][:ORDINARY]
    alarming = [item for item in items if _stain_c(slide, item) >= ALARMING_C]
    rows = [
        row | {"truth": item.label}
        for item in ordinary + alarming
        for row in _seen(protocol, slide, item)
    ]
    table = pd.DataFrame(rows).assign(shown=False, corrected=False, reference=-1)
    return table.assign(accepted=table["reject_reason"] == "")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slides", type=int, default=60)
    parser.add_argument("--seed", type=int, default=10_000, help="of the first slide")
    options = parser.parse_args(argv)
    slides = [healthy_objects(options.seed + number) for number in range(options.slides)]
    rows = []
    for profile in profile_names("dna"):
        protocol = build_protocol(choose_recipe("dna", profile))
        found = [protocol.assess(objects) for objects in slides]
        calm = sum(each.result.verdict != "suspicious" for each in found)
        events = sum(int((each.derived["dna_c"] >= 5).sum()) for each in found)
        rows.append((f"`{profile}`", share_text(calm, len(slides)), events))
    print_table(("profile", "not suspicious", "false events, all slides"), rows)


if __name__ == "__main__":
    main()
