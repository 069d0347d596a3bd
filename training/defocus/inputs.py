"""The input geometry that the network is trained for: that of the default bundle."""

from smearscan.pipelines.dna.bundles import BUNDLES

VIEW = BUNDLES.default.network("defocus").input
SIDE_PX, PIXEL_UM = VIEW.side_px, VIEW.pixel_um
