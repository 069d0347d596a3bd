"""`smearscan lis`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from smearscan.app.cli.options import CaseFolder, CasesFolder
from smearscan.configs.errors import UserError

commands = typer.Typer()
lis = typer.Typer(no_args_is_help=True)
commands.add_typer(lis, name="lis", help="Take orders from a laboratory system, and send results.")
Place = Annotated[str | None, typer.Option(metavar="HOST:PORT")]
Folder = Annotated[str | None, typer.Option(metavar="FOLDER")]


@lis.command()
def send(
    case: CaseFolder,
    to: Annotated[str, typer.Option(metavar="HOST:PORT", help="The system's MLLP address.")],
) -> None:
    """Send a case's result, or a void case's withdrawal. It fails unless that is accepted."""
    from smearscan.app.laboratory.lis.sending import send_case

    for each in send_case(case, to):
        typer.echo(f"{to} accepted the {each.kind}, message {each.control_id}.")


@lis.command("set-up")
def set_up(
    context: typer.Context,
    listen: Place = None,
    orders_folder: Folder = None,
    send_to: Place = None,
    results_folder: Folder = None,
    attach_pdf: bool | None = None,
    send_simulated: bool | None = None,
    test: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE=PROTOCOL[/PROFILE]", help="Repeat it for each test."),
    ] = None,
    cases: CasesFolder = None,
) -> None:
    """Show or change the settings. "" turns an address or a folder off."""
    from smearscan.app.laboratory.lis import management
    from smearscan.configs.lis import SETTINGS_FILE, LisSettings, lis_settings

    given = {k: v for k, v in context.params.items() if k in LisSettings.model_fields}
    changes = {name: value for name, value in given.items() if value is not None}
    for name in ("orders_folder", "results_folder"):
        if changes.get(name):
            changes[name] = management.stored_path(Path(changes[name]), _folder(cases))
    folder = management.own_folder(_folder(cases))
    if test:
        changes["tests"] = lis_settings(folder).tests | management.read_pairs(test)
    if changes:
        management.set_up(_folder(cases), **changes)
    typer.echo(f"In {folder / SETTINGS_FILE}:")
    for name, value in lis_settings(folder):
        typer.echo(f"  {name} = {value!r}")


@lis.command()
def run(
    once: Annotated[
        bool, typer.Option("--once", help="Take the files and try the outbox once, then end.")
    ] = False,
    cases: CasesFolder = None,
) -> None:
    """Keep the link going without the window, until Ctrl+C."""
    from smearscan.app.laboratory.lis.exchange import POLL_S, Exchange
    from smearscan.app.laboratory.lis.order_store import OrderStore

    exchange = Exchange(_folder(cases))
    settings = OrderStore.of(exchange.cases).settings
    if not (settings.listen or settings.orders_folder or settings.destination):
        raise UserError("The link is off. Turn it on with `smearscan lis set-up`.")
    if once:
        if (found := exchange.run_once()).waiting or found.faults:
            raise UserError(" ".join([f"Messages waiting: {len(found.waiting)}.", *found.alarms]))
        return
    exchange.start()
    said: list[str] = []
    while True:
        lines = [exchange.status.listening, *exchange.status.alarms]
        for line in filter(None, (each for each in lines if each not in said)):
            typer.echo(line, err=True)
        said = lines
        time.sleep(POLL_S / 4)


@lis.command()
def status(
    clear: Annotated[
        bool, typer.Option("--clear", help="Forget the refused orders, once they are listed.")
    ] = False,
    cases: CasesFolder = None,
) -> None:
    """List the messages that wait or were rejected, and the orders that were refused."""
    from smearscan.app.laboratory.lis.exchange import Exchange
    from smearscan.app.laboratory.lis.management import clear_refusals

    if (found := Exchange(_folder(cases)).look()).faults:
        raise UserError(found.faults[0])
    typer.echo(f"Messages waiting: {len(found.waiting)}. {found.destination}")
    for each in found.waiting:
        typer.echo(f"  {each.case}: {each.text}")
    for refusal in found.refusals.values():
        typer.echo(f"Refused on {refusal.time:%Y-%m-%d %H:%M}. {refusal.what}: {refusal.why}")
    if clear:
        clear_refusals(_folder(cases))


@lis.command()
def retry(case: CaseFolder) -> None:
    """Queue a case's rejected message again."""
    from smearscan.app.laboratory.lis.order_store import OrderStore
    from smearscan.app.laboratory.lis.outbox import Outbox

    Outbox(OrderStore.of(case)).retry(case)


@lis.command()
def dismiss(
    case: CaseFolder,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="The case keeps it.")],
) -> None:
    """Give up a case's next message."""
    from smearscan.app.laboratory.lis.order_store import OrderStore
    from smearscan.app.laboratory.lis.outbox import Outbox

    Outbox(OrderStore.of(case)).dismiss(case, reason)


@lis.command()
def load(
    file: Annotated[Path, typer.Argument(help="A CSV file, a workbook or a file of HL7.")],
    cases: CasesFolder = None,
) -> None:
    """Load a list of orders."""
    from smearscan.app.laboratory.lis.management import load_orders

    typer.echo("\n".join(load_orders(file, _folder(cases))))


@lis.command()
def orders(cases: CasesFolder = None) -> None:
    """List the open orders, urgent ones first."""
    from smearscan.app.laboratory.lis.order_store import OrderStore
    from smearscan.app.laboratory.lis.orders import COLUMNS

    typer.echo("\t".join(COLUMNS))
    for order in OrderStore.of(_folder(cases)).all_open():
        typer.echo("\t".join(order.row))


@lis.command()
def cancel(
    barcode: str,
    patient_id: Annotated[str | None, typer.Option(metavar="ID", help="Only theirs.")] = None,
    cases: CasesFolder = None,
) -> None:
    """Cancel the orders for a barcode."""
    from smearscan.app.laboratory.lis.management import cancel_order

    cancel_order(barcode, _folder(cases), patient_id)


def _folder(cases: Path | None) -> Path:
    from smearscan.configs.settings import cases_folder

    return cases or cases_folder()
