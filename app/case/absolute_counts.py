"""Absolute counts from the analyser's WBC and the differential, beside the patient's ranges."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import Field

from smearscan.app.case.blood_count import ANALYTES
from smearscan.app.case.requisition import SEXES, Requisition
from smearscan.configs.laboratory import laboratory_of, ranges_of
from smearscan.configs.ranges import Age
from smearscan.configs.settings import Settings
from smearscan.pipelines.panels import FROM_ANALYSER, Fact, FactTable, Figure, FigureTable
from smearscan.pipelines.result import Result

COUNTS, BASIS = "blood_count", "blood_count_basis"
"""The keys of the two panels."""
OUTSIDE = "Outside the reference range: "
WRONG_UNIT, USUAL_RBC = 100, 4.5
"""A count a microlitre is 1,000 times too high. The red cells are in 10¹²/L."""
WORDS = {"L": "low", "H": "high"}
FEW_ERYTHROBLASTS = 5
"""Per 100 leukocytes. So few change a count by less than a differential's own sampling error."""
UNSTATED = (
    f"{FROM_ANALYSER}WBC may or may not include the erythroblasts, so each absolute count has two "
    "readings. State which in the laboratory's settings, then correct this case with the same WBC."
)


class CountRules(Settings):
    """The laboratory's, for one patient. A case keeps them, and so reads alike on any computer."""

    limits: dict[str, tuple[float, float]] = Field(default_factory=dict)
    basis: str = ""
    """For whom the limits hold, and where they come from."""
    analyser_corrects_wbc: bool | None = None


def count_rules(requisition: Requisition, case: Path, begun: date) -> CountRules:
    if not any(getattr(requisition, name) for name in ANALYTES):
        return CountRules()
    table, age = ranges_of(case), requisition.age(begun)
    return CountRules(
        limits=table.limits(age, requisition.sex),
        basis=f"{_patient(age, requisition.sex)} {table.source.rstrip('.')}.",
        analyser_corrects_wbc=laboratory_of(case).analyser_corrects_wbc,
    )


def with_counts(
    result: Result, requisition: Requisition, rules: CountRules, red_cells: float
) -> Result:
    """The verdict stays the film's. A count outside its range is named among the reasons.

    `red_cells` is the number of them in the fields whose leukocytes were counted.
    """
    if doubt := _unit_doubt(result, requisition.wbc, red_cells):
        result = result.model_copy(update={"reasons": (*result.reasons, doubt)})
        requisition = requisition.model_copy(update={"wbc": None})
    if not (readings := _readings(result, requisition, rules)):
        return result
    figures = tuple(low for low, high in readings if low.value == high.value)
    facts = [Fact(key="reference_ranges", title="Ranges", text=rules.basis)]
    if requisition.wbc and result.differential:
        facts.append(Fact(key="wbc_correction", title="WBC", text=_correction(result, rules)))
    either = [
        Fact(key=low.key, title=low.title, text=_either(low, high))
        for low, high in readings
        if low.value != high.value
    ]
    facts += either
    if left := next((each for _, each in readings if each.key == "unclassified_absolute"), None):
        doubt = f"Any class may be higher by up to {left.text}, so a low count is in doubt."
        facts.append(Fact(key="unclassified", title="Unclassified cells", text=doubt))
    panels = (
        FigureTable(key=COUNTS, title="Blood count", figures=figures),
        FactTable(key=BASIS, title="Basis of the blood count", facts=tuple(facts)),
    )
    repeated = "analyser_wbc" if any(each.key == "corrected_wbc" for each, _ in readings) else ""
    outside = [
        f"{short_title(low)} {_either(low, high)}"
        for low, high in readings
        if (low.flag or high.flag) and low.key != repeated
    ]
    reasons = (
        *result.reasons,
        *[UNSTATED] * bool(either),
        *[f"{OUTSIDE}{'; '.join(outside)}."] * bool(outside),
    )
    return result.model_copy(update={"panels": (*result.panels, *panels), "reasons": reasons})


def without_counts(result: Result) -> Result:
    """The counts give away the analyser's, and the ranges the patient's age and sex."""
    panels = tuple(each for each in result.panels if not each.key.startswith(COUNTS))
    reasons = tuple(
        each for each in result.reasons if not each.startswith((OUTSIDE, FROM_ANALYSER))
    )
    return result.model_copy(update={"panels": panels, "reasons": reasons})


def short_title(figure: Figure) -> str:
    """For where the unit beside it says that the count is absolute."""
    return figure.title.removesuffix(", absolute")


