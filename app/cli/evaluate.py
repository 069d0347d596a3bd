"""`smearscan evaluate`: the validation report, and the group that other evaluations join."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from smearscan.app.cli.options import named_cases


class CasesByDefault(TyperGroup):
    """`evaluate CASE...` is short for `evaluate cases CASE...`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, "--help"):
            args = ["cases", *args]
        return super().parse_args(ctx, args)


commands = typer.Typer()
evaluate = typer.Typer(cls=CasesByDefault, no_args_is_help=True)
commands.add_typer(
    evaluate,
    name="evaluate",
    help="Validate a method. `evaluate CASE... --out REPORT` writes the validation report.",
)


@evaluate.command("cases")
def cases(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="CASE...", help="Cases, or folders of cases.", callback=named_cases),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="REPORT", help="The report to write: .pdf or .json.")
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="True labels by image, in place of the reviewers'."),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Score this model, in place of the stored calls."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the report.")] = False,
) -> None:
    """Compare the machine's calls with the reviewers', or with a table of labels."""
    from smearscan.app.learning.evaluate import evaluate, report_text

    typer.echo(report_text(evaluate(paths, out, labels, model, overwrite)))
