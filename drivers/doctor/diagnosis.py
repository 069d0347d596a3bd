"""What one check found."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "warning", "failed", "skipped"]


@dataclass(frozen=True)
class Diagnosis:
    status: Status
    title: str
    detail: str
    remedy: str = ""

    def __str__(self) -> str:
        line = f"{self.status:<8}{self.title}: {self.detail}"
        return f"{line}\n{'':<8}Remedy: {self.remedy}" if self.remedy else line
