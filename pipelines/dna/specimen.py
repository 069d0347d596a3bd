"""Whether the images show stained nuclei on a nearly clear ground, from `evidence.py`'s figures."""

import numpy as np
import pandas as pd

from smearscan.pipelines.dna.peaks import Mask
from smearscan.pipelines.result import Check
from smearscan.pipelines.strays import is_scan

ENOUGH_OVALS = 5
GROUND_OD, GROUND_OD_UNDER_FEULGEN = 0.12, 0.2
"""The most that a counterstain may absorb in green. More is allowed where the nuclei have the pure
colour of a Schiff dye, which lets either red or blue through, as haematoxylin does not."""
PURE_HUE = 0.45
SHAPELESS_COVER = 0.3
PACKED_COVER = 0.43
GLOW = 2.5
ONLY_FEULGEN = "DNA can be measured only in Feulgen-stained nuclei on a nearly clear ground"
CAUSES = {
    "blood": "The images show a blood film: they are full of pale discs like red cells. "
    "Use the blood protocol, or load the Feulgen slide.",
    "dark": "The images show bright objects on a dark ground, as in fluorescence or a negative. "
    "Image a Feulgen slide in transmitted light.",
    "covered": "The images have no clear ground, as in a tissue section, a thick Papanicolaou "
    f"smear or a picture that is not of a slide. {ONLY_FEULGEN}: check the slide or the files.",
    "bodies": "The images are crowded with bodies that are not nuclei, as in a blood film or a "
    f"tissue section. {ONLY_FEULGEN}: check the slide or the files.",
    "cytoplasm": "The cytoplasm is stained as well as the nuclei, as in a Papanicolaou smear or "
    f"under a strong counterstain. {ONLY_FEULGEN}: use a Feulgen slide with a faint "
    "counterstain or none.",
    "marks": "The images are full of marks that are not nuclei, such as print or dirt. "
    "Check the slide or the files.",
    "colour": "The stain absorbs hardly any green light, in which DNA is measured. "
    "Use Feulgen's stain with pararosaniline or thionin, and check the camera's channels.",
    "brown": "The nuclei are brown, as in an immunostain with DAB. DNA can be measured only in "
    "Feulgen's stain, which is magenta or blue: check the slide or the files.",
}
"""In the order in which they are named."""
NO_NUCLEI = (
    "No stained nuclei were seen: the glass is bare, or far out of focus. "
    "Check the slide, the region and the focus."
)
FEATURES = [
    *("ovals", "hollow_ovals", "solid_cover", "pale_solid_cover", "body_cover", "pale_body_cover"),
    *("dense_blobs", "dense_cover", "shapeless_cover", "glow", "other_colour_cover"),
    *("stained_ovals", "grain", "ground_od", "least_hue", "most_hue", "blue_hue"),
]


def specimen_check(fields: pd.DataFrame, objects: pd.DataFrame) -> Check | None:
    """Judges the usual field, among those that show anything. None where it cannot tell."""
    seen = fields.reindex(columns=FEATURES)
    ovals = seen["ovals"].sum()
    shows = (seen["ovals"] > 0) | (seen["dense_cover"] > 0.02) | (seen["body_cover"] > 0.05)
    shown = seen[shows | (seen["glow"] > GLOW)]
    usual = shown.median().to_frame().T
    usual["hollow_share"] = seen["hollow_ovals"].sum() / ovals if ovals >= 3 else 0
    usual["all_ovals"] = ovals
    faults = _faults(usual).iloc[0]
    if faults.any():
        # One field may hold a bubble, a clump of cells or the coverslip's edge.
        return _check(False, CAUSES[str(faults.idxmax())], conclusive=len(shown) >= 5)
    nuclei = seen["stained_ovals"].sum()
    covered = seen["dense_cover"].median() > SHAPELESS_COVER
    lobed = seen["shapeless_cover"].median() > 0.02 and not covered
    if nuclei <= len(seen) // 20 and not lobed and not _holds_nuclei(objects):
        unseen = seen["other_colour_cover"].mean() > 0.002
        cause = CAUSES["covered"] if covered else CAUSES["colour"] if unseen else NO_NUCLEI
        return _check(False, cause, conclusive=False)
    too_little_ground = (usual["body_cover"] > PACKED_COVER).any()
    if nuclei < ENOUGH_OVALS or too_little_ground or _smooth_crowd(usual).any():
        return None
    return _check(True, "The images show stained nuclei on a nearly clear ground.")


