"""The differential count, its flags and its verdict."""

from collections.abc import Mapping
from dataclasses import dataclass

from smearscan.configs.blood import LEUKOCYTES, UNCOUNTED, BloodProfile, Flag
from smearscan.pipelines.panels import Figure, FigureTable, Shares
from smearscan.pipelines.result import Check, Result, Verdict
from smearscan.pipelines.statistics import exact_interval

STOPPING_LEVEL = 0.995
"""Asked after every field, a 95 % interval would leave a threshold by chance one time in seven."""


@dataclass(frozen=True)
class CellCount:
    counts: Mapping[str, int]
    """Accepted objects by label."""
    unreadable: int = 0
    """Cells rejected as blurred or overlapping."""
    unidentified: int = 0
    doubtful_blasts: int = 0
    """Possible blasts that are not counted as blasts, and that no person has seen."""
    unverified: int = 0

    @property
    def leukocytes(self) -> int:
        return sum(self.counts.get(label, 0) for label in LEUKOCYTES)

    def per_100(self, label: str) -> float | None:
        return 100 * self.counts.get(label, 0) / self.leukocytes if self.leukocytes else None

    def interval(self, label: str) -> tuple[float, float] | None:
        """The exact 95 % interval of `per_100`."""
        count, total = self.counts.get(label, 0), self.leukocytes
        if not total:
            return None
        if label in LEUKOCYTES:
            low, high = exact_interval(count, total)
            return 100 * low, 100 * high
        # These are not among the leukocytes, so their ratio is the odds of a binomial share.
        low, high = exact_interval(count, count + total)
        return 100 * low / (1 - low), 100 * high / (1 - high)


def counted_enough(cells: CellCount, profile: BloodProfile) -> bool:
    if cells.leukocytes < profile.wanted_leukocytes:
        return False
    low, high = exact_interval(cells.counts.get("blast", 0), cells.leukocytes, STOPPING_LEVEL)
    limits = (flag.at_least for flag in profile.flags if flag.label == "blast" and flag.at_least)
    undecided = any(low < limit / 100 <= high for limit in limits)
    return cells.leukocytes >= profile.most_leukocytes or not undecided


def sum_up(cells: CellCount, profile: BloodProfile | None, titles: Mapping[str, str]) -> Result:
    checks = _checks(cells, profile) if profile else ()
    verdict, reasons = (
        _verdict(cells, profile, checks) if profile else (None, _blast_reasons(cells))
    )
    shares = tuple(_figure(cells, label, titles, "%") for label in LEUKOCYTES)
    figures = (
        Figure(key="leukocytes", title="Leukocytes counted", value=cells.leukocytes),
        *(_figure(cells, label, titles, "per 100 leukocytes") for label in UNCOUNTED),
        Figure(key="unidentified", title="Unidentified", value=cells.unidentified),
    )
    return Result(
        verdict=verdict,
        reasons=tuple(reasons),
        provisional=cells.unverified > 0,
        panels=(
            Shares(key="differential", title="Differential", figures=shares),
            FigureTable(key="figures", title="Figures", figures=figures),
        ),
        checks=checks,
    )


def _figure(cells: CellCount, label: str, titles: Mapping[str, str], unit: str) -> Figure:
    return Figure(
        key=label,
        title=titles.get(label, label),
        value=cells.per_100(label),
        unit=unit,
        decimals=1,
        interval=cells.interval(label),
        count=cells.counts.get(label, 0),
    )


def _checks(cells: CellCount, profile: BloodProfile) -> tuple[Check, ...]:
    counted, fewest = cells.leukocytes, profile.fewest_leukocytes
    lost = 100 * cells.unreadable / max(1, counted + cells.unreadable)
    return (
        Check(
            key="enough_leukocytes",
            title="Enough leukocytes",
            passed=counted >= fewest,
            detail=f"{'Too few leukocytes' if counted < fewest else 'Leukocytes'}: "
            f"{counted} counted, and at least {fewest} are needed.",
        ),
        Check(
            key="cells_readable",
            title="Cells readable",
            passed=lost <= profile.most_rejected_percent,
            detail=f"{lost:.0f} % of the cells are blurred or overlapping, and the limit is "
            f"{profile.most_rejected_percent:g} %.",
        ),
    )


def _verdict(
    cells: CellCount, profile: BloodProfile, checks: tuple[Check, ...]
) -> tuple[Verdict, list[str]]:
    """Blasts outrank a poor count: a case that shows one is flagged, never just inadequate."""
    faults = [check.detail for check in checks if not check.passed]
    raised = [flag for flag in profile.flags if _is_raised(flag, cells, sure=bool(faults))]
    if faults:
        raised = [flag for flag in raised if flag.label == "blast"]
    raised.sort(key=lambda flag: flag.verdict != "suspicious")
    reasons = _blast_reasons(cells) + [_flag_reason(flag, cells) for flag in raised]
    if raised and raised[0].verdict == "suspicious":
        return "suspicious", reasons + faults
    if raised or cells.counts.get("blast"):
        return "atypical", reasons + faults
    if faults:
        return "inadequate", faults + reasons
    return "negative", ["No blast was counted and no limit of the profile is passed.", *reasons]


def _is_raised(flag: Flag, cells: CellCount, sure: bool) -> bool:
    """With `sure`, the whole interval has to be past the limit."""
    value, interval = cells.per_100(flag.label), cells.interval(flag.label)
    if value is None or interval is None:
        return False
    low, high = interval if sure else (value, value)
    if flag.at_least is not None:
        return low >= flag.at_least and value > 0
    return flag.below is not None and high < flag.below


def _flag_reason(flag: Flag, cells: CellCount) -> str:
    unit = "%" if flag.label in LEUKOCYTES else "per 100 leukocytes"
    limit = f"below {flag.below:g}" if flag.at_least is None else f"from {flag.at_least:g}"
    return f"{flag.text}: {cells.per_100(flag.label):.1f} {unit} (flagged {limit})."


def _blast_reasons(cells: CellCount) -> list[str]:
    reasons = []
    if blasts := cells.counts.get("blast", 0):
        reasons.append(f"Blasts: {blasts} of {cells.leukocytes} leukocytes.")
    if cells.doubtful_blasts:
        reasons.append(f"Possible blasts to look at, not in that count: {cells.doubtful_blasts}.")
    return reasons
