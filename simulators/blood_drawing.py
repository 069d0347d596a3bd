"""Drawing the cells of a blood smear."""

import math
from functools import reduce

import numpy as np

from smearscan.simulators.blood_morphology import (
    AZURE,
    BLUE_NUCLEUS,
    MORPHOLOGIES,
    PURPLE_NUCLEUS,
    Morphology,
)
from smearscan.simulators.objects import Drawing, SlideObject
from smearscan.simulators.sketch import Sketch, tinted
from smearscan.simulators.texture import Array, ramp


def draw_cell(item: SlideObject, sketch: Sketch, blueness: float) -> Drawing:
    """`blueness`, 0 to 1, is the hue that this slide's stain gives to nuclei."""
    hue = (1 - blueness) * np.array(PURPLE_NUCLEUS) + blueness * np.array(BLUE_NUCLEUS)
    if item.label == "platelet":
        return _platelet(item, sketch)
    if item.label == "deposit":
        return _deposit(item, sketch, hue)
    if item.label == "smudge":
        return _smudge(item, sketch, hue)
    morphology, radius_um = MORPHOLOGIES[item.variety or item.label], item.diameter_um / 2
    outline = sketch.oval(radius_um, sketch.between(1, 1.18))
    outline = sketch.uneven(outline, morphology.outline * radius_um, 0.3 * radius_um)
    outline = _pressed(sketch.uneven(outline, 0.035, 0.25), item, sketch)
    inner = np.maximum(_nucleus_shape(morphology, sketch, radius_um), outline + 0.25)
    cover, nucleus = sketch.fill(outline), sketch.fill(inner)
    stained = sketch.fill(inner, 0.3)
    density = tinted(
        (cover - stained).clip(0) * _cytoplasm(morphology, sketch, outline, inner),
        morphology.cytoplasm,
    )
    density += tinted(stained * _chromatin(morphology, sketch, inner, radius_um), hue)
    if granules := morphology.granules:
        level = sketch.noise(granules.grain_um) - granules.threshold - sketch.between(-0.2, 0.3)
        where = cover * (1 - stained * (1 - granules.over_nucleus))
        density += tinted(where * ramp(level, 0, 1.6) * sketch.between(0.8, 1.2), granules.colour)
    return Drawing(density, cover, nucleus)


def _pressed(outline: Array, item: SlideObject, sketch: Sketch) -> Array:
    """Cells in a clump flatten against each other along the chord that their circles share."""
    for dx, dy, diameter_um in item.neighbours:
        apart_um = math.hypot(dx, dy)
        chord_um = apart_um / 2 + (item.diameter_um**2 - diameter_um**2) / (8 * apart_um)
        along_um = (sketch.slide_x_um * dx + sketch.slide_y_um * dy) / apart_um
        outline = _blend(outline, along_um - chord_um, -0.6)
    return outline


def _blend(first: Array, second: Array, round_um: float) -> Array:
    """The union of two shapes with a rounded join; their intersection if `round_um` is negative."""
    closeness = np.maximum(1 - np.abs(first - second) / abs(round_um), 0)
    pick = np.minimum if round_um > 0 else np.maximum
    return np.asarray(pick(first, second) - round_um / 4 * closeness**2)


def _nucleus_shape(morphology: Morphology, sketch: Sketch, cell_um: float) -> Array:
    radius_um = cell_um * sketch.between(*morphology.nucleus_size)
    if "lobes" in morphology.nucleus:
        count = 2 if morphology.nucleus == "two lobes" else int(sketch.rng.integers(3, 5))
        return sketch.uneven(_lobes(sketch, count, radius_um, cell_um), 0.17, 0.6)
    room_um = (cell_um - radius_um) * sketch.between(0.2, 0.8)
    if morphology.nucleus == "indented":
        shape = sketch.oval(radius_um, sketch.between(1.1, 1.35), (0, -0.5 * room_um))
        notch_at = sketch.between(-0.25, 0.25) * radius_um, radius_um * sketch.between(0.55, 0.8)
        notch = sketch.oval(radius_um * sketch.between(0.28, 0.42), 0.7, notch_at)
        return sketch.uneven(_blend(shape, -notch, -2), 0.06 * radius_um, 0.25 * radius_um)
    aspect = sketch.between(1, 1.45 if morphology.granules else 1.16)
    shape = sketch.oval(radius_um, aspect, (0, -room_um))
    return sketch.uneven(
        shape, (0.015 if morphology.depth > 1.2 else 0.035) * radius_um, 0.3 * radius_um
    )


