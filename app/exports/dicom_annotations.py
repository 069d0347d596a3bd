"""The accepted objects as DICOM Microscopy Bulk Simple Annotations."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
import shapely
from highdicom import AlgorithmIdentificationSequence
from highdicom.ann import AnnotationGroup, Measurements, MicroscopyBulkSimpleAnnotations
from highdicom.color import CIELabColor
from highdicom.sr import CodedConcept
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.uid import generate_uid

from smearscan.app.exports.case_view import CaseView
from smearscan.app.exports.layout import SlideLayout
from smearscan.app.exports.outlines import Shapes, label_colours, outlines
from smearscan.app.version import VERSION

LOCAL_CODES = "99SMEARSCAN"
_CELL, _NUCLEUS = ("4421005", "SCT", "Cell"), ("84640000", "SCT", "Nucleus")
_UNITS = {"um": ("um", "UCUM", "micrometer"), "um2": ("um2", "UCUM", "square micrometer")}
Ring = NDArray[np.float32]


def annotations(source: CaseView, layout: SlideLayout, image: Dataset) -> Dataset:
    """A group for each label, and another for its nuclei where they are not the whole object."""
    members: dict[tuple[str, bool], list[tuple[int, Ring]]] = defaultdict(list)
    for batch in outlines(source, layout):
        ids, labels = batch.objects.index.tolist(), batch.objects["label"].tolist()
        for nuclei, shapes in ((False, batch.cells), (True, batch.nuclei)):
            for row, ring in _rings(shapes):
                members[labels[row], nuclei].append((ids[row], ring))
    return MicroscopyBulkSimpleAnnotations(
        source_images=[image],
        annotation_coordinate_type="2D",
        annotation_groups=[
            _group(source, number, *key, members[key])
            for number, key in enumerate(sorted(members), 1)
        ],
        series_instance_uid=generate_uid(None),
        series_number=2,
        sop_instance_uid=generate_uid(None),
        instance_number=1,
        manufacturer=image.Manufacturer,
        manufacturer_model_name=image.ManufacturerModelName,
        software_versions=VERSION,
        device_serial_number=image.DeviceSerialNumber,
        series_description=image.SeriesDescription,
    )


def _rings(shapes: Shapes) -> Iterator[tuple[int, Ring]]:
    """The outer ring of each piece, left open, with the index of its shape."""
    pieces, rows = shapely.get_parts(shapes, return_index=True)
    rings = shapely.get_exterior_ring(pieces)
    corners = shapely.get_coordinates(rings).astype(np.float32)
    counts = shapely.get_num_coordinates(rings)
    for row, count, end in zip(rows, counts, counts.cumsum(), strict=True):
        yield row, corners[end - count : end - 1]


def _group(
    source: CaseView, number: int, label: str, nuclei: bool, members: list[tuple[int, Ring]]
) -> AnnotationGroup:
    ids = [object_id for object_id, _ in members]
    numbers = source.measurements.loc[ids, [] if nuclei else source.measurements.columns]
    return AnnotationGroup(
        number=number,
        uid=generate_uid(None),
        label=f"{label} nucleus" if nuclei else label,
        annotated_property_category=CodedConcept("91723000", "SCT", "Anatomical Structure"),
        annotated_property_type=CodedConcept(*_NUCLEUS if nuclei else _CELL),
        graphic_type="POLYGON",
        graphic_data=[ring for _, ring in members],
        algorithm_type="SEMIAUTOMATIC" if source.table["corrected"].any() else "AUTOMATIC",
        algorithm_identification=AlgorithmIdentificationSequence(
            "smearscan", CodedConcept("123110", "DCM", "Artificial Intelligence"), VERSION
        ),
        measurements=_measurements(numbers.assign(id=ids).dropna(axis=1, how="all")),
        display_color=CIELabColor.from_rgb(*label_colours(source)[label]),
    )


def _measurements(numbers: pd.DataFrame) -> list[Measurements]:
    return [
        Measurements(
            CodedConcept(name, LOCAL_CODES, name),
            numbers[name].to_numpy(np.float32),
            CodedConcept(*_UNITS.get(name.rpartition("_")[2], ("1", "UCUM", "no units"))),
        )
        for name in numbers.columns
    ]
