"""Calls that the least change of a cell's pixels could turn."""

from smearscan.pipelines.blood.calls import PROBABILITY
from smearscan.pipelines.blood.head import CallRule
from smearscan.pipelines.field import Finding

SHIFT = 0.1
"""About the most by which a near-lossless crop moves a probability. Most of that is the rounding
in the 8-bit network, so a finer JPEG moves it as far."""


def is_close_call(cell: Finding, rule: CallRule) -> bool:
    """Between two labels, two subtypes, a blast and none, or a cell and debris."""
    features = cell.features
    chances = sorted(value for name, value in features.items() if name.startswith(PROBABILITY))
    lead = chances[-1] - chances[-2] if chances else 2 * cell.confidence - 1
    return (
        min(lead, 2 * cell.confidence - 1) < 2 * SHIFT
        or abs(features["blast_probability"] - rule.blast) < SHIFT
        or abs(features.get("debris_probability", 0.0) - rule.debris_limit(cell.label)) < SHIFT
    )
