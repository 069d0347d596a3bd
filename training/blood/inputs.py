"""The labels and input geometry that the networks are trained for: those of the default bundle."""

from smearscan.pipelines.blood.bundles import BUNDLES

LABELS = BUNDLES.default.manifest.labels
VIEW = BUNDLES.default.network("classifier").input
VIEW_PX, VIEW_UM = VIEW.side_px, VIEW.width_um
FINDER_UM = BUNDLES.default.network("finder").input.pixel_um
