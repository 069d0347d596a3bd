"""`smearscan void`."""

from typing import Annotated

import typer

from smearscan.app.cli.options import CaseFolder

commands = typer.Typer()


@commands.command()
def void(
    case: CaseFolder,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="The audit trail keeps it.")],
) -> None:
    """Void a case for good. It is kept, and gives no result. One that was sent is withdrawn."""
    from smearscan.app.laboratory.lis.sending import withdrawal_advice
    from smearscan.app.laboratory.voiding import void_case

    void_case(case, reason)
    typer.echo("\n".join([f"{case} is void.", *withdrawal_advice(case)]))
