"""`smearscan check`."""

import typer

from smearscan.app.cli.options import CaseFolder
from smearscan.configs.errors import UserError

commands = typer.Typer()


@commands.command()
def check(case: CaseFolder) -> None:
    """Verify a case's index, files and audit trail."""
    from smearscan.app.case.index import CaseIndex
    from smearscan.app.case.integrity import find_damage

    opened = CaseIndex.open(case)
    if damage := find_damage(opened):
        typer.echo("\n".join(damage))
        more = f" ({len(damage) - 1} more are listed above.)" if len(damage) > 1 else ""
        raise UserError(
            f"{case} is damaged or was changed. {damage[0]}{more} Restore it from a copy."
        )
    typer.echo(
        f"{case} is intact: {len(opened.fields())} fields and "
        f"{len(opened.log())} entries in the audit trail. Status: {opened.status}."
    )
    for signed in opened.decisions().signatures:
        typer.echo(f"Version {signed.version} was signed by {signed.name}, code {signed.code}.")