def _lobes(sketch: Sketch, count: int, radius_um: float, cell_um: float) -> Array:
    """Lobes along an arc, joined by a strand that in band forms is almost as thick as they are."""
    ring_um = 0.88 * cell_um - 1.15 * radius_um
    span = min((count - 1) * sketch.between(1.8, 2.3) * radius_um / ring_um, 4.4)
    angles = np.linspace(-span / 2, span / 2, count).tolist()
    distance_um = np.hypot(sketch.x_um, sketch.y_um)
    strand_um = radius_um * (sketch.between(0.1, 0.4) if sketch.rng.random() < 0.7 else 0.7)
    strand = np.maximum(
        np.abs(distance_um - ring_um) - strand_um,
        (distance_um * math.cos(span / 2) - sketch.x_um) * 3,
    )
    lobes = []
    for angle in angles:
        out_um = ring_um * sketch.between(0.85, 1.1)
        centre_um = out_um * math.cos(angle), out_um * math.sin(angle)
        size_um = radius_um * sketch.between(0.85, 1.15)
        lobes.append(sketch.oval(size_um, sketch.between(0.72, 1.4), centre_um))
    return _blend(reduce(np.minimum, lobes), strand, 0.6)


def _cytoplasm(morphology: Morphology, sketch: Sketch, outline: Array, nucleus: Array) -> Array:
    amount = sketch.between(0.8, 1.2) * (1 + 0.14 * sketch.noise(0.17) + 0.09 * sketch.noise(0.7))
    amount *= 1 + morphology.rim * (ramp(outline, -1.6, -0.2) - 0.3 * ramp(nucleus, 1.5, 0) - 0.2)
    if sketch.rng.random() < morphology.vacuoles:
        amount *= 1 - 0.8 * ramp(sketch.noise(0.42), 1.3, 1.7) * ramp(outline, -0.3, -0.7)
    return amount


def _chromatin(morphology: Morphology, sketch: Sketch, nucleus: Array, cell_um: float) -> Array:
    clumps = np.tanh(sketch.noise(morphology.clump_um) + 0.4) - 0.25
    amount = (
        1 + 1.6 * morphology.clumping * clumps + 0.1 * sketch.noise(0.12) + 0.08 * sketch.noise(0.9)
    )
    amount *= morphology.depth * sketch.between(0.9, 1.1) * (1 + 0.12 * ramp(nucleus, -0.7, -0.2))
    for _ in range(sketch.rng.integers(1, morphology.nucleoli + 1) if morphology.nucleoli else 0):
        at_um = sketch.between(-0.4, 0.4) * cell_um, sketch.between(-0.45, 0.3) * cell_um
        amount *= 1 - 0.27 * sketch.fill(sketch.oval(sketch.between(0.7, 1.2), 1.2, at_um), 0.7)
    return np.asarray(amount)


def _smudge(item: SlideObject, sketch: Sketch, hue: Array) -> Drawing:
    """A crushed nucleus: pale, streaked and ragged, with no cytoplasm."""
    radius_um = item.diameter_um / 2
    shape = sketch.oval(0.9 * radius_um, sketch.between(1.1, 1.7))
    shape = sketch.uneven(sketch.uneven(shape, 0.13 * radius_um, 0.3 * radius_um), 0.18, 0.35)
    shape = _pressed(shape, item, sketch)
    fading = 1 - sketch.between(0.1, 0.6) * ramp(sketch.x_um, -radius_um, 1.3 * radius_um)
    mesh = 1 + 0.13 * sketch.noise(0.2) + 0.12 * sketch.noise(0.6)
    amount = sketch.fill(shape, 0.6) * fading * mesh * sketch.between(0.45, 0.7)
    cover = sketch.fill(shape)
    return Drawing(tinted(amount, hue * (0.7, 1, 0.9)), cover, cover)


def _platelet(item: SlideObject, sketch: Sketch) -> Drawing:
    radius_um = item.diameter_um / 2
    shape = sketch.uneven(sketch.oval(radius_um, sketch.between(1, 1.35)), 0.1, 0.3)
    cover = sketch.fill(shape)
    granules = ramp(shape, -0.05, -0.4 * radius_um) * (
        0.25 + 0.5 * ramp(sketch.noise(0.14), -0.6, 1)
    )
    return Drawing(tinted(cover, (0.1, 0.13, 0.04)) + tinted(granules, AZURE), cover, cover * 0)


def _deposit(item: SlideObject, sketch: Sketch, hue: Array) -> Drawing:
    """Precipitated stain: dark grains, packed at the middle and strewn around it."""
    radius_um = item.diameter_um / 2
    heap = sketch.uneven(sketch.oval(0.7 * radius_um), 0.2 * radius_um, 0.25 * radius_um)
    grains = sketch.noise(sketch.between(0.15, 0.35))
    cover = ramp(grains - heap * (5 / radius_um), 0.2, 0.8) * sketch.fill(
        sketch.oval(1.5 * radius_um)
    )
    amount = cover * sketch.between(0.7, 1.5) * np.exp(0.3 * grains)
    return Drawing(tinted(amount, hue + 0.25), cover, cover * 0)
