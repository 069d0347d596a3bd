"""True labels from a table, matched to the objects of cases."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from smearscan.app.case.reader import Case
from smearscan.app.io.tables import numbers, read_table
from smearscan.app.learning.labels import Vocabulary, counted
from smearscan.configs.errors import UserError

NO_OBJECT = -1
COLUMNS = {
    "image": ("file", "file name", "image name", "path"),
    "label": ("class", "truth", "true label", "cell type"),
}
BOX = ("x0", "y0", "x1", "y1")
EXTRA = {"case": (), "reject_reason": (), "x_px": ("x",), "y_px": ("y",)} | dict.fromkeys(BOX, ())
UNLABELLED = ("", "unknown", "unidentified")


def table_truths(path: Path, cases: Sequence[Case], notes: list[str]) -> list[pd.DataFrame]:
    """For each case, the `object` (NO_OBJECT where the machine found none) and its `truth`."""
    rows = _read(path, Vocabulary(cases[0].settings), notes)
    images = _images_by_name(cases)
    found = [
        _image_of(f"{path}, line {line}", name, case, images, cases)
        for line, name, case in rows[["image", "case"]].itertuples()
    ]
    rows["found"] = pd.Series(found, rows.index, object)
    if rows["found"].isna().all():
        raise UserError(f"{path} labels no image of these cases. Check its `image` column.")
    if absent := int(rows["found"].isna().sum()):
        notes.append(f"Not scored: {counted(absent, 'row')} whose image is in none of the cases.")
    places = [_places(case) for case in cases]
    pairs: list[list[tuple[int, str]]] = [[] for _ in cases]
    for _, marks in rows.groupby("found"):
        number, image = marks["found"].iloc[0]
        ids = _match(path, marks, places[number].get(image))
        pairs[number] += zip(ids, marks["truth"], strict=True)
    return [pd.DataFrame(each, columns=["object", "truth"]) for each in pairs]


def _read(path: Path, vocabulary: Vocabulary, notes: list[str]) -> pd.DataFrame:
    table = read_table(path, COLUMNS, extra=EXTRA).reindex(
        columns=[*COLUMNS, *EXTRA], fill_value=""
    )
    calls = table["reject_reason"].where(table["reject_reason"] != "", table["label"])
    labelled = ~calls.str.lower().isin(UNLABELLED)
    if not labelled.all():
        notes.append(f"Not scored: {counted((~labelled).sum(), 'row')} without a label.")
    rows = table.loc[labelled, ["image", "case"]]
    rows["truth"] = [vocabulary.read(c, f"{path}, line {n}") for n, c in calls[labelled].items()]
    for axis in "xy":
        point, low, high = (_pixels(path, table.loc[labelled, axis + e]) for e in ("_px", "0", "1"))
        rows[axis] = np.where(np.isnan(point), (low + high) / 2, point)
    return rows


def _pixels(path: Path, cells: "pd.Series[str]") -> NDArray[np.float64]:
    values = numbers(path, cells)
    marked = cells[cells.str.contains(r"[.,]")]
    # Where a column's only marks look like 1,212, they may just as well part thousands.
    if len(marked) and marked.str.fullmatch(r"[1-9]\d?[.,]\d{3}").all():
        raise UserError(
            f"{path}, line {marked.index[0]}: {marked.iloc[0]} may hold thousands or decimals. "
            "Write places as whole pixels, with no separator."
        )
    if len(endless := cells[np.isinf(values)]):
        raise UserError(
            f"{path}, line {endless.index[0]}: {endless.iloc[0]} is no place in pixels."
        )
    return values


def _spellings(name: str) -> list[str]:
    """From the most to the least exact: the path's ever shorter ends, then the bare stem."""
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/").casefold())
    return [*("/".join(path.parts[start:]) for start in range(len(path.parts))), path.stem]


def _images_by_name(cases: Sequence[Case]) -> dict[str, set[tuple[int, str]]]:
    images: dict[str, set[tuple[int, str]]] = {}
    for number, case in enumerate(cases):
        for record in case.fields().values():
            for spelling in _spellings(record.image):
                images.setdefault(spelling, set()).add((number, record.image))
    return images


def _image_of(
    place: str, name: str, case: str, images: dict[str, set[tuple[int, str]]], cases: Sequence[Case]
) -> tuple[int, str] | None:
    for spelling in _spellings(name):
        found = [
            (number, image)
            for number, image in images.get(spelling, ())
            if case.casefold() in ("", cases[number].path.resolve().name.casefold())
        ]
        if len(found) > 1:
            raise UserError(
                f"{place}: several images are called {name}. "
                "Add a `case` column, or name the image with its folder."
            )
        if found:
            return found[0]
    return None


def _places(case: Case) -> dict[object, pd.DataFrame]:
    """By image, each object's place in its file, and how near a mark must be, in pixels."""
    objects, records = case.objects(), case.fields()
    reach_um = case.settings.match_um
    fields = pd.DataFrame(
        [(*record.origin_px, reach_um / record.pixel_um) for record in records.values()],
        index=list(records),
        columns=["x", "y", "reach"],
    )
    places = fields.loc[objects["field"]].set_axis(objects.index).astype(float)
    places[["x", "y"]] += objects[["x_px", "y_px"]].to_numpy()
    return dict(iter(places.groupby(objects["image"])))


def _match(path: Path, marks: pd.DataFrame, objects: pd.DataFrame | None) -> list[int]:
    ids = np.full(len(marks), NO_OBJECT)
    if objects is None:
        return list(ids)
    if marks[["x", "y"]].isna().any(axis=None):
        if len(marks) > 1 or len(objects) > 1:
            raise UserError(
                f"{path}, line {marks.index[-1]}: {marks['image'].iloc[0]} has several cells or "
                "rows. Give each row its place as `x_px` and `y_px`, or use "
                "`analyze --single-cell`."
            )
        return list(objects.index)
    distances = cdist(marks[["x", "y"]], objects[["x", "y"]]) / objects["reach"].to_numpy()
    rows, columns = linear_sum_assignment(np.where(distances <= 1, distances, len(marks) + 1))
    near = distances[rows, columns] <= 1
    ids[rows[near]] = objects.index[columns[near]]
    return list(ids)
