"""Rigs whose pictures do not lie where the stage and the pixel size say.

Pixel sizes are for the `dna` camera, for which 0.18 µm is configured.
"""

STUCK = {"StageTravelX": 0, "StageTravelY": 0}
MIDWAY = {"StageTravelFromMove": 22}

RIGS: dict[str, dict[str, object]] = {
    "stage stuck": {**STUCK},
    "x stuck": {"StageTravelX": 0},
    "y stuck": {"StageTravelY": 0},
    "stage stuck midway": {**STUCK, **MIDWAY},
    "x stuck midway": {"StageTravelX": 0, **MIDWAY},
    "y stuck midway": {"StageTravelY": 0, **MIDWAY},
    "half travel": {"StageTravelX": 0.5, "StageTravelY": 0.5},
    "half travel in y": {"StageTravelY": 0.5},
    "half travel midway": {"StageTravelX": 0.5, "StageTravelY": 0.5, **MIDWAY},
    "pixels 3 % larger": {"PixelUm": 0.1854},
    "pixels 6 % larger": {"PixelUm": 0.1908},
    "pixels 6 % smaller": {"PixelUm": 0.1692},
    "5 µm of backlash": {"StageBacklashUm": 5},
    "backlash and scale": {"StageBacklashUm": 4, "PixelUm": 0.171},
    "weaker objective": {"PixelUm": 0.36},
    "stronger objective": {"PixelUm": 0.12},
    "camera turned 3°": {"AngleDeg": 3},
    "camera turned 90°": {"Orientation": 1},
}
