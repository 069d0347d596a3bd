"""`smearscan review`, and the window that `smearscan` alone opens."""

from pathlib import Path

import typer

from smearscan.app.cli.options import CaseOrFolder
from smearscan.configs.errors import UserError

commands = typer.Typer()


@commands.command()
def review(
    case: CaseOrFolder = None,
) -> None:
    """Open the worklist, or one case, to verify and sign."""
    from smearscan.app.case.files import INDEX
    from smearscan.app.case.reader import Case

    if case is not None and (not case.is_dir() or (case / INDEX).exists()):
        Case.open(case)
    open_window(case, worklist=True)


def open_window(review: Path | None = None, worklist: bool = False) -> None:
    from smearscan.app.window.display import why_no_window

    if reason := why_no_window():
        raise UserError(f"{reason} See `smearscan --help` for what works without the window.")
    from smearscan.app.window.launch import launch

    launch(review=review, worklist=worklist)
