"""Synthetic examples for both networks, kept on disk between runs."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from training.nuclei import objects, scenes
from training.outputs import output_path

SIZE = scenes.SIZE // 2


def render(seeds: range, finder: Path | None) -> dict[str, np.ndarray]:
    """The finder's `lights` (N, SIZE, SIZE) and `maps` in 255ths. A finder adds the sorter's."""
    lights, maps, found = [], [], []
    for seed in seeds:
        scene = scenes.scene_of(seed)
        planes = scenes.photograph(scene), *scenes.targets(scene)
        light, *marks = (cv2.resize(p, (SIZE, SIZE), interpolation=cv2.INTER_AREA) for p in planes)
        lights.append(light.astype(np.float16))
        maps.append(np.round(np.stack(marks) * 255).astype(np.uint8))
        if finder:
            found += objects.of_scene(scene, planes[0], finder)
    both = {"lights": np.stack(lights), "maps": np.stack(maps)}
    return both | objects.stacked(found) if finder else both


def load(paths: list[Path], *names: str) -> list[np.ndarray]:
    return [np.concatenate([np.load(path)[name] for path in paths]) for name in names]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=output_path)
    parser.add_argument("--seeds", type=int, nargs=2, required=True)
    parser.add_argument("--finder", type=Path, help="finds the objects that the sorter learns from")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    np.savez(options.out, **render(range(*options.seeds), options.finder))


if __name__ == "__main__":
    main()
