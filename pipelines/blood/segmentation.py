"""From a field to its outlined cells."""

from smearscan.pipelines.blood.bundles import BUNDLES
from smearscan.pipelines.blood.cell import Cell, cut_out
from smearscan.pipelines.blood.central import central_cell
from smearscan.pipelines.blood.finder import find_cells
from smearscan.pipelines.blood.monolayer import red_cell_cover
from smearscan.pipelines.blood.published import finder as published
from smearscan.pipelines.blood.reduced import reduce_field
from smearscan.pipelines.bundle import Bundle
from smearscan.pipelines.field import Field

FINDERS = ("default", "published")


def outline_cells(
    field: Field, finder: str = "default", bundle: Bundle | None = None
) -> tuple[list[Cell], float]:
    """The field's cells, and the share of its glass that red cells cover."""
    if finder == "published":
        reduced = reduce_field(field, published.PIXEL_UM)
        detections = published.find_published(reduced)
    else:
        network = (bundle or BUNDLES.default).network("finder")
        reduced = reduce_field(field, network.input.pixel_um)
        detections = find_cells(reduced, network)
    cover = red_cell_cover(reduced, detections)
    if field.single_cell:
        detections = [central_cell(reduced, detections)]
    return [cut_out(field, reduced, detection) for detection in detections], cover
