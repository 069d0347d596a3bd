"""Synthetic fields at the network's scale, kept on disk between runs."""

from pathlib import Path

import cv2
import numpy as np

from training.nuclei import scenes

SIZE = scenes.SIZE // 2


def example(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Light (SIZE, SIZE), and the maps (6, SIZE, SIZE) in 255ths."""
    scene = scenes.scene_of(seed)
    light, *maps = (
        cv2.resize(plane, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
        for plane in (scenes.photograph(scene), *scenes.targets(scene))
    )
    return light.astype(np.float16), np.round(np.stack(maps) * 255).astype(np.uint8)


def synthetic(seeds: range, cache: Path) -> tuple[np.ndarray, np.ndarray]:
    path = cache / f"scenes-{seeds.start}-{seeds.stop}.npz"
    if not path.exists():
        lights, maps = zip(*map(example, seeds), strict=True)
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, lights=np.stack(lights), maps=np.stack(maps))
    with np.load(path) as stored:
        return stored["lights"], stored["maps"]
