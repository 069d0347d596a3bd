"""Fields of the two cameras' sizes, cut and pieced together from public images."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pandas as pd


def leukaemic_sized(data: Path) -> Iterator[np.ndarray]:
    """4080×3072 BGR at 0.068 µm, each from fifteen pieces of BCISC around a leukocyte."""
    cells = pd.read_csv(data / "fields-bcisc/cells.csv").drop_duplicates("image")
    cells = cells.sample(frac=1, random_state=0)
    for start in range(0, len(cells) - 14, 15):
        pieces = []
        for cell in cells[start : start + 15].itertuples():
            image = cv2.imread(str(data / "fields-bcisc/images" / cell.image))
            left = np.clip((cell.x0 + cell.x1 - 816) // 2, 0, image.shape[1] - 816)
            top = np.clip((cell.y0 + cell.y1 - 1024) // 2, 0, image.shape[0] - 1024)
            pieces.append(image[top : top + 1024, left : left + 816])
        yield np.vstack([np.hstack(pieces[row : row + 5]) for row in (0, 5, 10)])


def healthy_sized(data: Path) -> Iterator[np.ndarray]:
    """4080×3072 BGR at 0.068 µm, each from four whole fields of BCISC, with about four cells."""
    paths = sorted((data / "fields-bcisc/images").iterdir())
    for start in range(8):
        pieces = [cv2.imread(str(path)) for path in paths[start * 3 :: 25][:4]]
        yield np.vstack([np.hstack(pieces[:2]), np.hstack(pieces[2:])])[:, :4080]


def rearranged(image: np.ndarray, seed: int) -> np.ndarray:
    """The same cells in other places, so that it is no copy: four bands, each rolled sideways."""
    rng = np.random.default_rng(seed)
    bands = np.array_split(np.roll(image, rng.integers(len(image)), axis=0), 4)
    return np.vstack([np.roll(band, rng.integers(image.shape[1]), axis=1) for band in bands])


def oral(data: Path) -> Iterator[np.ndarray]:
    """1360×1024 BGR at 0.25 µm, with about five nuclei."""
    for path in sorted((data / "nuclei-oral/images").iterdir()):
        image = cv2.imread(str(path))
        for top, left in product((0, 1024, 2048), range(0, 4 * 1360, 1360)):
            yield image[top : top + 1024, left : left + 1360]


def cervical(data: Path) -> Iterator[np.ndarray]:
    """1360×1024 grey at 0.254 µm, with about thirty nuclei."""
    for path in sorted((data / "nuclei-cervix93/images").iterdir()):
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        yield cv2.resize(image, (1360, 1024), interpolation=cv2.INTER_CUBIC)
