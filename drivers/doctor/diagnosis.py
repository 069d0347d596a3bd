"""What one check found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    status: Literal["ok", "warning", "failed", "skipped"]
    title: str
    detail: str
    remedy: str = ""

    def __str__(self) -> str:
        line = f"{self.status:<8}{self.title}: {self.detail}"
        return f"{line}\n{'':<8}Remedy: {self.remedy}" if self.remedy else line
