"""Patches of smear with known masks: real pictures, and clumps composed of real cells."""

from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from smearscan.pipelines.blood.reduced import GLASS
from training.blood_finder.masked_images import SCENE_UM, UNKNOWN, MaskedImage
from training.blood_finder.sprites import (
    SPRITE_PX,
    deposit,
    restain,
    smudged,
    spread_out,
    sprite_of,
    thin_rimmed,
)

Choice = TypeVar("Choice")
SCENE_PX = 160
PLATELET_UM = 2.3
"""The radius of the largest platelet that the finder is taught to pass over."""
_ROUND = ("blast", "lymphocyte", "reactive_lymphocyte")
_GRID = np.indices((SCENE_PX, SCENE_PX), np.float32)[::-1]


class Composer:
    def __init__(self, pictures: list[MaskedImage], rng: Generator) -> None:
        self.rng = rng
        sprites = [s for each in pictures if (s := sprite_of(each))]
        self.platelets = [each for each in sprites if each.label == "platelet"]
        self.cells = [each for each in sprites if each.label not in ("platelet", "smudge")]
        self.round_cells = [each for each in self.cells if each.label in _ROUND]
        self.grounds: dict[str, list[MaskedImage]] = {}
        for each in pictures:
            self.grounds.setdefault(each.source, []).append(each)

    def scene(self) -> MaskedImage:
        rng = self.rng
        grounds = self._pick(list(self.grounds.values()))
        crowded = rng.random() < 0.48
        ground = self._pick(grounds)
        scene = self._view(ground, on_cell=not crowded and rng.random() < 0.6)
        if rng.random() < 0.17:
            self._heap_red_cells(scene, ground)
        if ground.label == "platelet":
            _unmark_platelets(scene)
        if rng.random() < 0.3:
            self._add_platelets(scene)
        if rng.random() < 0.12:
            self._add_remnant(scene)
        if crowded:
            self._add_clump(scene)
        if rng.random() < 0.6:
            scene = restain(rng, scene)
        return replace(scene, pixels=deposit(rng, scene.pixels)) if rng.random() < 0.2 else scene

    def _pick(self, choices: list[Choice]) -> Choice:
        return choices[self.rng.integers(len(choices))]

    def _view(self, picture: MaskedImage, on_cell: bool) -> MaskedImage:
        rng, size = self.rng, np.array(picture.cells.shape[::-1])
        centre = size / 2 + rng.uniform(-1, 1, 2) * np.maximum(size / 2 - SCENE_PX / 2, 25)
        if on_cell and size.min() > 2 * SCENE_PX and picture.cells.any():
            centre = self._pick(cv2.findNonZero(picture.cells)).ravel() + rng.uniform(-55, 55, 2)
        elif size.min() > 2 * SCENE_PX and rng.random() < 0.25:
            blue = cv2.blur(picture.pixels[::8, ::8, 2], (5, 5))
            glare = 8 * np.array(cv2.minMaxLoc(blue)[3])
            centre = glare + rng.uniform(-45, 45, 2)
        turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), np.exp(rng.uniform(-0.3, 0.35)))
        turn[0] *= np.exp(rng.normal(0, 0.08))
        turn[:, 2] = SCENE_PX / 2 - turn[:, :2] @ centre

        def warp(plane: np.ndarray, method: int) -> np.ndarray:
            return cv2.warpAffine(plane, turn, (SCENE_PX,) * 2, None, method, cv2.BORDER_REFLECT)

        # Mirrored cells are merged or misshapen, so nothing is learnt from them.
        inside = cv2.warpAffine(np.ones_like(picture.cells), turn, (SCENE_PX,) * 2) > 0
        cells, nuclei = (warp(m, cv2.INTER_NEAREST) for m in (picture.cells, picture.nuclei))
        mirrored = ~inside & (cv2.dilate(cells, np.ones((3, 3))) > 0)
        cells[mirrored] = nuclei[mirrored] = UNKNOWN
        return MaskedImage(warp(picture.pixels, cv2.INTER_LINEAR), cells, nuclei)

    def _heap_red_cells(self, scene: MaskedImage, ground: MaskedImage) -> None:
        """The thick part: more layers of the same red cells, around the leukocytes."""
        for _ in range(self.rng.integers(1, 5)):
            layer = self._view(ground, on_cell=False)
            leukocytes = cv2.dilate(layer.cells, np.ones((7, 7))) | scene.cells
            depth = cv2.blur((leukocytes == 0).astype(np.float32), (5, 5))[..., None]
            passed = (layer.pixels / np.float32(GLASS)).clip(0, 1)
            scene.pixels[:] = scene.pixels * (1 - self.rng.uniform(0.5, 1) * depth * (1 - passed))

    def _add_platelets(self, scene: MaskedImage) -> None:
        rng = self.rng
        centre, count = rng.uniform(0, SCENE_PX, 2), rng.choice([1, 1, 2, 4, 9])
        for _ in range(count):
            sprite = self._pick(self.platelets)
            radius_um = rng.uniform(1.0, PLATELET_UM if count < 3 else 1.9)
            zoom = radius_um / SCENE_UM / _radius_px(sprite)
            place = centre + rng.normal(0, 10, 2)
            self._paste(scene, sprite, self._plain_map(place, zoom), 0, scene.cells == 0)

    def _add_remnant(self, scene: MaskedImage) -> None:
        """A faint film, left by a cell that burst, is no cell."""
        sprite = self._pick(self.round_cells)
        remnant = smudged(self.rng, sprite, (0.1, 0.27))
        if remnant is not sprite:
            place = self.rng.uniform(0, SCENE_PX, 2)
            mapping = self._plain_map(place, self.rng.uniform(0.6, 1.5))
            self._paste(scene, remnant, mapping, 0, scene.cells == 0)

    def _add_clump(self, scene: MaskedImage) -> None:
        rng = self.rng
        leukaemic, squeezed = rng.random() < 0.62, rng.random() < 0.5
        zoom = rng.uniform(0.6, 1.1) if leukaemic else rng.uniform(0.75, 1.45)
        shrunken = not leukaemic and rng.random() < 0.4
        taken = [
            (np.argwhere(body).mean(axis=0)[::-1], np.sqrt(body.sum() / np.pi))
            for number in np.unique(scene.cells)
            if 0 < number < UNKNOWN and (body := scene.cells == number).any()
        ]
        first, chosen = len(taken), []
        for _ in range(rng.integers(2, 10) if leukaemic else rng.integers(1, 4)):
            sprite, scale = self._clump_cell(leukaemic), zoom * rng.uniform(0.88, 1.12)
            if shrunken:
                # In a thick smear even a neutrophil rounds up to the size of a red cell.
                scale = rng.uniform(2.7, 4.8) / SCENE_UM / _radius_px(sprite)
            scale = max(scale, 2.7 / SCENE_UM / _radius_px(sprite))
            place = self._touching(taken, _radius_px(sprite) * scale, 0.68 if squeezed else 0.78)
            if place is not None:
                taken.append((place, _radius_px(sprite) * scale))
                chosen.append((sprite, scale))
        for index, (sprite, scale) in enumerate(chosen, first):
            squeeze = _squeeze(index, taken) if squeezed else 1.0
            mapping = self._plain_map(taken[index][0], scale * squeeze)
            self._paste(scene, sprite, mapping, 200 + index, True)

    def _clump_cell(self, leukaemic: bool) -> MaskedImage:
        sprite = self._pick(self.round_cells if leukaemic else self.cells)
        chance = self.rng.random()
        if chance < 0.08:
            return smudged(self.rng, sprite)
        if chance < 0.4:
            return (thin_rimmed if leukaemic else spread_out)(self.rng, sprite)
        return sprite

    def _touching(self, taken: list, radius: float, closest: float) -> np.ndarray | None:
        rng = self.rng
        if not taken:
            return rng.uniform(30, SCENE_PX - 30, 2)
        for _ in range(12):
            (centre, other), angle = self._pick(taken), rng.uniform(0, 2 * np.pi)
            reach = (radius + other) * rng.uniform(closest, 1.04)
            place = centre + reach * np.array([np.cos(angle), np.sin(angle)])
            apart = all(np.hypot(*(place - c)) >= closest * (radius + r) for c, r in taken)
            if apart and np.abs(place - SCENE_PX / 2).max() < SCENE_PX / 2 + 5:
                return place
        return None

    def _plain_map(self, place: np.ndarray, zoom: float | np.ndarray) -> np.ndarray:
        """For each pixel of the scene, the pixel of a turned sprite that it shows."""
        x, y = (_GRID - place.astype(np.float32)[:, None, None]) / np.float32(zoom)
        angle = self.rng.uniform(0, 2 * np.pi)
        cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
        return cv2.merge([cos * x - sin * y + SPRITE_PX / 2, sin * x + cos * y + SPRITE_PX / 2])

    def _paste(
        self,
        scene: MaskedImage,
        sprite: MaskedImage,
        mapping: np.ndarray,
        number: int,
        allowed: np.ndarray | bool,
    ) -> None:
        body = cv2.remap(sprite.cells, mapping, None, cv2.INTER_NEAREST) * allowed
        weight = cv2.GaussianBlur(body.astype(np.float32), (5, 5), self.rng.uniform(0.4, 1.1))
        pixels = cv2.remap(sprite.pixels, mapping, None, cv2.INTER_LINEAR)
        scene.pixels[:] = cv2.blendLinear(pixels, scene.pixels, weight, 1 - weight)
        if number:
            scene.cells[body > 0] = number
            nucleus = cv2.remap(sprite.nuclei, mapping, None, cv2.INTER_NEAREST)
            np.copyto(scene.nuclei, nucleus, where=body > 0)