def foreign_fields(fields: pd.DataFrame) -> Mask:
    """Those that are plainly of another specimen than the rest, which are right."""
    seen = fields.reindex(columns=FEATURES)
    seen["hollow_share"] = (seen["hollow_ovals"] / seen["ovals"]).where(seen["ovals"] >= 3, 0)
    seen["all_ovals"] = seen["ovals"]
    faults = _faults(seen)
    # Of thousands of fields, some hold a bubble, a smudge, folded cytoplasm or a lump of tumour.
    hues = seen[["least_hue", "most_hue"]]
    apart = np.hypot(*(hues - hues.median()).to_numpy().T)
    alike = (apart < 0.2) | (np.isnan(apart) & (seen["stained_ovals"] >= 3))
    clear = seen["ground_od"].median() < GROUND_OD / 3
    covered = faults["covered"] & (seen["dense_blobs"] >= 8)
    stained = faults["cytoplasm"] & (seen["ovals"] >= 10)
    others = (covered | stained | faults["bodies"] | faults["marks"]) & clear & ~alike
    printed = faults["marks"] & (seen["hollow_share"] > 0.3)
    # A scan meets pen marks and labels but no stray files.
    pictures = (faults["dark"] | printed | others) & (not is_scan(fields))
    return np.asarray((faults["blood"] & ~(apart < 0.1)) | pictures)


def _faults(seen: pd.DataFrame) -> pd.DataFrame:
    """For each row, which of `CAUSES` it shows. A missing figure shows none."""
    bodies, shapeless = seen["body_cover"], seen["shapeless_cover"]
    nuclear = seen["solid_cover"] / seen["dense_cover"]
    pure = seen["least_hue"] < PURE_HUE
    # Touching red cells are no ovals. Pale nuclei are, and have no central pallor.
    unexplained = seen["pale_body_cover"] - seen["pale_solid_cover"] > 0.18
    packed = (bodies > PACKED_COVER) & (seen["ovals"] >= 15) & (seen["ground_od"] < GROUND_OD)
    ground_limit = np.where(pure, GROUND_OD_UNDER_FEULGEN, GROUND_OD)
    stained = (seen["ground_od"] > ground_limit) & (seen["all_ovals"] >= ENOUGH_OVALS)
    # Free nuclei may outnumber those in cytoplasm, and a tight crop shows no glass to compare.
    clumped = (shapeless > 0.08) & (nuclear < 0.35) & (seen["ovals"] >= 20) & ~pure
    tight = (bodies > 0.5) & (seen["least_hue"] >= PURE_HUE)
    marked = (seen["dense_blobs"] >= 25) & (seen["dense_cover"] > 0.03) & (nuclear < 0.15)
    # Thionin with red and blue swapped absorbs blue most too, but lets far more red through.
    brown = (seen["blue_hue"] > 1.15) & seen["least_hue"].between(0.35, 0.85)
    faults = {
        "blood": _red_cells(seen) | (unexplained & (seen["hollow_share"] > 0.15)),
        "dark": seen["glow"] > GLOW,
        "covered": (shapeless > SHAPELESS_COVER) & (nuclear < 0.2),
        "bodies": unexplained | packed,
        "cytoplasm": stained | clumped | tight,
        "marks": marked & (~pure | (seen["dense_blobs"] > 1000)),
        "colour": seen["most_hue"] > 3,
        "brown": brown & (seen["all_ovals"] >= ENOUGH_OVALS),
    }
    return pd.DataFrame(faults)


def _red_cells(seen: pd.DataFrame) -> "pd.Series[bool]":
    """Discs with a central pallor, or else a crowd of smooth ones in no Schiff dye's colour."""
    hollow, bodies = seen["hollow_share"], seen["body_cover"]
    some_hollow = (hollow > 0.3) & (bodies > 0.15) & (seen["pale_body_cover"] > 0.07)
    # Of printed letters, few are ovals.
    lone = (seen["all_ovals"] >= 10) & (seen["ovals"] > 0.3 * seen["dense_blobs"])
    most_hollow = (hollow > 0.55) & (bodies > 0.03) & lone
    smooth = _smooth_crowd(seen) & (seen["least_hue"] > 0.33)
    return (some_hollow | most_hollow | smooth).astype(bool)


def _smooth_crowd(seen: pd.DataFrame) -> "pd.Series[bool]":
    crowd = (seen["body_cover"] > 0.22) & (seen["ovals"] >= 15) & (seen["ground_od"] < 0.05)
    return crowd & (seen["grain"] < 0.1)


def _holds_nuclei(objects: pd.DataFrame) -> bool:
    """Lobed, cut and very pale nuclei are no ovals. Dust passes for blurred ones."""
    return not objects.empty and not objects["reject_reason"].isin(("artefact", "defocused")).all()


def _check(passed: bool, detail: str, conclusive: bool = True) -> Check:
    return Check(
        key="feulgen_slide",
        title="Feulgen slide",
        precondition="specimen",
        passed=passed,
        detail=detail,
        conclusive=conclusive,
    )
