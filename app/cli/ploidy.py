"""`smearscan ploidy` and `smearscan evaluate ploidy`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from smearscan.app.cli.evaluate import evaluate
from smearscan.configs.errors import UserError

if TYPE_CHECKING:
    from smearscan.pipelines.result import Result

PLOT_SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".tif")

commands = typer.Typer()


@commands.command()
def ploidy(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="CSV or xlsx, with a dna_index or a c column."),
    ],
    profile: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="The tissue's rule, such as oral or cervical.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
    plot: Annotated[Path | None, typer.Option(help="Draw to this PNG, PDF or SVG file.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the plot.")] = False,
) -> None:
    """Give the ploidy result of another cytometer's tables."""
    from smearscan.app.studies.ploidy.cytometer_table import file_result, load_rules

    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise UserError(f"{plot}: end the plot's name in one of {', '.join(PLOT_SUFFIXES)}.")
    if plot and plot.exists() and not overwrite:
        raise UserError(f"{plot} exists. Choose another name, or add --overwrite.")
    rules, results, failures = load_rules(profile), [], []
    for path in files:
        try:
            results.append((path, file_result(path, *rules)))
        except UserError as error:
            failures.append(str(error))
    if results and as_json:
        entries = [
            {"file": str(path), "result": result.verdict, "details": result.details()}
            for path, result in results
        ]
        typer.echo(json.dumps(entries))
    elif results:
        typer.echo("\n\n".join(_text(path, result) for path, result in results))
    if results and plot:
        from smearscan.app.studies.ploidy.plot import save_plot

        save_plot(results, rules[0].title or profile, plot, overwrite)
    if failures:
        raise UserError("\n".join(failures))


@evaluate.command("ploidy")
def evaluate_ploidy(
    data: Annotated[Path, typer.Argument(help="A folder with cases.csv and a table a case.")],
) -> None:
    """Score the tissue profiles on diagnosed cases, and cross-validate the choice of `oral`."""
    from smearscan.app.studies.ploidy.evaluation import evaluate_profiles

    typer.echo(evaluate_profiles(data))


def _text(path: Path, result: "Result") -> str:
    from smearscan.app.case.text import verdict_text

    figures = [f"{figure.title}: {figure.text}" for figure in result.figures]
    return "\n  ".join([f"{path}: {verdict_text(result)}", *result.reasons, *figures])
