"""From the network's maps to one candidate for each nucleus and each piece of debris."""

from collections.abc import Callable
from functools import reduce

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage.segmentation import watershed

from smearscan.pipelines.dna.candidate import Candidate, Mask, margin_um
from smearscan.pipelines.dna.finder_network import Maps, blur_um, probability
from smearscan.pipelines.dna.light import Box, Light, Plane, resample

Labels = NDArray[np.int32]

_FAINTEST_CORE = -1.0
"""A logit. Weaker centres are not even listed as artefacts."""
_VALLEY = 0.85
"""Two peaks are two nuclei if the core map falls to this share of the lower one between them."""
_FAINT_SEAM = 0.3
"""A mean probability along a cut. Below it, the two centres may be those of one long nucleus."""
_LEAST_NUCLEAR = 0.12
_SLIVER_UM = 3.6
_SQUARE = np.ones((3, 3), np.uint8)


def find(
    light: Light,
    maps: Maps,
    min_area_um2: float,
    is_one: Callable[[Candidate], bool] = lambda whole: False,
) -> list[Candidate]:
    """`is_one` is asked about each clump that was parted where the network saw hardly a seam."""
    height, width = light.reduced.shape
    core, debris = (
        np.asarray(cv2.resize(coarse, None, fx=2, fy=2), np.float32)[:height, :width]
        for coarse in (maps.core, maps.debris)
    )
    nuclear = np.maximum(maps.nucleus[:height, :width], core - np.float32(_FAINTEST_CORE))
    if maps.seam is not None:
        # What is half taken for a nucleus and half for debris stays whole, for the sorter.
        likely = probability(maps.nucleus[:height, :width])
        either = likely + np.minimum(probability(debris) - 0.5, -_LEAST_NUCLEAR)
        nuclear = np.maximum(nuclear, 4 * either)
    labels, seamless = _label(nuclear > 0, core, debris > 0, maps.seam)
    objects = np.maximum(nuclear, debris)
    exact = labels.astype(np.float32)
    owners = cv2.copyTo(exact, (labels > 0).view(np.uint8), cv2.dilate(exact, _SQUARE))
    down, across = light.shape[0] / height, light.shape[1] / width

    def candidate(parts: list[int], rows: slice, columns: slice) -> Candidate | None:
        own = _among(labels[rows, columns], parts)
        small = np.count_nonzero(own) * light.reduced_um**2 < min_area_um2
        if small or _is_sliver(rows, height, light) or _is_sliver(columns, width, light):
            return None
        middle = (rows.start + rows.stop) // 4, (columns.start + columns.stop) // 4
        blur, score = blur_um(maps.blur[middle]), float(core[rows, columns][own].max())
        corners = columns.start * across, rows.start * down, columns.stop * across, rows.stop * down
        box = light.box_around(*corners, margin_um(blur))
        covered = resample(objects, box, light.shape) > 0
        mask = covered & _among(resample(owners, box, light.shape, cv2.INTER_NEAREST), parts)
        if not mask.any():
            return None
        return Candidate(box, light.crop(box), mask, covered ^ mask, score, blur)

    found = {n: candidate([n], *box) for n, box in enumerate(ndimage.find_objects(labels), 1)}
    for parts, box in seamless:
        if (whole := candidate(parts, *box)) and is_one(whole):
            found |= dict.fromkeys(parts) | {parts[0]: whole}
    return [each for each in found.values() if each]


def _among(labels: Labels | Plane, parts: list[int]) -> Mask:
    return np.asarray(reduce(np.logical_or, (labels == part for part in parts)))


def _is_sliver(span: slice, length: int, light: Light) -> bool:
    """Whether so little of an object is in the field that it belongs to the next one."""
    return bool(min(span.stop, length - span.start) * light.reduced_um < _SLIVER_UM)


def _label(
    nuclear: Mask, core: Plane, debris: Mask, seam: Plane | None
) -> tuple[Labels, list[tuple[list[int], Box]]]:
    """Also the parts and the box of each clump that was cut along a faint seam."""
    count, components = cv2.connectedComponents(nuclear.view(np.uint8), connectivity=4)
    labels = np.asarray(components, np.int32)
    summits = (core == cv2.dilate(core, _SQUARE)) & (core > _FAINTEST_CORE)
    peaks = np.column_stack(np.divmod(np.flatnonzero(summits), core.shape[1]))
    clumps: dict[int, list[NDArray[np.intp]]] = {}
    for peak in peaks[np.argsort(-core[tuple(peaks.T)], kind="stable")]:
        centres = clumps.setdefault(int(labels[tuple(peak)]), [])
        if not centres or _stands_apart(core, peak, np.array(centres)):
            centres.append(peak)
    boxes, seamless = ndimage.find_objects(labels), []
    for label, centres in clumps.items():
        if len(centres) > 1:
            box = boxes[label - 1]
            ridges = None if seam is None else probability(seam[box]) - probability(core[box]) / 4
            parts = [label, *range(count, count + len(centres) - 1)]
            _divide(labels, box, parts, centres, ridges)
            count += len(centres) - 1
            if seam is not None and _is_faint(seam[box], labels[box], parts):
                seamless.append((parts, box))
    _, pieces = cv2.connectedComponents((debris & ~nuclear).view(np.uint8))
    return np.add(pieces, count - 1, out=labels, where=pieces > 0), seamless


def _is_faint(seam: Plane, labels: Labels, parts: list[int]) -> bool:
    own = _among(labels, parts)
    highest = cv2.dilate(np.where(own, labels, 0).astype(np.float32), _SQUARE)
    lowest = cv2.erode(np.where(own, labels, np.inf).astype(np.float32), _SQUARE)
    cut = own & (highest != lowest)
    return bool(cut.any() and probability(seam[cut]).mean() < _FAINT_SEAM)


def _stands_apart(core: Plane, peak: NDArray[np.intp], higher: NDArray[np.intp]) -> bool:
    nearest = higher[((higher - peak) ** 2).sum(1).argmin()]
    path = probability(core[tuple(np.rint(np.linspace(peak, nearest, 12)).astype(int).T)])
    return bool(path.min() < _VALLEY * path[0])


def _divide(
    labels: Labels,
    box: Box,
    parts: list[int],
    centres: list[NDArray[np.intp]],
    ridges: Plane | None,
) -> None:
    """Part the clump labelled `parts[0]` along the `ridges`, or else midway between its centres."""
    clump = labels[box]
    own, seeds = clump == parts[0], np.zeros_like(clump)
    seeds[tuple(np.subtract(centres, (box[0].start, box[1].start)).T)] = parts
    if ridges is None:
        nearest = ndimage.distance_transform_edt(
            seeds == 0, return_distances=False, return_indices=True
        )
        np.copyto(clump, seeds[tuple(nearest)], where=own)
    else:
        np.copyto(clump, watershed(ridges, seeds, mask=own), where=own)
