"""From a field to its outlined cells."""

from smearscan.pipelines.blood.cell import Cell, cut_out
from smearscan.pipelines.blood.central import central_cell
from smearscan.pipelines.blood.finder import find_cells
from smearscan.pipelines.blood.monolayer import red_cell_cover
from smearscan.pipelines.blood.overview import overview_of
from smearscan.pipelines.blood.published.finder import find_published
from smearscan.pipelines.field import Field

FINDERS = {"default": find_cells, "published": find_published}


def outline_cells(field: Field, finder: str = "default") -> tuple[list[Cell], float]:
    """The field's cells, and the share of its glass that red cells cover."""
    overview = overview_of(field)
    sightings = FINDERS[finder](overview)
    cover = red_cell_cover(overview, sightings)
    if field.single_cell:
        sightings = [central_cell(overview, sightings)]
    return [cut_out(field, overview, sighting) for sighting in sightings], cover
