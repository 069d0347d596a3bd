"""The stitched slide and the outlines on it, each read by a library that did not write it."""

import json
import tracemalloc
from importlib import import_module

import cv2
import geojson
import numpy as np
import ome_types
import openslide
import pydicom
import pytest
import shapely
import tensorstore
import tifffile
from wsidicom import WsiDicom
from wsidicom.graphical_annotations import AnnotationInstance

from smearscan.app.case.reader import Case
from smearscan.app.case.records import Identifiers
from smearscan.app.case.writer import CaseWriter
from smearscan.app.exports import stitching
from smearscan.configs.errors import UserError
from tests.store.cases import GLASS, INK, PIXEL_UM, UPRIGHT, case_info, cell, record, store

TURNED = ((0.002, -PIXEL_UM), (-PIXEL_UM, -0.002))
"""A camera that is mirrored, on its side and half a degree off."""


def features_of(path):
    collection = geojson.loads(path.read_text(encoding="utf-8"))
    assert collection.is_valid
    return collection["features"]


def ink_centres(rgb):
    """With a pixel's corner, not its middle, at whole numbers."""
    ink = (
        (rgb[..., 0] > 60) & (rgb[..., 1] < (GLASS + INK[1]) / 2) & (rgb[..., 2] > rgb[..., 1] + 30)
    )
    _, _, sizes, centres = cv2.connectedComponentsWithStats(ink.astype(np.uint8))
    return centres[1:][sizes[1:, cv2.CC_STAT_AREA] > 20] + 0.5


def assert_same_places(found, expected, within_px):
    apart = np.linalg.norm(np.array(found)[:, None] - np.array(expected), axis=2)
    assert len(found) == len(expected) and apart.min(axis=0).max() < within_px


def whole(slide, level=0):
    return np.asarray(slide.read_region((0, 0), level, slide.level_dimensions[level]))[..., :3]


@pytest.mark.parametrize("keep_whole_fields", [False, True])
@pytest.mark.parametrize("matrix", [UPRIGHT, TURNED])
def test_outlines_lie_on_their_cells_at_the_true_scale(
    tmp_path, exported, matrix, keep_whole_fields
):
    shape = {"width_px": 1361, "height_px": 700, "pixel_to_um": matrix}
    with CaseWriter.create(tmp_path, case_info(keep_whole_fields=keep_whole_fields)) as writer:
        for number, place in enumerate([(5000, 900), (5300, 900), (5000, 1500)]):
            store(writer, record(str(number), *place, **shape), [cell(680, 100), cell(600, 450)])
    path = exported(tmp_path, "ome-tiff")
    pixel_um = ome_types.from_tiff(path, validate=True).images[0].pixels.physical_size_x
    assert pixel_um == pytest.approx(PIXEL_UM if keep_whole_fields else 2 * PIXEL_UM, rel=1e-4)
    cells = [
        shapely.geometry.shape(one["geometry"])
        for one in features_of(exported(tmp_path, "geojson"))
    ]
    centres = shapely.get_coordinates(shapely.centroid(cells))
    assert_same_places(ink_centres(whole(openslide.OpenSlide(path))), centres, 0.5)
    places_um = Case.open(tmp_path).objects()[["x_um", "y_um"]].to_numpy()
    np.testing.assert_allclose(
        np.linalg.norm(centres - centres[0], axis=1) * pixel_um,
        np.linalg.norm(places_um - places_um[0], axis=1),
        atol=2 * pixel_um,
    )


def test_geojson_has_the_members_that_qupath_reads(blood, exported):
    features = features_of(exported(blood, "geojson"))
    first, properties = features[0], features[0]["properties"]
    assert len(features) == 119 and properties["objectType"] == "cell"
    name, colour = properties["classification"]["name"], properties["classification"]["color"]
    assert (name, len(colour)) == ("blast", 3)
    assert properties["measurements"]["area_um2"] == pytest.approx(50.3, abs=0.1)
    outline, nucleus = (
        shapely.geometry.shape(first[key]) for key in ("geometry", "nucleusGeometry")
    )
    assert outline.contains(nucleus) and outline.area == pytest.approx(4 * nucleus.area, rel=0.01)


def test_odd_outlines_become_valid_shapes(tmp_path, exported):
    lobes = tuple(cell(x, 100, radius_px=4).outline_px for x in (92, 108))
    crossed = np.float32([(190, 90), (210, 110), (210, 90), (190, 110)])
    odd = (crossed, crossed[:2], crossed[:1], crossed[:0])
    with CaseWriter.create(tmp_path, case_info()) as writer:
        findings = [cell(100, 100, nucleus_outlines_px=lobes, features={"a": np.inf, "b": np.nan})]
        findings += [cell(200, 100, "unheard_of", nucleus_outlines_px=(ring,)) for ring in odd]
        store(writer, record("a"), findings)
    features = features_of(exported(tmp_path, "geojson"))
    nuclei = [shapely.geometry.shape(one["nucleusGeometry"]) for one in features]
    assert len(nuclei[0].geoms) == 2 and all(one.is_valid and one.area for one in nuclei)
    assert features[0]["properties"]["measurements"] == {"id": 1, "confidence": 0.9}
    assert (exported(tmp_path, "dicom") / "annotations.dcm").exists()


def test_the_tiffs_pyramid_halves_the_slide(blood, exported):
    with tifffile.TiffFile(exported(blood, "ome-tiff")) as tiff:
        levels = [level.asarray() for level in tiff.series[0].levels]
    assert [level.shape[:2] for level in levels] == [(600, 1200), (300, 600), (150, 300)]
    assert_same_places(ink_centres(levels[1]) * 2, ink_centres(levels[0]), 1)


