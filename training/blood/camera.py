"""Another laboratory's stain, optics and camera, drawn at random."""

import cv2
import numpy as np
from numpy.random import Generator

from smearscan.pipelines.blood.glass import glass_of_patch
from smearscan.pipelines.blood.view import stain_density
from smearscan.pipelines.field import Floats
from training.blood.inputs import VIEW, VIEW_PX
from training.sampling import log_uniform

GREY = np.full((3, 3), 1 / 3)
HUE_AXIS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / np.sqrt(3)


def random_imaging(transmitted: Floats, random: Generator) -> Floats:
    """The network's view of a VIEW_PX square of transmittance, after random changes."""
    picture = _lamp(_optics(_stain(transmitted, random), random), random)
    picture = _sensor(picture, random)
    # Coloured glare, or a crop with little bare glass, leaves the glass misjudged.
    misjudged = 1 + random.normal(0, 0.05, 3).astype(np.float32) * (random.random() < 0.35)
    view = stain_density(_cut(picture / (glass_of_patch(picture) * misjudged), random), VIEW)
    return view * random.normal(1, 0.06) * random.normal(1, 0.03, 3).astype(np.float32)


def _stain(transmitted: Floats, random: Generator) -> Floats:
    density = -np.log(np.clip(transmitted, 0, 1.2) * 0.95 + 0.05)
    angle = random.normal(0, 0.17)
    saturation = log_uniform(random, 0.5, 1.7)
    mix = GREY + saturation * (np.cos(angle) * (np.eye(3) - GREY) + np.sin(angle) * HUE_AXIS)
    density = cv2.transform(density, mix + random.normal(0, 0.04, (3, 3)))
    # The bend sets pale things (cytoplasm, red cells) against the nucleus, channel by channel.
    bend = np.exp(random.normal(-0.1, 0.25) + random.normal(0, 0.06, 3))
    strength = log_uniform(random, 0.5, 1.3)
    levels = np.linspace(-0.25, 3.75, 256)[:, None]
    curve = np.sign(levels) * (np.hypot(levels, 0.1) ** bend - 0.1**bend) * strength
    steps = cv2.convertScaleAbs(np.maximum(density, -0.25), alpha=255 / 4, beta=255 / 16)
    return cv2.LUT(steps, np.exp(-curve).astype(np.float32)[None])


def _optics(picture: Floats, random: Generator) -> Floats:
    if random.random() < 0.15:
        # Many cameras remove noise in a way that flattens chromatin and keeps edges.
        flat = cv2.medianBlur(picture, 5)
        picture = picture + (flat - picture) * random.uniform(0.5, 1)
    if random.random() < 0.2:
        # A deep stain, or a camera's toe, leaves little to see inside the nucleus.
        smooth = cv2.medianBlur(picture, 5)
        dark = smooth[..., 1] < 1.6 * np.quantile(smooth[::3, ::3, 1], 0.04) + 0.02
        inside = cv2.blur(dark.astype(np.float32), (3, 3))
        level = np.broadcast_to(np.median(smooth[dark], axis=0), picture.shape)
        picture = picture + (level - picture) * inside[..., None] * random.uniform(0.2, 0.7)
    if random.random() < 0.4:
        picture = cv2.GaussianBlur(picture, (0, 0), log_uniform(random, 0.4, 1.6))
    if random.random() < 0.4:
        amount = random.uniform(0.3, 2)
        soft = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.7, 2))
        picture = cv2.addWeighted(picture, 1 + amount, soft, -amount, 0)
    return picture


def _lamp(picture: Floats, random: Generator) -> Floats:
    unevenness = random.normal(0, 0.03, (2, 2, 1)) + random.normal(0, 0.015, (2, 2, 3))
    gain = log_uniform(random, 0.45, 1.0) * random.normal(1, 0.06, 3) * (1 + unevenness)
    glare = random.uniform(0, 0.25) * random.uniform(0.6, 1) * (random.random() < 0.5)
    lamp = cv2.resize(gain.astype(np.float32), (VIEW_PX, VIEW_PX))
    return (picture * (1 - glare) + glare) * lamp


def _sensor(picture: Floats, random: Generator) -> Floats:
    if random.random() < 0.5:
        side = int(random.integers(VIEW_PX // 2, VIEW_PX + 1))
        grain = random.standard_normal((side, side), np.float32) * random.uniform(0, 0.02)
        picture = picture + cv2.resize(grain, (VIEW_PX, VIEW_PX))[..., None]
    counts = cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255)
    if random.random() < 0.3:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 96))]
        counts = cv2.imdecode(cv2.imencode(".jpg", counts, quality)[1], cv2.IMREAD_COLOR)
    return counts.astype(np.float32)


def _cut(transmitted: Floats, random: Generator) -> Floats:
    """Blank the borders, as the edge of a field or of a tight crop does."""
    if random.random() < 0.25:
        for side in range(4):
            np.rot90(transmitted, side)[: max(0, random.integers(-10, 19))] = 1
    return transmitted
