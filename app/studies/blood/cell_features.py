"""The sixteen features of a folder of labelled single cells."""

from pathlib import Path

import pandas as pd

from smearscan.app.io.images.reader import naming, read_image
from smearscan.app.io.tables.reader import read_table
from smearscan.app.io.tables.sheet import Layout
from smearscan.app.learning.labels import Vocabulary
from smearscan.configs.errors import UserError
from smearscan.pipelines.blood.published.features import FEATURES, measure
from smearscan.pipelines.blood.segmentation import FINDERS, outline_cells
from smearscan.pipelines.field import Field
from smearscan.pipelines.registry import build_protocol, choose_recipe

NORMAL = ("neutrophil", "lymphocyte", "monocyte", "eosinophil", "basophil")


def measure_folder(folder: Path, pixel_um: float, finder: str) -> pd.DataFrame:
    """The `label` and features of each blast and normal leukocyte that `labels.csv` lists."""
    if finder not in FINDERS:
        raise UserError(f"There is no finder {finder!r}. Choose {' or '.join(FINDERS)}.")
    protocol, listing = build_protocol(choose_recipe("blood")), folder / "labels.csv"
    protocol.check_images(pixel_um, colour=True)
    vocabulary = Vocabulary(protocol.settings)
    table = read_table(listing, Layout({"image": ("file",), "label": ("class",)})).cells
    labels = [vocabulary.read(text, f"{listing}, line {n}") for n, text in table["label"].items()]
    rows = []
    for (line, image), label in zip(table["image"].items(), labels, strict=True):
        if not (path := folder / "images" / image).is_file():
            raise UserError(f"{listing}, line {line}: {folder / 'images'} has no image {image!r}.")
        if label in (*NORMAL, "blast"):
            picture = read_image(path)
            with naming(path):
                protocol.check_images(pixel_um, colour=picture.pixels.ndim == 3)
            crop = Field(picture.pixels, pixel_um, picture.white_level, single_cell=True)
            (cell,), _ = outline_cells(crop, finder)
            rows.append({"label": label, **measure(cell)})
    return pd.DataFrame(rows, columns=["label", *FEATURES])
