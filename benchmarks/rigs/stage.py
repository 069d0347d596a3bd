"""Rigs whose controllers and adapters have habits, or lose what is said to them."""

PRIOR = {"RelativeFocus": 1, "FocusHalts": 0, "FocusStepUm": 0.1}

RIGS: dict[str, dict[str, object]] = {
    "relative focus": {**PRIOR},
    "lost replies": {**PRIOR, "Faults": "focus-lost~0.04 move-lost~0.04 height-raises~0.01"},
    "stale heights": {**PRIOR, "Faults": "height-stale~0.03 focus-early~0.05"},
    "late commands": {**PRIOR, "Faults": "focus-late~0.02 move-late~0.02"},
    "blocking moves": {"BlockingMoves": 1},
    "height read once a second": {"FocusReadingS": 1},
    "focus steps of 2.5 µm": {"FocusStepUm": 2.5},
    "stage not homed": {"Homed": 0},
}
