"""Synthetic Feulgen-like and Papanicolaou-like fields, with what the network should say of them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from smearscan.pipelines.dna.finder_network import BLUR_SCALE_UM
from training.nuclei import sprites
from training.nuclei.sprites import PIXEL_UM, Sprite, gaussian, texture
from training.sampling import log_uniform

SIZE = 384
MAPS = ("nucleus", "core", "blur", "debris")


@dataclass
class DrawnObject:
    kind: str
    x_px: int
    y_px: int
    blur_um: float
    at: tuple[slice, slice]
    radius: np.ndarray
    shadow: np.ndarray


class DrawnField:
    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self.light = np.ones((SIZE, SIZE), np.float32)
        self.behind = np.ones((SIZE, SIZE), np.float32)
        """The light left by cytoplasm and all else that has no label."""
        self.drawn: list[DrawnObject] = []
        self.focus_um = log_uniform(rng, 0.12, 0.45 if rng.random() < 0.9 else 2.5)

    def anywhere(self) -> np.ndarray:
        return self.rng.uniform(-2, SIZE * PIXEL_UM + 2, 2)

    def free_place(self, diameter_um: float) -> np.ndarray:
        for _ in range(6):
            place = self.anywhere()
            gaps = [
                np.hypot(t.x_px * PIXEL_UM - place[0], t.y_px * PIXEL_UM - place[1])
                for t in self.drawn
            ]
            if min(gaps, default=99) > diameter_um / 2 + 6:
                break
        return place

    def blur(self, share: float, most_um: float) -> float:
        off = log_uniform(self.rng, 0.4, most_um) if self.rng.random() < share else 0
        return float(np.hypot(self.focus_um, off))

    def add(self, sprite: Sprite, place_um: np.ndarray, blur_um: float, kind: str = "") -> None:
        pad = int(2.6 * blur_um / PIXEL_UM) + 1
        absorbed = np.pad(1 - np.exp(sprite.density * np.float32(-np.log(10))), pad)
        x, y = (int(v) for v in np.round(place_um / PIXEL_UM))
        top, left, size = y - len(absorbed) // 2, x - len(absorbed) // 2, len(absorbed)
        at = np.s_[max(top, 0) : min(top + size, SIZE), max(left, 0) : min(left + size, SIZE)]
        if at[0].start >= at[0].stop or at[1].start >= at[1].stop:
            return
        part = np.s_[at[0].start - top : at[0].stop - top, at[1].start - left : at[1].stop - left]
        shadow = self._spread(absorbed.astype(np.float32), blur_um)
        (self.light if kind else self.behind)[at] *= 1 - shadow[part].clip(0, 0.999)
        if kind:
            radius = np.pad(sprite.radius.astype(np.float32), pad, constant_values=2)
            if blur_um > 1.2:
                radius = np.sqrt(np.clip(2 - 2 * shadow / shadow.max(), 0, None))
            self.drawn.append(DrawnObject(kind, x, y, blur_um, at, radius[part], shadow[part]))

    def _spread(self, absorbed: np.ndarray, blur_um: float) -> np.ndarray:
        if blur_um < 0.6 or self.rng.random() < 0.5:
            return gaussian(absorbed, blur_um)
        width = 2 * round(1.9 * blur_um / PIXEL_UM) + 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width)).astype(np.float32)
        return gaussian(cv2.filter2D(absorbed, -1, disc / disc.sum()), 0.3)

    def beside(self, place_um: np.ndarray, distance_um: float) -> np.ndarray:
        turn = self.rng.uniform(0, 2 * np.pi)
        return place_um + distance_um * np.array([np.cos(turn), np.sin(turn)])


def feulgen(rng: Generator) -> DrawnField:
    scene = DrawnField(rng)
    size_2c, od_2c = rng.uniform(6.5, 11.0), log_uniform(rng, 0.1, 0.65)
    abnormal, tint = rng.choice([0.1, 0.3, 0.6]), rng.choice([0, 0, log_uniform(rng, 0.005, 0.06)])

    def epithelial() -> tuple[Sprite, float]:
        odd = rng.random() < abnormal
        dna = log_uniform(rng, 1.2, 9) if odd else 1.0
        size = min(size_2c * dna ** rng.uniform(0.25, 0.55) * rng.lognormal(0, 0.1), 28)
        od = od_2c * dna * (size_2c / size) ** 2
        aspect = 1 + abs(rng.normal(0, 0.42 if odd else 0.3))
        return sprites.nucleus(rng, size, od, aspect, rng.uniform(0, 0.075 if odd else 0.04)), size

    def leukocyte() -> tuple[Sprite, float]:
        size = np.clip(size_2c * rng.uniform(0.52, 0.74), 4.2, 6.8)
        od = min(od_2c * (size_2c / size) ** 2, 1.4)
        if rng.random() < 0.2:
            return sprites.lobed_nucleus(rng, od), 6.0
        return sprites.nucleus(rng, size, od, rng.uniform(1, 1.2), rng.uniform(0, 0.025)), size

    for _ in range(rng.integers(6, 22)):
        kind = "leukocyte" if rng.random() < 0.2 else "epithelial"
        sprite, size = leukocyte() if kind == "leukocyte" else epithelial()
        place, blur = scene.free_place(size), scene.blur(0.2, 7.0)
        scene.add(sprite, place, blur, kind)
        if tint and kind == "epithelial" and rng.random() < 0.5:
            scene.add(sprites.cytoplasm(rng, rng.uniform(25, 55), tint), place, blur)
        for _ in range(rng.choice([0, 1, 2], p=[0.7, 0.28, 0.02])):
            kind = "leukocyte" if rng.random() < 0.15 else "epithelial"
            other, other_size = leukocyte() if kind == "leukocyte" else epithelial()
            gap = rng.uniform(0.25, 1.1) * (size + other_size) / 2
            scene.add(other, scene.beside(place, gap), blur, kind)
    _litter(scene, 8.0, 0.3)
    return scene


def papanicolaou(rng: Generator) -> DrawnField:
    scene = DrawnField(rng)
    scene.focus_um = max(scene.focus_um, log_uniform(rng, 0.2, 0.8))
    scale, stain = rng.uniform(0.7, 1.2), log_uniform(rng, 0.06, 0.24)
    for _ in range(rng.integers(3, 7)):
        centre, cells = scene.anywhere(), int(log_uniform(rng, 1, 12))
        spread, small = rng.uniform(5, 11) * cells**0.5, rng.random() < 0.3
        for _ in range(cells):
            diameter = scale * (rng.uniform(16, 32) if small else rng.uniform(30, 62))
            od = stain * rng.lognormal(0.2 if small else 0, 0.4) / max(cells / 5, 1) ** 0.5
            _squame(scene, centre + rng.normal(0, spread, 2), diameter, od, scale)
    for _ in range(rng.poisson(1.2)):
        centre = scene.anywhere()
        for _ in range(int(log_uniform(rng, 1, 9))):
            place, od = centre + rng.normal(0, 12, 2), log_uniform(rng, 0.4, 1.2)
            blur = scene.blur(0.2, 1.5)
            if rng.random() < 0.65:
                sprite = sprites.lobed_nucleus(rng, od * rng.uniform(0.3, 1))
            else:
                sprite = sprites.nucleus(rng, scale * rng.uniform(3.2, 5.8), od * 1.2, 1.15, 0.04)
            scene.add(sprite, place, blur, "leukocyte")
            if rng.random() < 0.6:
                body = sprites.nucleus(
                    rng, rng.uniform(6.5, 11), stain * rng.uniform(0.4, 1.3), 1.15, 0.04
                )
                scene.add(body, place, blur)
    _litter(scene, 1.0, 1.5)
    return scene


def _squame(
    scene: DrawnField, place: np.ndarray, diameter_um: float, od: float, scale: float
) -> None:
    rng, blur = scene.rng, scene.blur(0.3, 1.8)
    scene.add(sprites.cytoplasm(rng, diameter_um, od), place, blur)
    place = place + rng.normal(0, diameter_um * 0.07, 2)
    for _ in range(rng.choice([0, 1, 2], p=[0.1, 0.86, 0.04])):
        kind = rng.random()
        if kind < 0.22:  # pyknotic
            size, dense = rng.uniform(4.3, 6.8), log_uniform(rng, 0.22, 0.8)
        else:
            size = rng.uniform(6.5, 10.5) if kind < 0.93 else rng.uniform(10, 17)
            dense = log_uniform(rng, 0.08, 0.5)
        size = min(size * scale, diameter_um * 0.6)
        aspect = 1.03 + min(rng.exponential(0.7 if kind < 0.22 else 0.38), 2.8)
        rough = log_uniform(rng, 0.008, 0.07)
        scene.add(sprites.nucleus(rng, size, dense, aspect, rough), place, blur, "epithelial")
        if rng.random() < 0.12:  # a perinuclear halo
            halo = sprites.nucleus(rng, size * rng.uniform(1.3, 2), -od * 0.4, 1.1, 0.04)
            scene.add(halo, place, blur + 0.3)
        place = scene.beside(place, size * rng.uniform(0.7, 1.3))


def _litter(scene: DrawnField, debris: float, flocs: float) -> None:
    rng = scene.rng
    for _ in range(rng.poisson(debris)):
        scene.add(sprites.debris(rng), scene.anywhere(), scene.blur(0.15, 1.1), "debris")
    for _ in range(rng.poisson(flocs)):
        scene.add(sprites.floc(rng), scene.anywhere(), scene.blur(0.3, 2.0))
    for _ in range(rng.poisson(3)):
        speck = sprites.nucleus(rng, rng.uniform(0.7, 2.6), log_uniform(rng, 0.1, 1.2), 1.4, 0.1)
        scene.add(speck, scene.anywhere(), scene.blur(0.3, 1.5))
    for _ in range(rng.poisson(1.5)):
        dust = sprites.nucleus(rng, log_uniform(rng, 3, 14), rng.uniform(0.004, 0.04), 1, 0)
        scene.add(dust, scene.anywhere(), rng.uniform(0.4, 1.6))


def photograph(scene: DrawnField) -> np.ndarray:
    """What a camera gives, with the blank at about 1."""
    rng = scene.rng
    glare = rng.uniform(0, 0.06)
    # Stain reaches the inside of a clump poorly, so layers of cytoplasm do not simply add up.
    deepest = rng.uniform(1.0, 2.4)
    behind = np.exp(deepest * np.tanh(np.log(scene.behind.clip(1e-4)) / deepest))
    light = (scene.light * behind * (1 - glare) + glare) * np.exp(0.004 * texture(rng, SIZE, 8, 16))
    if rng.random() < 0.3:
        light = light ** rng.uniform(0.55, 1)
    if rng.random() < 0.3:  # refraction's bright fringes, or a camera's sharpening
        light = light + rng.uniform(0.1, 0.8) * (light - gaussian(light, rng.uniform(0.5, 1.2)))
    axis = np.linspace(-0.5, 0.5, SIZE, dtype=np.float32)
    light = light.clip(0) * (1 + rng.normal(0, 0.06) * axis + rng.normal(0, 0.06) * axis[:, None])
    noise = rng.standard_normal(light.shape, np.float32) * np.sqrt(light + 0.1)
    return (light + log_uniform(rng, 0.002, 0.015) * noise).astype(np.float32)


def targets(scene: DrawnField) -> np.ndarray:
    """The `MAPS`, from 0 to 1, at the scene's own scale."""
    maps = np.zeros((len(MAPS), SIZE, SIZE), np.float32)
    nucleus, core, blur, debris = maps
    for item in sorted(scene.drawn, key=lambda item: -item.blur_um):
        inside, at = item.radius < 1, item.at
        if item.kind == "debris":
            debris[at][inside] = 1
        else:
            nucleus[at][inside] = 1
            core[at] = np.maximum(core[at], 1 - (item.radius / 0.8) ** 2)
            blur[at][inside] = min(item.blur_um / BLUR_SCALE_UM, 1) ** 0.5
    return maps


def scene_of(seed: int) -> DrawnField:
    rng = np.random.default_rng(seed)
    return feulgen(rng) if seed % 2 else papanicolaou(rng)
