"""A table's rows of data, with an account of all the others."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from smearscan.configs.errors import UserError

LINES_NAMED = 5


@dataclass
class Table:
    path: Path
    cells: pd.DataFrame
    """Stripped text, indexed by line."""
    left_out: dict[str, list[int]] = field(default_factory=dict)
    """The lines that are not in `cells` and not blank, by what they are."""

    def leave_out(self, rows: ArrayLike, kind: str) -> None:
        """Move the rows of a mask into the account."""
        if (mask := np.asarray(rows)).any():
            self.left_out.setdefault(kind, []).extend(self.cells.index[mask].tolist())
            self.cells = self.cells[~mask]

    def is_blank(self, line: int) -> bool:
        left_out = any(line in lines for lines in self.left_out.values())
        return not left_out and line not in self.cells.index

    def fault(self, line: object, cause: str) -> UserError:
        return UserError(f"{self.path}, line {line}: {cause}")

    def account(self) -> list[str]:
        """A sentence for each kind of row that was left out."""
        return [
            f"Left out: {len(lines):,} row{'s' * (len(lines) > 1)} {kind} ({lines_text(lines)})."
            for kind, lines in self.left_out.items()
        ]


def lines_text(lines: Iterable[int]) -> str:
    ordered = sorted(lines)
    more = f" and {len(ordered) - LINES_NAMED:,} more" * (len(ordered) > LINES_NAMED)
    return f"line{'s' * (len(ordered) > 1)} {', '.join(map(str, ordered[:LINES_NAMED]))}{more}"
