"""The film's two cell tables."""

from smearscan.configs.film import INCLUSIONS, PLATELET_LABELS, RED_CELL_LABELS, SHAPES
from smearscan.pipelines.cell_tables import RAYS, Shortlist, TableKind, Totals

RANKING = Shortlist("inclusions", 100, by="inclusion_score")
SUSPECT, STRONG_SUSPECT = 0.5, 0.8
"""The inclusion scores above which a red cell may hold something, and very likely does."""
_STEPS = {"x_px": 0.25, "y_px": 0.25, "diameter_um": 0.02, RAYS: 0.1}

RED_CELLS = TableKind(
    name="red-cells",
    title="Red cells",
    marks={"label": RED_CELL_LABELS, "inclusion": INCLUSIONS},
    steps=_STEPS
    | dict.fromkeys(("elongation", "form_factor", "pallor", "confidence"), 0.01)
    | {"inclusion_score": 1e-4},
    shortlists=(RANKING, *(Shortlist(x, 60 if x == "schistocyte" else 16) for x in SHAPES)),
    leading_columns=("diameter_um", "inclusion_score"),
    match_um=2.5,
    unusual=lambda cells: (cells["label"] != "normal") | (cells["inclusion_score"] > SUSPECT),
)
PLATELETS = TableKind(
    name="platelets",
    title="Platelets",
    marks={"label": PLATELET_LABELS},
    steps=_STEPS,
    shortlists=(
        *(Shortlist(name, 24) for name in ("platelet", "large", "giant")),
        Shortlist("clumped", 24, by="clump_size", picture_um=28.0),
    ),
    leading_columns=("diameter_um",),
    match_um=1.5,
    unusual=lambda cells: (cells["label"] == "large") | (cells["label"] == "giant"),
)


def fields_tabulated(totals: Totals) -> float:
    """Each field tallies a 1 for its state, such as `fields_fit` or `fields_thick`."""
    return sum(count for key, count in totals.items() if key.startswith("fields_"))
