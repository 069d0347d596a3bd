"""The networks that training starts from, with their input geometry: the default bundle's."""

from smearscan.pipelines.dna.appearance import score_names
from smearscan.pipelines.dna.bundles import BUNDLES

FINDER, SORTER = BUNDLES.default.network("finder"), BUNDLES.default.network("sorter")
SCORES = score_names(BUNDLES.default)
REDUCED_UM, SIDE_PX = FINDER.input.pixel_um, SORTER.input.side_px