def test_whole_fields_reach_the_tiff_and_the_zarr_unchanged(tmp_path, exported):
    pixels = np.random.default_rng(0).integers(0, 4096, (300, 800, 3)).astype(np.uint16)
    with CaseWriter.create(tmp_path, case_info(keep_whole_fields=True)) as writer:
        for left in (0, 400):
            field = record(str(left), left * PIXEL_UM, white_level=4095)
            store(writer, field, [], pixels=pixels[:, left : left + 400].copy())
    np.testing.assert_array_equal(tifffile.imread(exported(tmp_path, "ome-tiff")), pixels)
    path = exported(tmp_path, "ome-zarr")
    ome = json.loads((path / "zarr.json").read_bytes())["attributes"]["ome"]
    (pyramid,) = ome["multiscales"]
    assert (ome["version"], pyramid["axes"][2]["unit"]) == ("0.5", "micrometer")
    for step, level in zip((1, 2), pyramid["datasets"], strict=True):
        assert level["coordinateTransformations"][0]["scale"] == [1, *[step * PIXEL_UM] * 2]
        place = {
            "driver": "zarr3",
            "kvstore": {"driver": "file", "path": str(path / level["path"])},
        }
        read = tensorstore.open(place).result().read().result().transpose(1, 2, 0)
        expected = pixels.reshape(300 // step, step, -1, step, 3).mean(axis=(1, 3))
        np.testing.assert_allclose(read, expected, atol=0.5)


def test_a_cell_comes_from_the_image_that_measured_it(tmp_path, exported):
    with CaseWriter.create(tmp_path, case_info()) as writer:
        store(writer, record("sharp", focus="sharp"), [])
        store(writer, record("blurred", focus="blurred"), [cell(50, 50, reject_reason="defocused")])
        store(writer, record("retake", kind="retake"), [cell(200, 150)])
    slide = openslide.OpenSlide(exported(tmp_path, "ome-tiff"))
    assert_same_places(ink_centres(whole(slide)), [(200.5, 150.5)], 0.5)


def test_separate_images_are_set_side_by_side_at_one_scale(tmp_path, exported):
    with CaseWriter.create(tmp_path, case_info()) as writer:
        for name, size_um in (("a", 0.25), ("b", 0.25), ("c", 0.5)):
            field = record(name, sheet=name, pixel_to_um=((size_um, 0), (0, size_um)))
            store(writer, field, [cell(200, 150, radius_px=4 / size_um)])
    cells = [
        shapely.geometry.shape(one["geometry"])
        for one in features_of(exported(tmp_path, "geojson"))
    ]
    np.testing.assert_allclose(shapely.area(cells), np.pi * 16**2, rtol=0.02)
    rgb = whole(openslide.OpenSlide(exported(tmp_path, "ome-tiff")))
    assert_same_places(ink_centres(rgb), shapely.get_coordinates(shapely.centroid(cells)), 0.75)


def test_dicom_holds_the_slide_and_its_annotations(blood, exported):
    folder = exported(blood, "dicom")
    slide = openslide.OpenSlide(folder / "level-0.dcm")
    assert slide.level_count == 3
    assert float(slide.properties["openslide.mpp-x"]) == pytest.approx(PIXEL_UM)
    rgb = whole(slide)
    np.testing.assert_allclose(rgb[45, 50], INK, atol=4)
    (annotations,) = AnnotationInstance.open([folder / "annotations.dcm"])
    groups = {group.label: group.annotations for group in annotations.groups}
    assert len(groups["neutrophil"]) == len(groups["neutrophil nucleus"]) == 70
    (blast,) = groups["blast"]
    np.testing.assert_allclose(np.mean(blast.geometry.to_coords(), axis=0), (50.5, 45.5), atol=0.01)
    measured = {each.code.value: each.value for each in blast.measurements}
    assert measured == pytest.approx({"id": 1, "confidence": 0.9, "area_um2": 50.27}, abs=0.01)


def test_dicom_places_the_tiles_of_a_sparse_scan(tmp_path, exported):
    names = Identifiers(patient_id="Müller 王", accession="2027-HAEM-0000012345")
    with CaseWriter.create(tmp_path, case_info(identifiers=names)) as writer:
        store(writer, record("a"), [cell(50, 50)])
        store(writer, record("b", 1000, 500), [cell(50, 50)])
    folder = exported(tmp_path, "dicom")
    dataset = pydicom.dcmread(folder / "level-0.dcm")
    with WsiDicom.open(folder) as slide:
        far = np.asarray(slide.read_region((4000, 2000), 0, (400, 300)))
    assert dataset.DimensionOrganizationType == "TILED_SPARSE"
    assert_same_places(ink_centres(far), [(50.5, 50.5)], 0.5)
    assert (dataset.PatientID, dataset.StudyDescription) == (names.patient_id, names.accession)


def test_dicom_never_alters_an_identifier(tmp_path, exported):
    with CaseWriter.create(
        tmp_path, case_info(identifiers=Identifiers(patient_id="1\\2"))
    ) as writer:
        store(writer, record("a"), [])
    with pytest.raises(UserError, match="patient id"):
        exported(tmp_path, "dicom")


def test_memory_does_not_follow_the_size_of_the_slide(tmp_path, exported, monkeypatch):
    """The slide is 2.4 GB of pixels, and its fields 29 MB."""
    monkeypatch.setattr(stitching, "CACHE_BYTES", 0)
    with CaseWriter.create(tmp_path, case_info()) as writer:
        store(writer, record("far", 10_000, 5_000), [])
        for number in range(12):
            store(writer, record(str(number), 250 * number, width_px=1000, height_px=800), [])
    for format in ("ome-tiff", "ome-zarr", "dicom"):
        import_module(f"smearscan.app.exports.{format.replace('-', '_')}")
        tracemalloc.start()
        exported(tmp_path, format)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < 25e6
