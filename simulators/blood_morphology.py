"""The morphology of each class of cell under a Romanowsky stain.

Colours are optical densities in red, green and blue.
"""

from dataclasses import dataclass
from typing import Literal

Colour = tuple[float, float, float]

PURPLE_NUCLEUS: Colour = (0.36, 1.02, 0.19)
BLUE_NUCLEUS: Colour = (0.54, 0.9, 0.25)
"""Each slide's nuclei lie between these two."""
AZURE: Colour = (0.34, 0.8, 0.24)


@dataclass(frozen=True)
class Granules:
    colour: Colour
    grain_um: float
    threshold: float
    """In standard deviations: the higher, the fewer."""
    over_nucleus: float = 0


@dataclass(frozen=True)
class Morphology:
    cytoplasm: Colour
    nucleus: Literal["lobes", "two lobes", "round", "indented"]
    nucleus_size: tuple[float, float]
    """The range of the nucleus's radius, as a share of the cell's."""
    depth: float
    clumping: float
    clump_um: float
    granules: Granules | None = None
    outline: float = 0.02
    """Unevenness, as a share of the radius."""
    rim: float = 0.15
    """How much deeper the cytoplasm stains at its edge."""
    nucleoli: int = 0
    vacuoles: float = 0
    """The share of cells that have them."""


MORPHOLOGIES = {
    "neutrophil": Morphology(
        (0.04, 0.095, 0.04), "lobes", (0.29, 0.35), 1.0, 0.24, 0.27,
        Granules((0.06, 0.17, 0.07), 0.11, 0.2),
    ),
    "eosinophil": Morphology(
        (0.07, 0.17, 0.09), "two lobes", (0.36, 0.42), 0.92, 0.22, 0.27,
        Granules((0.07, 0.27, 0.21), 0.15, -0.9, 0.15),
    ),
    "basophil": Morphology(
        (0.12, 0.3, 0.11), "two lobes", (0.45, 0.53), 0.8, 0.16, 0.3,
        Granules((0.75, 1.15, 0.42), 0.18, -0.2, 0.6), outline=0.03,
    ),
    "lymphocyte": Morphology((0.21, 0.22, 0.06), "round", (0.76, 0.87), 1.08, 0.13, 0.42, rim=0.6),
    "reactive_lymphocyte": Morphology(
        (0.27, 0.28, 0.06), "round", (0.6, 0.7), 0.98, 0.14, 0.45, outline=0.075, rim=1.0
    ),
    "monocyte": Morphology(
        (0.15, 0.185, 0.075), "indented", (0.7, 0.78), 0.7, 0.2, 0.2,
        Granules((0.035, 0.08, 0.03), 0.11, 0.4), outline=0.045, vacuoles=0.6,
    ),
    "immature_granulocyte": Morphology(
        (0.11, 0.17, 0.05), "round", (0.58, 0.7), 0.8, 0.15, 0.28,
        Granules((0.15, 0.38, 0.11), 0.12, 0.1, 0.4), rim=0.4,
    ),
    "myeloblast": Morphology(
        (0.19, 0.23, 0.05), "round", (0.77, 0.86), 0.76, 0.06, 0.2,
        outline=0.035, rim=0.5, nucleoli=3, vacuoles=0.1,
    ),
    "lymphoblast": Morphology(
        (0.23, 0.27, 0.06), "round", (0.85, 0.92), 0.8, 0.06, 0.2, outline=0.03, rim=0.4, nucleoli=2
    ),
    "erythroblast": Morphology(
(0.19, 0.25, 0.13), "round", (0.52, 0.63), 1.55, 0.2, 0.3, outline=0.035
),
}  # fmt: skip
