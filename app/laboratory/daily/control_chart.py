"""Levey-Jennings charts of a control slide's days. The window and the PDF show one document."""

import statistics
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from smearscan.app.exports.case_view import DISCLAIMER, SOFTWARE
from smearscan.app.exports.charts import Scale, round_ticks
from smearscan.app.exports.target import publishing
from smearscan.app.exports.typesetting import typeset
from smearscan.app.laboratory.daily.limits import (
    LEAST_ACCEPTED_PERCENT,
    LEAST_CELLS,
    LEAST_FOUND_PERCENT,
    most_cv_percent,
)
from smearscan.configs.daily_history import Day, History, histories_of
from smearscan.configs.errors import UserError
from smearscan.configs.instrument import Instrument
from smearscan.configs.laboratory import laboratory_of
from smearscan.configs.settings import cases_folder

CHECKS_SHOWN = 60
LEAST_FOR_SPREAD = 5
DATES_SHOWN = 6


def history_of(instrument: Instrument, protocol: str, slide_id: str = "") -> tuple[str, History]:
    """A control slide's name and days. Left out, the slide is the one that was last checked."""
    found = [
        (slide, history)
        for (checked, slide), history in histories_of(instrument).items()
        if checked == protocol and history.days and slide_id.lower() in ("", slide)
    ]
    if not found:
        which = f" of the slide {slide_id!r}" if slide_id else ""
        raise UserError(f"{instrument.name} has had no daily check{which} under {protocol}.")
    return max(found, key=lambda each: each[1].days[-1].time)


def control_chart(
    instrument: Instrument,
    protocol: str,
    slide_id: str = "",
    format: Literal["pdf", "png"] = "pdf",
    checks: int = CHECKS_SHOWN,
) -> bytes:
    """Of the last `checks`. The picture has the charts alone; the PDF lists the checks too."""
    slide_id, history = history_of(instrument, protocol, slide_id)
    days = history.days[-checks:]
    quantities = (
        ("Cells found again, %", "found_percent", LEAST_FOUND_PERCENT),
        ("Cells accepted again, %", "accepted_percent", LEAST_ACCEPTED_PERCENT),
        ("Reference CV, %", "reference_cv_percent", most_cv_percent(history)),
        ("Accepted cells", "cells", None if history.region else LEAST_CELLS),
    )
    values = {
        "picture": format == "png",
        "heading": laboratory_of(cases_folder()).heading,
        "subject": f"{instrument.name}, protocol {protocol}, slide “{slide_id}”",
        "span": f"{len(days)} of {len(history.days)} checks, "
        f"{days[0].time:%Y-%m-%d} to {days[-1].time:%Y-%m-%d}",
        "charts": list(filter(None, (_chart(days, *each) for each in quantities))),
        "rows": [(*day.cells_text, day.operator, " ".join(day.faults)) for day in days[::-1]],
        "footer": f"Printed {datetime.now():%Y-%m-%d %H:%M}. {SOFTWARE}. {DISCLAIMER}",
    }
    return typeset(Path(__file__).with_suffix(".typ"), values, {}, format, ppi=150)


def save_control_chart(chart: bytes, out: Path, overwrite: bool = False) -> None:
    with publishing(out, (), overwrite) as draft:
        draft.write_bytes(chart)


def _chart(
    days: tuple[Day, ...], title: str, name: str, limit: float | None
) -> dict[str, Any] | None:
    """Places are fractions of the plot area. The mean and the SD are of the checks that passed."""
    known = [
        (at, value, day) for at, day in enumerate(days) if (value := getattr(day, name)) is not None
    ]
    if not known:
        return None
    lines = [] if limit is None else [("limit", limit)]
    passed = [value for _, value, day in known if not day.faults]
    note = "" if limit is None else f"limit {limit:.3g}"
    if len(passed) >= LEAST_FOR_SPREAD:
        mean, deviation = statistics.fmean(passed), statistics.stdev(passed)
        lines += [
            ("mean", mean),
            ("spread", mean - 2 * deviation),
            ("spread", mean + 2 * deviation),
        ]
        note = ", ".join(filter(None, (f"mean {mean:.1f}, SD {deviation:.2f}", note)))
    span = [*(value for _, value, _ in known), *(value for _, value in lines)]
    margin = 5 if name == "cells" else 0.2  # A count has whole ticks.
    ticks = round_ticks(max(0, min(span) - margin), max(span) + margin)
    y = Scale(title, ticks[0], ticks[-1], {tick: f"{tick:g}" for tick in ticks})
    x, every = Scale("", -0.5, len(days) - 0.5, {}), -(-len(days) // DATES_SHOWN)
    return {
        "title": title,
        "note": note,
        "ticks": y.labels,
        "dates": [
            (x.fraction(at), f"{days[at].time:%Y-%m-%d}") for at in range(0, len(days), every)
        ],
        "lines": [(kind, y.fraction(value)) for kind, value in lines],
        "points": [
            (x.fraction(at), y.fraction(value), bool(day.faults)) for at, value, day in known
        ],
    }
