"""A twin with a small camera and a holder, and the truth about which slide a case shows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from smearscan.app.case.reader import Case
from smearscan.app.case.records import Identifiers
from smearscan.app.laboratory.lis.order_store import OrderStore
from smearscan.app.laboratory.lis.orders import Order
from smearscan.configs.geometry import Region
from smearscan.configs.settings import SHIPPED, cases_folder, user_folder
from smearscan.simulators.slides import make_slide

NAME = "bench"
DENSITY = {"dna": 4, "blood": 1.5}
TABLES = """
[protocols.dna]
cfg = '{folder}/demo-dna.cfg'
default_region = {{ x0_um = 19800, y0_um = 9850, x1_um = {x1_um}, y1_um = {y1_um} }}
[protocols.dna.properties]
"Simulator.Clock" = "virtual"
"Simulator.Width" = 480
"Simulator.Height" = 384
"Simulator.PixelUm" = 0.25
"Simulator.Density" = {dna}
"Simulator.BarePatches" = 0

[protocols.blood]
cfg = '{folder}/demo-blood.cfg'
oil = true
pixel_um = 0.12
default_region = {{ x0_um = 19800, y0_um = 9850, x1_um = {x1_um}, y1_um = {y1_um} }}
[protocols.blood.properties]
"Simulator.Clock" = "virtual"
"Simulator.Width" = 1024
"Simulator.Height" = 768
"Simulator.PixelUm" = 0.12
"Simulator.Density" = {blood}
"""


def write_instrument(width_um: float = 400, height_um: float = 300) -> Path:
    """The demo's limits and holder, under `NAME` in the settings folder."""
    folder = SHIPPED / "instruments"
    limits = (folder / "demo.toml").read_text(encoding="utf-8").partition("default_region")[0]
    corner = {"x1_um": 19800 + width_um, "y1_um": 9850 + height_um}
    tables = TABLES.format(folder=folder.as_posix(), **corner, **DENSITY)
    path = user_folder() / "instruments" / f"{NAME}.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    limits = limits.replace('cfg = "demo-dna.cfg"', "pixel_um = 0.25")
    path.write_text(limits + tables, encoding="utf-8")
    return path


def place_order(barcode: str, protocol: str, **details: object) -> None:
    """Its patient is `P-` and the barcode."""
    ids = Identifiers(slide_id=barcode, patient_id=f"P-{barcode}")
    OrderStore.of(cases_folder()).save(Order(identifiers=ids, protocol=protocol, **details))


def shows(case: Path, slide: str, shift_um: Sequence[float] = (0, 0)) -> bool:
    """Whether nine in ten of a case's cells lie where the slide `KIND:SEED` has an object."""
    opened, (kind, _, seed) = Case.open(case), slide.partition(":")
    found_um = opened.objects().query("accepted")[["x_um", "y_um"]].to_numpy() - shift_um
    density = DENSITY[opened.info.recipe.protocol]
    drawn = make_slide(kind, int(seed), density=density, bare_patches=False)
    near = drawn.objects(Region.between(*found_um.min(axis=0) - 20, *found_um.max(axis=0) + 20))
    apart_um, _ = KDTree([(each.x_um, each.y_um) for each in near]).query(found_um)
    return bool(np.mean(apart_um < 5) >= 0.9)
