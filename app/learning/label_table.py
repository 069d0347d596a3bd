"""True labels from a table, matched to the objects of cases."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from smearscan.app.case.reader import Case
from smearscan.app.io.tables.cells import numbers
from smearscan.app.io.tables.reader import read_table
from smearscan.app.io.tables.sheet import Layout
from smearscan.app.io.tables.table import Table, lines_text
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
    """For each case, the `object` (NO_OBJECT where the machine found none), its `truth` and its
    `true_subtype`."""
    table = read_table(path, Layout(COLUMNS, EXTRA))
    table.cells = table.cells.reindex(columns=[*COLUMNS, *EXTRA], fill_value="")
    _leave_out_other_cases(table, cases)
    rows = _marks(table)
    rows["found"] = _find_images(table, rows, cases)
    vocabularies = [Vocabulary(case.settings) for case in cases]
    rows[["truth", "true_subtype"]] = [
        vocabularies[found[0]].read_call(text, f"{path}, line {line}")
        for line, text, found in rows[["truth", "found"]].itertuples()
    ]
    rows = _without_repeats(table, rows)
    places = [_places(case) for case in cases]
    pairs: list[list[tuple[int, str, str]]] = [[] for _ in cases]
    surplus = [case.observations().index.difference(case.objects().index) for case in cases]
    again = pd.Series(False, table.cells.index)
    for _, marks in rows.groupby("found"):
        number, image = marks["found"].iloc[0]
        marks = marks.assign(object=_match(path, marks, places[number].get(image)))
        again[marks.index] = twice = marks["object"].isin(surplus[number])
        pairs[number] += marks.loc[~twice, ["object", "truth", "true_subtype"]].itertuples(False)
    table.leave_out(again, "of a cell that is counted in another image")
    notes += table.account()
    return [pd.DataFrame(each, columns=["object", "truth", "true_subtype"]) for each in pairs]


def _leave_out_other_cases(table: Table, cases: Sequence[Case]) -> None:
    """One table may serve many cases, if it says which case each row is of."""
    stated = table.cells["case"].map(_folded)
    names = [_case_name(case) for case in cases]
    others = table.cells["case"][~stated.isin(["", *names])]
    # A case that no row names may well be one of those, misspelt or wrongly decoded.
    if len(others) and (unnamed := sorted(set(names) - set(stated))):
        raise table.fault(
            others.index[0],
            f"the case {others.iloc[0]!r} was not given, and no row names {unnamed[0]!r}. "
            "Correct the `case` column, or give only the cases that it names.",
        )
    for name in others.unique():
        table.leave_out(table.cells["case"] == name, f"of the case {name!r}, which was not given")


def _marks(table: Table) -> pd.DataFrame:
    """Each labelled row's image, case, truth as it is written, and place."""
    path, cells = table.path, table.cells
    calls = cells["reject_reason"].where(cells["reject_reason"] != "", cells["label"])
    labelled = ~calls.str.lower().isin(UNLABELLED)
    table.leave_out(~labelled, "without a label")
    rows = table.cells[["image", "case"]]
    rows["truth"] = calls[labelled]
    for axis in "xy":
        point, low, high = (_pixels(path, table.cells[axis + e]) for e in ("_px", "0", "1"))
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


def _find_images(table: Table, rows: pd.DataFrame, cases: Sequence[Case]) -> "pd.Series[Any]":
    """Each row's case, by number, and image. A row that names none of them is an error."""
    images, names = _images_by_name(cases), [_case_name(case) for case in cases]
    found = [
        _image_of(f"{table.path}, line {line}", name, case, images, names)
        for line, name, case in rows[["image", "case"]].itertuples()
    ]
    absent = rows["image"][[each is None for each in found]]
    if len(absent):
        extent = (
            "The table labels no image of these cases"
            if len(absent) == len(rows)
            else f"This holds for {counted(len(absent), 'row')} ({lines_text(absent.index)})"
        )
        garbled = "" if absent.iloc[0].isascii() else " If it is garbled, save the table as UTF-8."
        raise table.fault(
            absent.index[0],
            f"none of the cases has an image {absent.iloc[0]!r}. {extent}. Correct the name, or "
            f"say in a `case` column which rows are of other cases.{garbled}",
        )
    if not found:
        raise UserError(f"{table.path} labels no image of these cases. Check its `label` column.")
    return pd.Series(found, rows.index, object)


def _without_repeats(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """A second mark on one place would count as a cell that the machine missed."""
    repeats = rows.duplicated(["found", "x", "y", "truth"]) & rows["x"].notna()
    table.leave_out(repeats, "repeating an earlier one")
    rows = rows[~repeats]
    for line in rows.index[rows.duplicated(["found", "x", "y"]) & rows["x"].notna()]:
        raise table.fault(line, "an earlier row gives this place another label. Keep only one.")
    return rows


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _case_name(case: Case) -> str:
    return _folded(case.path.resolve().name)


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(_folded(name).replace("\\", "/"))


def _spellings(name: str) -> list[str]:
    """From the most to the least exact: the path's ever shorter ends, then the bare stem."""
    path = _path(name)
    ends = ["/".join(path.parts[start:]) for start in range(len(path.parts))]
    # The 2 of `cell.2` is no file type.
    return [*ends, path.stem] if path.suffix[1:2].isalpha() else ends


def _same_folders(name: str, image: str) -> bool:
    """As far as both name them: `a/1.png` is not `b/1.png`."""
    folders = (reversed(_path(each).parent.parts) for each in (name, image))
    return all(one == other for one, other in zip(*folders, strict=False))


def _images_by_name(cases: Sequence[Case]) -> dict[str, set[tuple[int, str]]]:
    images: dict[str, set[tuple[int, str]]] = {}
    for number, case in enumerate(cases):
        for record in case.fields().values():
            for spelling in _spellings(record.image):
                images.setdefault(spelling, set()).add((number, record.image))
    return images


def _image_of(
    place: str, name: str, case: str, images: dict[str, set[tuple[int, str]]], cases: Sequence[str]
) -> tuple[int, str] | None:
    for spelling in _spellings(name):
        found = [
            (number, image)
            for number, image in images.get(spelling, ())
            if _folded(case) in ("", cases[number]) and _same_folders(name, image)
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
    objects, records = case.observations(), case.fields()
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
    if len(unplaced := marks.index[marks[["x", "y"]].isna().any(axis=1)]):
        if len(marks) > 1 or len(objects) > 1:
            raise UserError(
                f"{path}, line {unplaced[-1]}: {marks['image'].iloc[0]} has several cells or "
                "rows. Give each row its place as `x_px` and `y_px`, or use "
                "`analyze --single-cell`."
            )
        return list(objects.index)
    distances = cdist(marks[["x", "y"]], objects[["x", "y"]]) / objects["reach"].to_numpy()
    rows, columns = linear_sum_assignment(np.where(distances <= 1, distances, len(marks) + 1))
    near = distances[rows, columns] <= 1
    ids[rows[near]] = objects.index[columns[near]]
    return list(ids)
