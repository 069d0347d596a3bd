"""Each thing that a user waits for, as a command and as a call in Python."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import waiting_inputs as inputs
from benchmarks.waiting_inputs import PASSWORD, SIGNER, Maker
from smearscan.app import api
from smearscan.app.accounts.login import log_out
from smearscan.app.case.index import CaseIndex
from smearscan.app.case.integrity import find_damage
from smearscan.app.exports import FORMATS
from smearscan.app.laboratory.lis.mllp import Listener
from smearscan.app.laboratory.lis.order_store import OrderStore
from smearscan.app.learning.evaluate import evaluate
from smearscan.app.learning.train import train
from smearscan.app.studies.ploidy.cytometer_table import ploidy
from smearscan.configs.lis import Address
from training.datasets.images import PIXEL_UM

CELL_PIXEL_UM = PIXEL_UM["cells-barcelona"]
Call = Callable[[Any, Path], object]
"""Gets the input, and a path at which nothing lies. An `ExitStack` that it gives is not timed."""


@dataclass(frozen=True)
class Task:
    title: str
    make: Maker
    command: str = ""
    """With `{input}`, `{out}` and `{system}`, the address of a laboratory system."""
    call: Call | None = None


@contextmanager
def laboratory_system() -> Iterator[str]:
    """It listens on this computer alone, and accepts every message."""

    def accept(message: bytes) -> bytes:
        return b"MSH|^~\\&|LIS||||||ACK|1|P|2.5.1\rMSA|AA|%b\r" % message.split(b"|")[9]

    with closing(Listener(Address("127.0.0.1", 0), accept)) as listener:
        yield f"127.0.0.1:{listener.server_address[1]}"


def _send(case: Path, _: Path) -> None:
    with laboratory_system() as address:
        api.send(case, address)


def _export(make: Maker, format: str, table: str | None = None) -> Task:
    words = f"--format {format}" + f" --table {table}" * bool(table)
    return Task(
        f"`export {words}`",
        make,
        f"export {{input}} {words} --out {{out}}",
        lambda case, out: api.export(case, format, out, table=table),
    )


def _relabel(case: Path, _: Path) -> None:
    with api.open_review(case, SIGNER) as review:
        for key in review.objects.index[:10]:
            review.relabel([key], "leukocyte")
            review.unseen()


def _amend(case: Path, _: Path) -> None:
    with api.open_review(case, SIGNER) as review:
        api.amend(review, "A second look")


def _log_in(folder: Path, _: Path) -> None:
    api.log_in(SIGNER, PASSWORD, folder)
    log_out()


def _queue(folder: Path, _: Path) -> None:
    api.open_tray("demo").add("S-new", "dna", cases=folder)


def _show_worklist(folder: Path, _: Path) -> ExitStack:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PyQt6.QtWidgets import QApplication

    from benchmarks.window_user import until
    from smearscan.app.window.worklist import WorklistPage

    application = QApplication.instance() or QApplication([])
    (page := WorklistPage(folder)).show()
    until(lambda: page.cases.entries)
    (ending := ExitStack()).callback(application.processEvents)
    ending.callback(page.shutdown)
    return ending


_summary = "summary {input}", lambda case, _: api.read_summary(case)
_correct = (
    "correct {input} --reason Late --patient-id P-7 --wbc 7.5",
    lambda case, _: api.correct(case, "Late", patient_id="P-7", wbc=7.5),
)
_archive = "archive {input} --to {out}", api.archive
_check = "check {input}", lambda case, _: find_damage(CaseIndex.open(case))
_sending = "lis send {input} --to {system}", _send
_cases = "cases P-471 --cases {input}", lambda folder, _: api.list_cases(folder, "P-471")
_tray = "tray add S-new --instrument demo --protocol dna --cases {input}", _queue

TASKS: dict[tuple[int, str], list[Task]] = {
    (10_000, "nuclei in a DNA case"): [
        Task("`summary`", inputs.dna_case, *_summary),
        Task("`summary`, with result and checks worked out", inputs.uncounted_case, *_summary),
        Task("the same for a case of format 1", inputs.format_1_case, *_summary),
        Task("sum up a running scan", inputs.running_case, call=lambda x, _: x.result_so_far()),
        Task("`check`", inputs.dna_case, *_check),
        Task(
            "take up an interrupted case",
            inputs.interrupted_case,
            "analyze --resume {input}",
            lambda case, _: api.resume(case),
        ),
        Task("open it, and relabel ten in turn", inputs.dna_case, call=_relabel),
        Task("sign, with the report", inputs.dna_case, call=lambda case, _: inputs.sign(case)),
        Task("amend", inputs.signed_dna_case, call=_amend),
        Task("`correct`", inputs.dna_case, *_correct),
        Task(
            "`void`",
            inputs.dna_case,
            "void {input} --reason Wrong",
            lambda x, _: api.void(x, "Wrong"),
        ),
        Task("`lis send`", inputs.signed_dna_case, *_sending),
        Task("`archive`", inputs.signed_dna_case, *_archive),
        *map(partial(_export, inputs.dna_case), FORMATS),
    ],
    (200, "leukocytes in a blood case"): [
        Task(
            "`summary`, with result and checks worked out", inputs.uncounted_blood_case, *_summary
        ),
        Task("final calls", inputs.first_calls, call=lambda x, _: x[0].final_calls(x[1], [])),
        Task("sign, with the report", inputs.blood_case, call=lambda case, _: inputs.sign(case)),
        Task("`correct`", inputs.blood_case, *_correct),
        Task("`lis send`", inputs.signed_blood_case, *_sending),
        Task(
            "`evaluate`",
            inputs.signed_blood_case,
            "evaluate {input} --out {out}.pdf",
            lambda case, out: evaluate([case], out.with_suffix(".pdf")),
        ),
        _export(inputs.blood_case, "pdf"),
        _export(inputs.blood_case, "csv", "red-cells"),
        _export(inputs.blood_case, "csv", "platelets"),
    ],
    (50, "labelled cells"): [
        Task(
            "`train`",
            inputs.labelled_cells,
            f"train {{input}} --protocol blood --pixel-size {CELL_PIXEL_UM} --out {{out}}",
            lambda folder, out: train([folder], "blood", out, CELL_PIXEL_UM),
        )
    ],
    (100_000, "rows in a cytometer's table"): [
        Task(
            "`ploidy`",
            inputs.ploidy_table,
            "ploidy {input} --profile oral",
            lambda table, _: ploidy(table, "oral"),
        )
    ],
    (100, "orders"): [
        Task("`lis load`", inputs.order_list, "lis load {input} --cases {out}", api.load_orders),
        Task(
            "`lis orders`",
            inputs.open_orders,
            "lis orders --cases {input}",
            lambda folder, _: OrderStore.of(folder).all_open(),
        ),
        Task(
            "find a barcode's order", inputs.open_orders, call=lambda x, _: api.open_order("S-7", x)
        ),
    ],
    (10, "accounts"): [
        Task("`accounts list`", inputs.accounts, "accounts list --cases {input}"),
        Task("log in", inputs.accounts, call=_log_in),
    ],
    (3650, "cases in a folder"): [
        Task("`cases`, with a search", inputs.catalogued_folder, *_cases),
        Task("`tray add`, with its check of the slide id", inputs.catalogued_folder, *_tray),
        Task("the same before there is a catalogue", inputs.upgraded_folder, *_tray),
        Task("the window lists them", inputs.catalogued_folder, call=_show_worklist),
        Task(
            "the same, to the first rows, with no catalogue",
            inputs.upgraded_folder,
            call=_show_worklist,
        ),
    ],
    (100, "cases of release 0.1.0"): [
        Task("`cases`, which makes the catalogue", inputs.upgraded_folder, *_cases)
    ],
    (1_400_000, "pixels or so in the simulator's frame"): [
        Task(f"`{name}`", inputs.camera, f"{name} --instrument demo {{input}}{more}")
        for name, more in (("doctor", ""), ("calibrate", " --yes"))
    ],
}
"""By the usual size, and what it counts."""
