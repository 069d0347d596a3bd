"""How nuclei and debris look under Feulgen's stain."""

import numpy as np

from smearscan.simulators.objects import Drawing, SlideObject
from smearscan.simulators.sketch import Sketch, tinted
from smearscan.simulators.texture import ramp

FEULGEN = (0.24, 1.0, 0.36)
"""Optical density in red, green and blue, against green."""


def draw_nucleus(item: SlideObject, sketch: Sketch) -> Drawing:
    """The green density sums to the nucleus's IOD exactly, at any pixel size."""
    radius_um = item.diameter_um / 2
    small = item.variety == "lymphocyte"
    abnormal = item.variety in ("tumour", "rare", "ladder")
    aspect = 1 + sketch.between(0, 1) ** 1.5 * (0.2 if small else 0.65)
    wobble = sketch.between(0.015, 0.07 if abnormal else 0.04)
    shape = sketch.uneven(sketch.oval(radius_um, aspect), wobble * radius_um, 0.4 * radius_um)
    cover = sketch.fill(shape)
    dome = sketch.between(0.1, 0.5)
    thickness = 1 - dome + dome * np.sqrt(ramp(shape, 0, -0.7 * radius_um))
    membrane = sketch.between(0, 0.35) * ramp(shape, -0.6, -0.1)
    coarse = sketch.between(0.06, 0.26 if abnormal or small else 0.16)
    chromatin = np.exp(
        sketch.between(0.1, 0.24) * sketch.noise(sketch.between(0.13, 0.24))
        + coarse * sketch.noise(sketch.between(0.3, 0.6))
    )
    clumps = sketch.between(0.2, 1.0) * ramp(sketch.noise(0.35), 1.7, 2.4)
    amount = cover * ((thickness + membrane) * chromatin + clumps)
    for _ in range(0 if small else sketch.rng.integers(4 if abnormal else 2)):
        at_um = sketch.between(-0.5, 0.5) * radius_um, sketch.between(-0.4, 0.4) * radius_um
        nucleolus = sketch.oval(sketch.between(0.08, 0.18) * radius_um, 1, at_um)
        amount *= 1 - 0.55 * sketch.fill(nucleolus, 0.4)  # nucleoli hold little DNA
    amount *= item.iod / (float(amount.sum()) * sketch.pitch_um**2)
    return Drawing(tinted(amount, FEULGEN), cover, cover)


def draw_doublet(item: SlideObject, sketch: Sketch) -> Drawing:
    first, second = (
        draw_nucleus(
            part,
            Sketch(
                sketch.slide_x_um - (part.x_um - item.x_um),
                sketch.slide_y_um - (part.y_um - item.y_um),
                sketch.pitch_um,
                part.id,
            ),
        )
        for part in item.parts
    )
    cover = np.maximum(first.cover, second.cover)
    return Drawing(first.density + second.density, cover, cover)


def draw_debris(item: SlideObject, sketch: Sketch) -> Drawing:
    """Black specks, grey or brown flakes and fibres, and ragged lumps of the stain itself."""
    radius_um = item.diameter_um / 2
    if item.variety == "fibre":
        bend = sketch.between(-0.4, 0.4) * sketch.x_um**2 / radius_um
        across = np.abs(sketch.y_um - bend) - sketch.between(0.4, 1.3)
        shape = np.maximum(across, sketch.oval(1.4 * radius_um))
    else:
        shape = sketch.oval(0.85 * radius_um, sketch.between(1, 1.9))
        shape = sketch.uneven(shape, 0.2 * radius_um, 0.22 * radius_um)
    cover = sketch.fill(sketch.uneven(shape, 0.12, 0.25))
    depth = sketch.between(
        *{"speck": (0.8, 2.5), "stain": (0.2, 0.9)}.get(item.variety, (0.1, 0.6))
    )
    amount = cover * depth * np.exp(0.4 * sketch.noise(sketch.between(0.2, 0.9)))
    dirt = (sketch.between(0.7, 1), 1.0, sketch.between(0.9, 1.3))
    return Drawing(tinted(amount, FEULGEN if item.variety == "stain" else dirt), cover, cover * 0)
