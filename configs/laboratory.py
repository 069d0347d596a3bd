"""A laboratory's own settings. They lie in its folder of cases, so every computer has them."""

from pathlib import Path

from pydantic import Field, field_validator

from smearscan.configs.ranges import RangeTable
from smearscan.configs.settings import SHIPPED, Settings, cases_folder, load, nearest_file

SETTINGS_FILE, RANGES_FILE = "smearscan-laboratory.toml", "smearscan-ranges.toml"
EXAMPLE_RANGES = SHIPPED / "ranges.toml"
HEADING_LINES = 5


class Laboratory(Settings):
    heading: str = Field("", max_length=400)
    """At the top of each report: the name, then lines such as the address and the telephone."""
    analyser_corrects_wbc: bool | None = None
    """Whether the analyser's WBC leaves erythroblasts out already. None until someone says."""
    barcode_starts_scan: bool = False
    """In the window, after a pause for hands. The last patient's slide is then refused."""
    unload_after_scan: bool = False
    daily_check_required: bool = False
    """A scan takes a person's reason unless a daily check has passed within 24 hours."""
    retention_days: int = Field(0, ge=0, le=100_000)
    """Cases that were signed longer ago are proposed for the archive. 0 proposes none."""

    @field_validator("heading")
    @classmethod
    def _few_lines(cls, heading: str) -> str:
        lines = [line.strip() for line in heading.splitlines() if line.strip()]
        if len(lines) > HEADING_LINES:
            raise ValueError(f"should have at most {HEADING_LINES} lines")
        return "\n".join(lines)


def laboratory_file(name: str, case: Path) -> Path | None:
    """The nearest at or above `case`, or else that of this computer's folder of cases."""
    return nearest_file(name, case) or nearest_file(name, cases_folder())


def laboratory_of(case: Path) -> Laboratory:
    path = laboratory_file(SETTINGS_FILE, case)
    return load(Laboratory, path) if path else Laboratory()


def ranges_of(case: Path) -> RangeTable:
    return load(RangeTable, laboratory_file(RANGES_FILE, case) or EXAMPLE_RANGES)
