"""Hardware faults, scripted or random."""

import re
from collections import Counter
from dataclasses import dataclass
from math import inf

import numpy as np

from smearscan.configs.errors import UserError

MOTION = ("raises", "hangs", "short", "early", "unplugged")
KINDS = (
    *(f"move-{kind}" for kind in MOTION),
    *(f"focus-{kind}" for kind in MOTION),
    *(f"snap-{kind}" for kind in ("fails", "hangs", "stale", "black", "saturated", "unplugged")),
)
PASSING = tuple(kind for kind in KINDS if kind != "snap-hangs" and "unplugged" not in kind)
SERIAL = ("move-lost", "move-late", "focus-lost", "focus-late", "height-raises", "height-stale")
"""Of the line to a controller."""
RULE = re.compile(r"([a-z-]+)(?:@(\d+)(?:(\+)|-(\d+))?|~(\d*\.?\d+))")


@dataclass(frozen=True)
class FaultRule:
    kind: str
    first: float = 1
    last: float = inf
    chance: float = 1


class Faults:
    """`kind@5` strikes the fifth operation from now, `kind@5-7` three, `kind@5+` all from the fifth
    on, and `kind~0.02` one in fifty. `random~0.02` gives one operation in fifty a passing fault."""

    def __init__(self, script: str, seed: int) -> None:
        self._rules = [rule for word in re.findall(r"[^\s;,]+", script) for rule in _parse(word)]
        self._rng = np.random.default_rng([seed, 6])
        self._counts: Counter[str] = Counter()
        self._unplugged: set[str] = set()

    def strike(self, operation: str) -> str:
        """Count one `move`, `focus`, `height` or `snap`, and name what goes wrong, if anything."""
        self._counts[operation] += 1
        for rule in self._rules:
            target, kind = rule.kind.split("-")
            due = target == operation and rule.first <= self._counts[operation] <= rule.last
            if due and self._rng.random() < rule.chance:
                if kind == "unplugged":
                    self._unplugged.add(operation)
                return kind
        return ""

    def check_plugged(self, operation: str) -> None:
        if operation in self._unplugged:
            raise RuntimeError("The device does not answer.")


def _parse(word: str) -> list[FaultRule]:
    match = RULE.fullmatch(word)
    if match and match[1] == "random" and match[5]:
        return [FaultRule(kind, chance=float(match[5]) / 4) for kind in PASSING]
    if not match or match[1] not in KINDS + SERIAL:
        raise UserError(
            f"Cannot read the fault {word!r}. Write KIND@N, KIND@N-M, KIND@N+, KIND~CHANCE or "
            f"random~CHANCE, where KIND is one of {', '.join(KINDS + SERIAL)}."
        )
    kind, first, lasting, last, chance = match.groups()
    if chance:
        return [FaultRule(kind, chance=float(chance))]
    return [FaultRule(kind, int(first), inf if lasting else int(last or first))]