def _unmark_platelets(scene: MaskedImage) -> None:
    """A platelet is background. A giant one is left open: shrunken leukocytes look the same."""
    platelet = (scene.cells > 0) & (scene.cells != UNKNOWN)
    giant = platelet.sum() > np.pi * (PLATELET_UM / SCENE_UM) ** 2
    scene.cells[platelet] = scene.nuclei[platelet] = UNKNOWN if giant else 0


def _radius_px(sprite: MaskedImage) -> float:
    return float(np.sqrt(max(cv2.countNonZero(sprite.cells), 1) / np.pi))


def _squeeze(index: int, discs: list) -> np.ndarray:
    """How much a cell shrinks in each direction so as to lie flat against its neighbours."""
    centre, radius = discs[index]
    x, y = _GRID - centre.astype(np.float32)[:, None, None]
    length, excess = np.hypot(x, y) + 1e-3, np.ones_like(x)
    for other, other_radius in discs[:index] + discs[index + 1 :]:
        (dx, dy), apart = (other - centre).tolist(), float(np.hypot(*(other - centre)))
        if apart < radius + other_radius:
            wall = float(apart * radius / (radius + other_radius)) + 1
            excess = np.maximum(excess, (x * dx + y * dy) / length * float(radius / apart / wall))
    return 1 / excess
