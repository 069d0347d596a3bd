"""Rigs whose frames come late, or raw."""

RIGS: dict[str, dict[str, object]] = {
    "one frame behind": {"FramesBehind": 1},
    "two frames behind": {"FramesBehind": 2},
    "free-running": {"FreeRunning": 1},
    "free-running, 0.3 s late": {"FreeRunning": 1, "LatencyMs": 300},
    "stage echoes": {"StageEchoes": 1},
    "focus echoes": {"FocusEchoes": 1},
    "late camera, both echo": {"FramesBehind": 1, "StageEchoes": 1, "FocusEchoes": 1},
    "raw Bayer": {"Bayer": "RGGB"},
}
