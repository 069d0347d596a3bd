"""Finding, sorting and measuring on simulated Feulgen slides, against their truth."""

import argparse
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from benchmarks.candidates import dna_candidate
from benchmarks.tables import print_table
from smearscan.configs.dna import DnaImaging
from smearscan.pipelines.dna.analysis import DnaAnalyser
from smearscan.pipelines.dna.densitometry import slide_iod
from smearscan.pipelines.field import Field, Finding, Illumination
from smearscan.pipelines.statistics import share_text
from smearscan.simulators.imaging import SimulatedImage, VisibleObject, photograph
from smearscan.simulators.settings import Optics
from smearscan.simulators.slides import make_slide

SHARP_UM = 0.65
FOCUS_ERROR_UM = 0.3
NUCLEI = ("epithelial", "leukocyte")
PARTED_WITHIN = 0.1
"""A nucleus of a doublet that is accepted with an IOD this near its own was rightly parted."""
RUNGS_C = (4, 6, 8, 10, 12)
FATES = ("", "cut", "defocused", "overlapping", "artefact", "missed")
GREY = {"colour": False, "bit_depth": 12}
COARSE = {"pixel_um": 0.45, "width": 544, "height": 410}
UNEVEN = {"glare": 0.04, "glare_slope": 0.75}
CONDITIONS: dict[str, tuple[bool, dict[str, Any]]] = {
    "calibrated": (True, {}),
    "plain images": (False, {}),
    "plain, no glare or offset": (False, {"glare": 0, "dark_offset": 0}),
    "plain, 5 % glare, 30 % vignetting": (False, {"glare": 0.05, "vignetting": 0.3}),
    "plain, 0.25 µm, triple noise, dim lamp": (
        False,
        {"pixel_um": 0.25, "width": 980, "height": 736, "noise": 3, "lamp": 0.6},
    ),
    "plain, 0.45 µm": (False, COARSE),
    "plain, grey 12-bit": (False, GREY),
    "calibrated, grey 12-bit": (True, GREY),
    "plain, disc blur": (False, {"blur": "disc"}),
    "plain, grey 12-bit, 0.45 µm, disc blur": (False, GREY | COARSE | {"blur": "disc"}),
    "plain, glare from 1 to 7 %": (False, UNEVEN),
    "calibrated, glare from 1 to 7 %": (True, UNEVEN),
    "plain, counterstain": (False, {"counterstain": 0.2}),
    "calibrated, counterstain, glare from 1 to 7 %": (True, UNEVEN | {"counterstain": 0.2}),
    "plain, gamma 2.2": (False, {"gamma": 2.2}),
}


def calibration(optics: Optics) -> Illumination:
    def mean_frame(chosen: Optics) -> np.ndarray:
        frames = [photograph(make_slide("blank"), 0, 0, chosen, seed=n).pixels for n in range(4)]
        mean = np.mean(frames, axis=0, dtype=np.float32)
        return cv2.resize(mean, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)

    dark = mean_frame(optics.model_copy(update={"lamp": 0}))
    return Illumination(dark, mean_frame(optics), optics.glare)


def _belongs(finding: Finding, seen: VisibleObject, pixel_um: float) -> bool:
    reach_um = seen.item.reach_um if seen.item.label in ("doublet", "debris") else 4.0
    return bool(np.hypot(finding.x_px - seen.x_px, finding.y_px - seen.y_px) * pixel_um < reach_um)


def _rows(shot: SimulatedImage, findings: list[Finding], pixel_um: float) -> list[dict[str, Any]]:
    """One row for each finding, with the nearest true object, and one for each object missed."""

    def truth(seen: VisibleObject) -> dict[str, Any]:
        item = seen.item
        known = {"truth": item.label, "true_id": item.id, "true_iod": item.iod, "c": item.dna_c}
        return known | {
            "off_um": abs(seen.defocus_um),
            "whole": seen.whole,
            "variety": item.variety,
            "part_iod": item.parts[0].iod if item.parts else np.nan,
        }

    rows, missed = [], {seen.item.id: seen for seen in shot.seen}
    for finding in findings:
        row = finding.features | {"label": finding.label, "accepted": finding.accepted}
        row |= dict.fromkeys(("reject_reason", "machine_reject_reason"), finding.reject_reason)
        row |= {"x_px": finding.x_px, "y_px": finding.y_px, "truth": "nothing", "whole": True}
        if near := [seen for seen in shot.seen if _belongs(finding, seen, pixel_um)]:
            seen = min(near, key=lambda s: np.hypot(s.x_px - finding.x_px, s.y_px - finding.y_px))
            row |= truth(seen)
            missed.pop(seen.item.id, None)
        rows.append(row)
    lost = {"accepted": False, "reject_reason": "missed"}
    return rows + [truth(s) | lost | {"x_px": s.x_px, "y_px": s.y_px} for s in missed.values()]


