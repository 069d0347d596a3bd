"""One field's red cells and platelets, as columns.

`analyse_film` is cheap enough for every field of a scan. `name_shapes` costs more for each cell,
and is for as many as the caller needs. Both are thread-safe.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from smearscan.pipelines.blood.film import contacts, outlines, shapes
from smearscan.pipelines.blood.film.columns import (
    Flags,
    ObjectColumns,
    PlateletColumns,
    RedCellColumns,
)
from smearscan.pipelines.blood.film.density import PREPROCESSING, Density
from smearscan.pipelines.blood.film.finder import COVERED, INCLUSION, Found, find_objects
from smearscan.pipelines.blood.film.inspector import confirmed_platelets, inclusion_scores
from smearscan.pipelines.blood.film.networks import FilmNetworks
from smearscan.pipelines.blood.film.profiles import pallor_and_blur
from smearscan.pipelines.blood.scale import RED_CELL_UM
from smearscan.pipelines.bundle import implementation
from smearscan.pipelines.field import Field, Floats, Image

Unfit = Literal["", "empty", "coarse", "thick", "blurred"]

_LEAST_LOGIT, _LEAST_IF_STAINED = 0.5, -1.0
"""A parasite can hide most of its red cell, so one that seems to hold something needs less."""
_SINGLE = -2.0
"""The logit of twice the share of a cell that others cover."""
_EDGE_UM = 0.4
_SHARP_UM = 0.6
_LARGE_PLATELET_UM = 4.0
_FEWEST_PIXELS = 16
"""Across a red cell of the field's usual size."""
_THICK_LAYERS, _THICK_SINGLE = 0.55, 0.35


@dataclass(frozen=True)
class FilmField:
    red_cells: RedCellColumns
    platelets: PlateletColumns
    layers: float
    """The red cells' summed area over the field's. A monolayer has about 0.3 to 0.6."""
    size: float
    """The usual diameter of its red cells, over the normal 7.5 µm."""
    density: Density
    """For `name_shapes`. It refers to the field's pixels, so do not store it."""

    @property
    def clear(self) -> Flags:
        """The red cells that are single, whole and sharp. Only they may count towards a grade."""
        cells = self.red_cells
        return cells["single"] & cells["whole"] & cells["sharp"]

    @property
    def unfit(self) -> Unfit:
        """Why the field should give no grade, or nothing if it may."""
        whole = self.red_cells["whole"]
        if not whole.any():
            return "empty"
        if self.size * RED_CELL_UM < _FEWEST_PIXELS * self.density.field.pixel_um:
            return "coarse"
        if self.layers > _THICK_LAYERS and self.red_cells["single"][whole].mean() < _THICK_SINGLE:
            return "thick"
        return "blurred" if self.red_cells["sharp"][whole].mean() < 0.5 else ""


def analyse_film(field: Field, networks: FilmNetworks) -> FilmField:
    """Finds and measures the red cells and platelets of a colour field."""
    wanted = networks.finder.input
    density = implementation(wanted.preprocessing, PREPROCESSING)(field, wanted.pixel_um)
    cells, candidates = find_objects(density, networks.finder)
    least = np.where(cells.details[:, INCLUSION] > 0, _LEAST_IF_STAINED, _LEAST_LOGIT)
    red_cells = _red_cells(density, cells[cells.logits > least], networks)
    size = shapes.relative_size(red_cells["diameter_um"][red_cells["whole"]])
    platelets = confirmed_platelets(density, candidates, networks.inspector)
    area_um2 = np.pi / 4 * float((red_cells["diameter_um"] ** 2).sum())
    layers = area_um2 / (field.pixels.shape[0] * field.pixels.shape[1] * field.pixel_um**2)
    return FilmField(red_cells, _platelets(field, platelets, size), layers, size, density)


def name_shapes(film: FilmField, chosen: Image, networks: FilmNetworks) -> Floats:
    """(N, 13) probabilities of `shapes.SHAPES`, for red cells chosen by index or by a mask.

    The shapes' shares among the clear ones serve as the prior. So choose them without regard to
    their shape, and name all that are wanted of one field in one call.
    """
    centres_px = np.column_stack([film.red_cells["x_px"], film.red_cells["y_px"]])[chosen]
    logits = shapes.shape_logits(film.density, centres_px, film.size, networks.namer)
    diameters = film.red_cells["diameter_um"][chosen] / (film.size * RED_CELL_UM)
    clear = film.clear[chosen]
    chances = shapes.probabilities(shapes.with_small_fragments(logits, diameters), clear)
    return shapes.with_microcytes(chances, diameters, clear)


def _outlined(found: Found) -> ObjectColumns:
    x_px, y_px = found.centres_px.T.copy()
    rays, diameters_um = outlines.pack_rays(found.rays_um), outlines.diameters_um(found.rays_um)
    return {"x_px": x_px, "y_px": y_px, "rays": rays, "diameter_um": diameters_um}


def _red_cells(density: Density, cells: Found, networks: FilmNetworks) -> RedCellColumns:
    field, rays_um = density.field, cells.rays_um
    centres_um = cells.centres_px * np.float32(field.pixel_um)
    reach_um = np.column_stack(
        [(rays_um * abs(axis)).max(axis=1) for axis in outlines.DIRECTIONS.T]
    )
    room_um = np.minimum(
        centres_um, np.multiply(field.pixels.shape[1::-1], field.pixel_um) - centres_um
    )
    pallor, blur_um = pallor_and_blur(density, cells.centres_px, rays_um)
    in_rouleau, agglutinated = contacts.stacks(centres_um, rays_um)
    return {
        **_outlined(cells),
        "elongation": outlines.elongations(rays_um),
        "form_factor": outlines.form_factors(rays_um),
        "pallor": pallor,
        "blur_um": blur_um,
        "whole": (room_um > reach_um + _EDGE_UM).all(axis=1),
        "single": cells.details[:, COVERED] < _SINGLE,
        "sharp": blur_um < _SHARP_UM,
        "in_rouleau": in_rouleau,
        "agglutinated": agglutinated,
        "inclusion_score": inclusion_scores(density, cells, networks.inspector),
    }


def _platelets(field: Field, platelets: Found, size: float) -> PlateletColumns:
    columns = _outlined(platelets)
    # Against the red cells, as by eye, which allows for a pixel size that is somewhat off.
    large = columns["diameter_um"] > _LARGE_PLATELET_UM * min(max(size, 0.8), 1.25)
    clump = contacts.clumps(platelets.centres_px * np.float32(field.pixel_um), platelets.rays_um)
    return {**columns, "large": large, "clump": clump}
