"""Red cells and platelets in one field. All fields here are drawn or simulated."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.film import BINNED, shots
from benchmarks.matching import match
from benchmarks.red_cells import labels_of, simulated_field
from smearscan.pipelines.blood.bundles import BUNDLES
from smearscan.pipelines.blood.film import contacts, finder, outlines
from smearscan.pipelines.blood.film.analysis import analyse_film, name_shapes
from smearscan.pipelines.blood.film.density import measure_density
from smearscan.pipelines.blood.film.networks import film_networks
from smearscan.pipelines.blood.film.shapes import SHAPES
from smearscan.pipelines.field import Field

PIXEL_UM = 0.15
RED, CHROMATIN = np.array([0.18, 0.42, 0.3]), np.array([0.6, 1.1, 0.4])
PLACES_UM = np.array([(x, y) for x in range(12, 100, 13) for y in range(12, 70, 13)], float)


def analysed(field):
    return analyse_film(field, film_networks())


def places_px(columns):
    return np.column_stack([columns["x_px"], columns["y_px"]])


def drawn(cells_um=PLACES_UM, dots=(), pallor=0.35, blur_um=0.2):
    """Round cells 7.5 µm across. A dot is x, y and radius in µm."""
    places = (np.arange(720) + 1j * np.arange(520)[:, None]) * PIXEL_UM
    haemoglobin, stain = np.zeros((2, *places.shape))
    for x, y in cells_um:
        reach = abs(places - complex(x, y)) / 3.75
        haemoglobin += (reach < 1) * (0.6 + 2 * (reach - pallor)).clip(0.2, 1)
    for x, y, radius_um in dots:
        stain += abs(places - complex(x, y)) < radius_um
    light = 215 * np.exp(-haemoglobin[..., None] * RED - stain[..., None] * CHROMATIN)
    return Field(cv2.GaussianBlur(light, (0, 0), blur_um / PIXEL_UM).astype(np.uint8), PIXEL_UM)


@pytest.fixture(scope="module")
def monolayer():
    return simulated_field(0)


def test_cells_are_placed_outlined_and_measured():
    film = analysed(drawn())
    cells = film.red_cells
    assert len(match(places_px(cells) * PIXEL_UM, PLACES_UM, 0.4)) == len(film.clear) == 35
    assert film.clear.all() and not film.unfit and not len(film.platelets["x_px"])
    assert cells["diameter_um"] == pytest.approx(7.5, abs=0.3)
    assert cells["pallor"] == pytest.approx(0.35, abs=0.07)
    assert (cells["elongation"] < 1.08).all() and (cells["form_factor"] > 0.98).all()
    corners = outlines.outlines_px(places_px(cells), cells["rays"], PIXEL_UM)
    areas_um2 = [cv2.contourArea(each) * PIXEL_UM**2 for each in corners]
    assert areas_um2 == pytest.approx(np.full(35, np.pi * 3.75**2), rel=0.08)
    wide = analysed(drawn(pallor=0.6)).red_cells["pallor"]
    assert wide == pytest.approx(0.6, abs=0.07)


def test_cut_overlapping_and_blurred_cells_are_not_clear():
    cells_um = np.array([(20, 20), (25, 20), (50, 20), (57.6, 20), (2.5, 50)])
    cells = analysed(drawn(cells_um)).red_cells
    order = [i for _, i in match(cells_um, places_px(cells) * PIXEL_UM, 1.5)]
    assert cells["single"][order].tolist() == [False, False, True, True, True]
    assert cells["whole"][order].tolist() == [True, True, True, True, False]
    assert analysed(drawn(blur_um=0.9)).unfit == "blurred"


@pytest.mark.parametrize("eyepiece", [False, True])
def test_light_that_falls_towards_the_edge_makes_no_cells(eyepiece):
    inner_um = PLACES_UM[np.hypot(*(PLACES_UM - (54, 39)).T) < 28]
    field = drawn(inner_um)
    reach = np.hypot(*np.meshgrid(np.linspace(-1, 1, 720), np.linspace(-1, 1, 520)))
    light = np.exp(-0.4 * reach**2) * (reach < (1.1 if eyepiece else 2))
    film = analysed(replace(field, pixels=(field.pixels * light[..., None]).astype(np.uint8)))
    found_um = places_px(film.red_cells)[film.clear | (not eyepiece)] * PIXEL_UM
    assert len(match(found_um, inner_um, 0.4)) == len(found_um) == len(inner_um)


def test_a_howell_jolly_body_tops_the_ranking():
    x, y = PLACES_UM[17]
    cells = analysed(drawn(dots=[(x + 1.8, y, 0.55)])).red_cells
    assert places_px(cells)[cells["inclusion_score"].argmax()] * PIXEL_UM == pytest.approx(
        (x, y), abs=1
    )


def test_chains_are_rouleaux_and_heaps_are_agglutinates():
    chain, pair = [(4.0 * n, 0) for n in range(5)], [(0, 30), (4, 30)]
    heap = [(60, 60), *((60, 60) + 4.5 * outlines.DIRECTIONS[::4])]
    touching = [(7.5 * n, 90) for n in range(5)]
    centres_um = np.array([*chain, *heap, *pair, *touching], np.float32)
    in_rouleau, heaped = contacts.stacks(centres_um, np.full((19, outlines.RAYS), 3.75))
    assert np.flatnonzero(in_rouleau).tolist() == list(range(5))
    assert np.flatnonzero(heaped).tolist() == list(range(5, 12))
    clumps = contacts.clumps(centres_um, np.full((19, outlines.RAYS), 1.8))
    assert clumps.tolist() == [1] * 5 + [2] * 7 + [0] * 7


@pytest.mark.parametrize("error", [0.8, 1, 1.2])
def test_a_healthy_film_is_normal_though_the_pixel_size_is_off(monolayer, error):
    film = analysed(replace(monolayer, pixel_um=monolayer.pixel_um * error))
    labels = labels_of(film)[film.clear]
    assert not film.unfit and len(labels) > 300
    assert (labels == "normal").mean() > 0.96 and (labels == "schistocyte").mean() < 0.005


def test_cut_cells_do_not_sway_the_naming_of_clear_ones():
    film = analysed(drawn([*PLACES_UM[:10], *((x, 0) for x in range(10, 100, 10))]))
    every = name_shapes(film, np.arange(len(film.clear)), film_networks())
    assert (film.clear.sum(), len(film.clear)) == (10, 19)
    alone = name_shapes(film, film.clear, film_networks())
    assert np.log(every[film.clear]) == pytest.approx(np.log(alone), abs=1e-3)


def test_thick_and_coarse_fields_say_so(monolayer):
    assert analysed(simulated_field(0, -9000)).unfit == "thick"
    coarse = cv2.resize(monolayer.pixels, None, None, 0.25, 0.25, cv2.INTER_AREA)
    assert analysed(Field(coarse, 0.6)).unfit == "coarse"


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (400, 500)])
@pytest.mark.parametrize("level", [0, 210])
def test_an_empty_field_gives_empty_columns(shape, level):
    film = analysed(Field(np.full((*shape, 3), level, np.uint8), PIXEL_UM))
    assert film.unfit == "empty"
    assert {len(each) for each in (*film.red_cells.values(), *film.platelets.values())} == {0}
    assert name_shapes(film, film.clear, film_networks()).shape == (0, len(SHAPES))


def test_neither_tiles_nor_the_bit_depth_change_what_is_found(monolayer, monkeypatch):
    film = analysed(monolayer)
    deep = analysed(replace(monolayer, pixels=monolayer.pixels * np.uint16(16), white_level=4095))
    monkeypatch.setattr(finder, "_TILE_PX", 256)
    for other in (deep, analysed(monolayer)):
        same = match(places_px(other.red_cells), places_px(film.red_cells), 3)
        assert len(same) > 0.99 * max(len(film.clear), len(other.clear))
    assert (labels_of(deep) == "normal").mean() > 0.9


def test_beyond_the_edge_lies_glass_even_where_that_is_estimated_above_white():
    density = measure_density(Field(np.full((200, 200, 3), 255, np.uint8), 0.1), 0.4)
    glaring = replace(density, glass=density.glass + np.float32(0.02))
    assert abs(glaring.crops(np.zeros((1, 2)), 15, 64)).max() < 0.2


def test_every_bundle_has_film_networks():
    assert all(film_networks(bundle).finder.path.exists() for bundle in BUNDLES)


def test_a_film_with_30_percent_of_microcytes_is_graded_3_plus():
    optics = BINNED.model_copy(update={"width": 1400, "height": 1000})
    ((record, pixels),) = shots("iron-deficiency", 3, [9000], optics)
    film = analysed(Field(pixels, record.pixel_um))
    assert np.mean(labels_of(film)[film.clear] == "microcyte") == pytest.approx(0.3, abs=0.07)