def survey(
    analyser: DnaAnalyser, slide: Any, optics: Optics, light: Illumination | None, fields: int
) -> pd.DataFrame:
    """The objects of one slide beside their truth."""
    rng, rows = np.random.default_rng(slide.specimen.seed), []
    for index in range(fields):
        place = 18_000 + 300 * (index % 12), 9_000 + 250 * (index // 12)
        off_um = rng.normal(0, FOCUS_ERROR_UM)
        shot = photograph(slide, *place, optics, off_um, index)
        found = analyser.analyse(Field(shot.pixels, optics.pixel_um, optics.white_level, light))
        rows += [row | {"field": index} for row in _rows(shot, found.findings, optics.pixel_um)]
    return with_ratios(pd.DataFrame(rows)).assign(slide=slide.specimen.seed)


def with_ratios(table: pd.DataFrame) -> pd.DataFrame:
    """The whole objects. `ratio` is measured over true IOD; `relative` is 1 for normal cells."""
    table["ratio"] = slide_iod(table) / table["true_iod"]
    parts = table["part_iod"], table["true_iod"] - table["part_iod"]
    error = np.minimum(*((table["ratio"] * table["true_iod"] / each - 1).abs() for each in parts))
    table.loc[table["accepted"] & (error < PARTED_WITHIN), "truth"] = "parted"
    normal = table["accepted"] & (table["variety"] == "normal")
    table["relative"] = table["ratio"] / table["ratio"][normal].median()
    return table[table["whole"]]


def measuring_row(name: str, table: pd.DataFrame) -> list[object]:
    single = table[table["truth"].isin(NUCLEI)]
    sharp = single[single["off_um"] <= SHARP_UM]
    measured = single[single["accepted"]]
    epithelial = measured[measured["truth"] == "epithelial"]
    rung = 2 * np.round(epithelial["c"] / 2)
    bias = 100 * (epithelial.groupby(rung)["relative"].mean() - 1)
    normal = measured[measured["variety"] == "normal"]["relative"]
    leukocytes = 100 * (measured[measured["truth"] == "leukocyte"]["relative"].mean() - 1)
    return [
        *(name, len(sharp), f"{100 * sharp['accepted'].mean():.1f}"),
        *(f"{bias.get(c, np.nan):+.1f}" for c in RUNGS_C),
        *(f"{leukocytes:+.1f}", f"{100 * normal.std() / normal.mean():.2f}"),
    ]


def sorting_rows(table: pd.DataFrame) -> list[list[object]]:
    single = table["truth"].isin(NUCLEI)
    sharp, abnormal = table["off_um"] <= SHARP_UM, single & (table["c"] >= 5)
    groups = {
        "sharp, under 5c": single & sharp & ~abnormal,
        "sharp, 5c or more": abnormal & sharp,
        "3 to 15 µm off, under 5c": single & (table["off_um"] >= 3) & ~abnormal,
        "3 to 15 µm off, 5c or more": abnormal & (table["off_um"] >= 3),
        "doublets not parted": table["truth"] == "doublet",
        "debris": table["truth"] == "debris",
    }
    rank = table["reject_reason"].map(FATES.index)
    rows: list[list[object]] = []
    for name, chosen in groups.items():
        # An object found in several pieces counts by the piece that came nearest to acceptance.
        best = rank[chosen].groupby([table["condition"], table["slide"], table["true_id"]]).min()
        accepted, *others = np.bincount(best, minlength=len(FATES))
        shares = (f"{100 * count / max(len(best), 1):.1f}" for count in others)
        rows.append([name, share_text(accepted, len(best)), *shares])
    return rows


def run(options: argparse.Namespace) -> pd.DataFrame:
    analyser, tables = DnaAnalyser(DnaImaging(), dna_candidate(options.weights)), []
    for number, (name, (calibrated, changes)) in enumerate(CONDITIONS.items()):
        if options.only not in name:
            continue
        of_slide = {key: changes[key] for key in changes.keys() - Optics.model_fields.keys()}
        of_optics = {key: changes[key] for key in changes.keys() - of_slide.keys()}
        for seed in options.seed + number * options.slides + np.arange(options.slides):
            optics = Optics(optics_seed=int(seed), **of_optics)
            slide = make_slide("ladder", int(seed), density=3, doublets=0.1, **of_slide)
            light = calibration(optics) if calibrated else None
            table = survey(analyser, slide, optics, light, options.fields)
            tables.append(table.assign(condition=name))
    return pd.concat(tables, ignore_index=True)


def report(table: pd.DataFrame) -> None:
    biases = (f"bias % at {c}c" for c in RUNGS_C)
    print_table(
        ("images", "sharp nuclei", "measured %", *biases, "leukocytes", "2c CV %"),
        (measuring_row(str(name), part) for name, part in table.groupby("condition", sort=False)),
    )
    print_table(("truth", "accepted", *(f"{fate} %" for fate in FATES[1:])), sorting_rows(table))
    measured = table[table["accepted"] & table["truth"].isin(NUCLEI)]
    kinds = {
        "lymphocytes": measured["variety"] == "lymphocyte",
        "neutrophils": measured["variety"] == "neutrophil",
        "pyknotic nuclei": measured["variety"] == "pyknotic",
        "2c epithelial nuclei": measured["variety"] == "normal",
        "nuclei of 3c or more": measured["c"] > 2.5,
    }
    called = measured["label"] == "leukocyte"
    print_table(
        ("accepted", "called leukocyte"),
        ((name, share_text(called[kind].sum(), kind.sum())) for name, kind in kinds.items()),
    )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slides", type=int, default=2, help="for each condition")
    parser.add_argument("--fields", type=int, default=30, help="for each slide")
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--only", default="", help="the conditions whose names hold this")
    parser.add_argument("--weights", type=Path, help="a folder of newly trained networks")
    cv2.setNumThreads(1)
    report(run(parser.parse_args(argv)))


if __name__ == "__main__":
    main()
