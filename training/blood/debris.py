"""What a finder may take for a cell: precipitated stain, and dirt."""

import cv2
import numpy as np
from numpy.random import Generator

from smearscan.pipelines.field import Floats
from training.blood.cell_shape import VIEW_STEP_UM
from training.blood.inputs import VIEW_PX


def with_deposit(ground: Floats, random: Generator) -> Floats:
    """A swarm of grains near the middle, which may merge into a solid lump."""
    spread_um, grain_um = random.uniform(1, 4, 2), random.uniform(0.2, 0.9)
    count = int(np.clip(random.uniform(0.8, 6) * spread_um.prod() / grain_um**2, 8, 600))
    middle_um = VIEW_PX * VIEW_STEP_UM / 2 + random.normal(0, 1, 2)
    swarm = np.zeros((VIEW_PX, VIEW_PX), np.uint8)
    for place_um in random.normal(middle_um, spread_um, (count, 2)):
        x, y, radius = np.append(place_um, grain_um * random.uniform(0.5, 1.5)) * 8 / VIEW_STEP_UM
        cv2.circle(swarm, (round(x), round(y)), round(radius), (255,), -1, shift=3)
    depth = cv2.GaussianBlur(swarm, (0, 0), random.uniform(0.4, 1.2)) / np.float32(255)
    colour = random.uniform(1.3, 4) * np.array([random.uniform(0.6, 1), 1, random.uniform(0.4, 1)])
    return ground * np.exp(-depth[..., None] * colour, dtype=np.float32)
