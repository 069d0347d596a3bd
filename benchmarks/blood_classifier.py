"""The default blood classifier on cells that it was not trained on, outlined by the finder.

BCISC is scored only with `--without-bcisc`, the network that `training.blood.train` writes first.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks.blood_cells import Cells, outlined, scored_cells
from benchmarks.candidates import blood_candidate
from benchmarks.tables import print_table, share
from smearscan.pipelines.blood.bundles import BUNDLES
from smearscan.pipelines.blood.classifier import CellClassifier
from smearscan.pipelines.model import Model
from training.blood.simulated import simulated_cells
from training.datasets.labelled import centre_of

LEFT_OUT = ("BCISC", "Zheng")
LYMPHOBLAST_UM = 11.0
"""The median diameter of the lymphoblasts of Bodzas et al."""
SIMULATED_SEEDS = range(100, 106)


def calls_of(model: Model, cells: Cells) -> pd.DataFrame:
    classifier, rows = CellClassifier(model), []
    for field, cell in cells:
        start = time.thread_time()
        (call,) = classifier.classify(field, np.array([[cell.x_px, cell.y_px]]), [cell.outline_px])
        rows.append(asdict(call) | {"truth": cell.label, "ms": 1000 * (time.thread_time() - start)})
    calls = pd.DataFrame(rows)
    return calls.assign(right=calls.label == calls.truth, blast=calls.label == "blast")


def with_wrong_pixel_size(cells: Cells, factor: float) -> Cells:
    return ((replace(field, pixel_um=field.pixel_um * factor), cell) for field, cell in cells)


def shrunk_blasts(cells: Cells) -> Cells:
    for field, cell in cells:
        if cell.label == "blast":
            diameter_px = 2 * np.sqrt(cv2.contourArea(cell.outline_px) / np.pi)
            yield replace(field, pixel_um=LYMPHOBLAST_UM / diameter_px), cell


def calibration_error(calls: pd.DataFrame) -> float:
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    gaps = (calls.confidence - calls.right).groupby(np.ceil(calls.confidence * 10)).sum()
    return float(gaps.abs().sum() / len(calls))


def _blast_rows(calls: dict[str, pd.DataFrame]) -> Iterator[tuple[str, str, str]]:
    munich = calls["Munich"]
    elsewhere = pd.concat(calls[name] for name in LEFT_OUT if name in calls)
    groups = {
        "Munich's blasts": munich[munich.truth == "blast"],
        "Munich's other cells": munich[munich.truth != "blast"],
        "lymphocytes of laboratories left out": elsewhere[elsewhere.truth == "lymphocyte"],
        "all cells of laboratories left out": elsewhere,
        f"Munich's blasts, scaled to {LYMPHOBLAST_UM:g} µm": calls["shrunk"],
        "simulated blasts": calls["simulated"].query("truth == 'blast'"),
    }
    for name, rows in groups.items():
        yield name, share(rows.blast), share(rows.blast | rows.possible_blast)


def _mistakes(calls: pd.DataFrame) -> str:
    counts = calls[~calls.right].value_counts(["truth", "label"]).head(4)
    return "; ".join(f"{n} {truth} as {label}" for (truth, label), n in counts.items())


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--without-bcisc", type=Path, metavar="ONNX")
    given = parser.parse_args(argv)
    shipped = Model(BUNDLES.default)
    models = dict.fromkeys(("Barcelona", "Munich", "Zheng"), shipped)
    if given.without_bcisc:
        models["BCISC"] = blood_candidate(given.without_bcisc)
    cells = {name: list(scored_cells(given.data, name.lower())) for name in models}
    calls = {name: calls_of(model, cells[name]) for name, model in models.items()}
    calls["real, pooled"] = pd.concat(calls.values())
    drawn = simulated_cells(SIMULATED_SEEDS)
    calls["simulated"] = calls_of(shipped, ((f, outlined(f, k, centre_of(f))) for k, f in drawn))
    print_table(
        ("cells", "right", "unsure", "errors among the unsure", "calibration error"),
        (
            (
                n,
                *map(share, (c.right, c.unsure, c.unsure[~c.right])),
                f"{calibration_error(c):.3f}",
            )
            for n, c in calls.items()
        ),
    )
    print_table(
        ("cells", "commonest errors", "taken for debris"),
        ((name, _mistakes(each), each.debris.sum()) for name, each in calls.items()),
    )
    calls["shrunk"] = calls_of(shipped, shrunk_blasts(cells["Munich"]))
    print_table(("cells", "called blasts", "shown as blasts or possible ones"), _blast_rows(calls))
    print_table(
        ("right with the pixel size", "20 % too small", "20 % too large"),
        (
            (
                n,
                *(
                    share(calls_of(models[n], with_wrong_pixel_size(cells[n], f)).right)
                    for f in (0.8, 1.2)
                ),
            )
            for n in ("Munich", *LEFT_OUT)
            if n in models
        ),
    )
    spent = calls["real, pooled"].ms
    print_table(
        ("CPU time a cell", "median", "mean"), [("ms", *spent.agg(["median", "mean"]).round(1))]
    )


if __name__ == "__main__":
    main()
