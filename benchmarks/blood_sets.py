"""The public blood data sets, as the benchmarks and the finder's training read them."""

import zlib
from pathlib import Path

import cv2
import numpy as np

PIXEL_UM = {
    "cells-barcelona": 0.10,
    "cells-munich": 0.071,
    "fields-bcisc": 0.068,
    "fields-bccd": 0.078,
    "masks-zheng": 0.11,
}
HELD_OUT_BCISC_SLIDES = ("7", "9")


def read_rgb(path: Path) -> np.ndarray:
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def read_mask(folder: Path, image_name: str) -> np.ndarray:
    return cv2.imread(str(folder / Path(image_name).with_suffix(".png")), cv2.IMREAD_GRAYSCALE)


def held_out(data_set: str, image_name: str) -> bool:
    """Whether the finder's training leaves this image out. Only BCISC names its slides."""
    if data_set == "fields-bcisc":
        return image_name.split("_")[1].split("-")[0] in HELD_OUT_BCISC_SLIDES
    if data_set.startswith("cells-"):
        return zlib.crc32(image_name.encode()) % 6 == 0
    return True
