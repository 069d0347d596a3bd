"""`smearscan correct`."""

from typing import Annotated

import typer

from smearscan.app.cli import options
from smearscan.app.cli.options import CaseFolder
from smearscan.configs.errors import UserError

commands = typer.Typer()
Identifier = Annotated[str | None, typer.Option(metavar="ID")]


@commands.command()
def correct(
    context: typer.Context,
    case: CaseFolder,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="The audit trail keeps it.")],
    slide_id: Identifier = None,
    patient_id: Identifier = None,
    accession: Identifier = None,
    patient_name: options.PatientName = None,
    birth_date: options.BirthDate = None,
    sex: options.Sex = None,
    collected: options.Collected = None,
    requester: options.Text = None,
    clinical_details: options.Text = None,
    wbc: options.Wbc = None,
    rbc: options.Rbc = None,
    haemoglobin: options.Haemoglobin = None,
    platelets: options.Platelets = None,
) -> None:
    """Mend an identifier, the patient or the request. A signed case must be signed again."""
    from smearscan.app.case.index import CaseIndex
    from smearscan.app.laboratory.correction import correct_case
    from smearscan.app.laboratory.lis.sending import withdrawal_advice

    given = {name: value for name, value in context.params.items() if value is not None}
    if not (typed := {name: given[name] for name in given.keys() - {"case", "reason"}}):
        raise UserError('Give what to correct, such as --patient-id ID. "" clears a field.')
    was_signed = CaseIndex.open(case).signature is not None
    typer.echo("\n".join(correct_case(case, reason, typed).changes))
    if CaseIndex.open(case).info.shares_slide_id:
        typer.echo("WARNING: another patient's case has this slide id. Check the labels of both.")
    if was_signed:
        typer.echo("The case was signed. It is now an amendment, which a pathologist has to sign.")
    for advice in withdrawal_advice(case):
        typer.echo(advice)