def _unit_doubt(result: Result, wbc: float | None, red_cells: float) -> str:
    """A leukopenia of 800 a microlitre must not be reported as 800 × 10⁹/L."""
    if not (wbc and red_cells and result.differential):
        return ""
    leukocytes = sum(each.count or 0 for each in result.differential)
    at_most = ((leukocytes + 1) ** 0.5 + 1) ** 2
    if wbc <= WRONG_UNIT * 1000 * USUAL_RBC * at_most / red_cells:
        return ""
    return (
        f"{FROM_ANALYSER}WBC of {wbc:g} ×10⁹/L is over {WRONG_UNIT} times what the film shows, so "
        "no absolute count is given. If it is a count a microlitre, correct it."
    )


def _readings(
    result: Result, requisition: Requisition, rules: CountRules
) -> list[tuple[Figure, Figure]]:
    """Each count at its lowest and highest. They differ where `_is_open`."""
    other = rules.model_copy(update={"analyser_corrects_wbc": True})
    both = rules, other if _is_open(result, rules) else rules
    return list(zip(*(_figures(result, requisition, each) for each in both), strict=True))


def _is_open(result: Result, rules: CountRules) -> bool:
    """Whether nobody has said if the WBC includes the erythroblasts, and they are many."""
    return rules.analyser_corrects_wbc is None and _erythroblasts(result, rules) > FEW_ERYTHROBLASTS


def _either(*readings: Figure) -> str:
    texts = (f"{each.text} ({WORDS[each.flag]})" if each.flag else each.text for each in readings)
    return " or ".join(dict.fromkeys(texts))


def _figures(result: Result, requisition: Requisition, rules: CountRules) -> Iterator[Figure]:
    shares = [each for each in result.differential if each.value is not None]
    for name, analyte in ANALYTES.items():
        if (value := getattr(requisition, name)) is None:
            continue
        key, title, limits = f"analyser_{name}", analyte.title, rules.limits.get(name)
        if name == "wbc" and shares:
            # An uncorrected count is compared with no range, as the ranges are of leukocytes.
            own = None if _erythroblasts(result, rules) else limits
            yield _figure(key, "WBC, from the analyser", value, analyte.unit, analyte.decimals, own)
            wbc = value * 100 / (100 + _erythroblasts(result, rules))
            yield from _absolute(wbc, shares, rules, result.verdict == "inadequate")
        else:
            yield _figure(key, title, value, analyte.unit, analyte.decimals, limits)


def _absolute(
    wbc: float, shares: list[Figure], rules: CountRules, inadequate: bool
) -> Iterator[Figure]:
    unit, limits = ANALYTES["wbc"].unit, rules.limits
    yield _figure("corrected_wbc", "WBC, corrected", wbc, unit, 2, limits.get("wbc"))
    for share in shares:
        value = wbc * (share.value or 0) / 100
        key, title = f"{share.key}_absolute", f"{share.title}, absolute"
        own = limits.get(share.key)
        undecided = inadequate and own and _spans_a_limit(wbc, share, own)
        yield _figure(key, title, value, unit, 2, None if undecided else own)


def _spans_a_limit(wbc: float, share: Figure, limits: tuple[float, float]) -> bool:
    """Whether the share's 95 % interval leaves it open on which side of a limit the count lies."""
    least, most = (wbc * each / 100 for each in share.interval or (0, 100))
    return least < limits[0] <= most or least <= limits[1] < most


def _figure(
    key: str, title: str, value: float, unit: str, decimals: int, limits: tuple[float, float] | None
) -> Figure:
    """It is flagged as it is printed, and a few cells are never printed as none."""
    if value and not round(value, decimals):
        decimals = 5
    shown = round(value, decimals)
    flag: Literal["", "L", "H"] = ""
    if limits:
        flag = "L" if shown < limits[0] else "H" if shown > limits[1] else ""
    return Figure(
        key=key, title=title, value=value, unit=unit, decimals=decimals, reference=limits, flag=flag
    )


def _erythroblasts(result: Result, rules: CountRules) -> float:
    """Those that the analyser's WBC includes, per 100 leukocytes."""
    counted = next((each.value for each in result.figures if each.key == "erythroblast"), None)
    return 0.0 if rules.analyser_corrects_wbc else counted or 0.0


def _correction(result: Result, rules: CountRules) -> str:
    if rules.analyser_corrects_wbc:
        return "The analyser has left out the erythroblasts."
    per_100 = _erythroblasts(result, rules)
    if _is_open(result, rules):
        return (
            f"The first reading is corrected for {per_100:.1f} erythroblasts per 100 leukocytes. "
            "The second holds if the analyser has left them out."
        )
    if per_100:
        return f"Corrected for {per_100:.1f} erythroblasts per 100 leukocytes."
    return "No erythroblast was counted, so there is nothing to correct."


def _patient(age: Age | None, sex: str) -> str:
    if age is None:
        return "No birth date was given, so the ranges that depend on age are left out."
    return f"For the age of {age}, {SEXES[sex] if sex in ('F', 'M') else 'sex unknown'}."
