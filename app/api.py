"""The Python interface. What `__all__` names is kept from release to release.

See docs/developers/python.md.
Bad input raises `UserError`, whose text names the cause and the remedy.
"""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from smearscan.app.accounts import login
from smearscan.app.accounts.store import Accounts
from smearscan.app.acquire import files
from smearscan.app.acquire.file_fields import check_pixel_size
from smearscan.app.acquire.new_case import chosen_model
from smearscan.app.acquire.request import AnalyzeRequest, MoreRequest, ScanRequest, request_values
from smearscan.app.acquire.resume import resume as resume_case
from smearscan.app.case.entry_text import case_rows
from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from smearscan.app.case.signatures import Notification
from smearscan.app.case.table import in_source_pixels
from smearscan.app.engine.worker import Worker
from smearscan.app.exports import export
from smearscan.app.io.images.decoded import as_decoded_image
from smearscan.app.laboratory import preparation, reviewing
from smearscan.app.laboratory.archive import archive_case, restore_case
from smearscan.app.laboratory.correction import correct_case
from smearscan.app.laboratory.daily import control_chart as charts
from smearscan.app.laboratory.housekeeping import find_cases
from smearscan.app.laboratory.lis import management, order_store
from smearscan.app.laboratory.lis.exchange import Exchange
from smearscan.app.laboratory.lis.orders import Order
from smearscan.app.laboratory.lis.sending import send_case
from smearscan.app.laboratory.signoff import add_addendum, amend, countersign, sign
from smearscan.app.laboratory.voiding import void_case
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import load_instrument
from smearscan.configs.protocol import Label
from smearscan.configs.settings import cases_folder, validate
from smearscan.pipelines.cell_tables import CellTable, Shortlist, TableKind, Tabulation
from smearscan.pipelines.field import Field, FieldAnalysis, Finding, Image
from smearscan.pipelines.panels import Axis, Figure, FigureTable, Histogram, ScatterPlot, Shares
from smearscan.pipelines.protocol import Assessment, Gallery, Protocol, Retake
from smearscan.pipelines.registry import choose_recipe
from smearscan.pipelines.result import Check, Result
from smearscan.pipelines.table_summary import CellGallery, Proposal, TablePage, TableSummary

if TYPE_CHECKING:
    from smearscan.app.laboratory.tray.tray import Tray

__all__ = [
    "Assessment",
    "Axis",
    "CellGallery",
    "CellTable",
    "Check",
    "Field",
    "FieldAnalysis",
    "Figure",
    "FigureTable",
    "Finding",
    "Gallery",
    "Histogram",
    "Label",
    "Notification",
    "Proposal",
    "Protocol",
    "Result",
    "Retake",
    "ScatterPlot",
    "Shares",
    "Shortlist",
    "TableKind",
    "TablePage",
    "TableSummary",
    "Tabulation",
    "UserError",
    "add_addendum",
    "amend",
    "analyze",
    "analyze_array",
    "annotate",
    "archive",
    "control_chart",
    "correct",
    "countersign",
    "exchange",
    "export",
    "find_specimen",
    "list_cases",
    "load_orders",
    "log_in",
    "open_order",
    "open_review",
    "open_tray",
    "read_cell_picture",
    "read_cells",
    "read_crop",
    "read_daily_checks",
    "read_summary",
    "read_table",
    "restore",
    "resume",
    "scan",
    "scan_more",
    "send",
    "sign",
    "state_preparation",
    "void",
]

PathLike = str | Path


def analyze_array(
    pixels: Image,
    protocol: str,
    pixel_um: float,
    *,
    single_cell: bool = False,
    model: PathLike | None = None,
    settings_file: PathLike | None = None,
) -> list[Finding]:
    """The objects in one (H, W, 3) RGB or (H, W) grey image of 8 or 16 bits, rejected ones too."""
    check_pixel_size(pixel_um)
    try:
        picture = as_decoded_image(np.asarray(pixels))
    except UserError as error:
        raise UserError(f"The array cannot be analysed: {error}.") from error
    recipe = choose_recipe(protocol, settings_file=Path(settings_file) if settings_file else None)
    chosen = chosen_model(recipe.protocol, Path(model) if model else None)
    worker = Worker(recipe, chosen.read_bytes() if chosen else None, single_cell=single_cell)
    worker.protocol.check_images(pixel_um, colour=picture.pixels.ndim == 3)
    field = worker.field(picture.pixels, pixel_um, picture.white_level)
    return worker.protocol.analyse(field).findings


def analyze(
    paths: PathLike | Iterable[PathLike], protocol: str, out: PathLike, **options: Any
) -> Path:
    """Analyse image files or folders into a new case, as `smearscan analyze` does."""
    paths = [paths] if isinstance(paths, str | Path) else list(paths)
    values = request_values(options) | {"paths": paths, "protocol": protocol, "out": out}
    return files.analyze(validate(AnalyzeRequest, values, "analyze()"))


def scan(
    instrument: PathLike,
    protocol: str,
    out: PathLike,
    *,
    region: Sequence[float] | None = None,
    **options: Any,
) -> Path:
    """Scan a slide into a new case, as `smearscan scan --headless` does."""
    # Only here, since reading cases and files must not load Micro-Manager.
    from smearscan.app.acquire.scan import scan as scan_slide

    values = request_values(options) | {
        "instrument": str(instrument),
        "protocol": protocol,
        "out": out,
        "region": _region(region),
    }
    return scan_slide(validate(ScanRequest, values, "scan()"))


def open_tray(instrument: PathLike) -> "Tray":
    """The queue of an instrument's holder, as `smearscan tray` uses it."""
    from smearscan.app.laboratory.tray.tray import Tray

    return Tray(instrument)


def find_specimen(
    instrument: PathLike,
    protocol: str,
    out: PathLike | None = None,
    *,
    seed: int | None = None,
    properties: dict[str, str] | None = None,
) -> tuple[float, float, float, float]:
    """(x0, y0, x1, y1) in µm around the specimen. `out` gets the overview as a PNG."""
    from smearscan.app.acquire.slide_overview import overview_of

    found = overview_of(str(instrument), protocol, Path(out) if out else None, seed, properties)
    return found.x0_um, found.y0_um, found.x1_um, found.y1_um


def resume(case: PathLike, *, despite_check: str = "") -> Path:
    """Finish a scan or an analysis that was interrupted."""
    return resume_case(Path(case), despite_check=despite_check)


def correct(case: PathLike, reason: str, **fields: Any) -> None:
    """Mend identifiers, the patient or the request, as `smearscan correct` does."""
    correct_case(Path(case), reason, fields)


def void(case: PathLike, reason: str) -> None:
    """Void a case for good, as `smearscan void` does."""
    void_case(Path(case), reason)


def load_orders(file: PathLike, cases: PathLike | None = None) -> list[str]:
    """Load a list of orders, as `smearscan lis load` does, and give its sentences."""
    return management.load_orders(Path(file), Path(cases or cases_folder()))


def open_order(barcode: str, cases: PathLike | None = None) -> Order | None:
    """With its `identifiers`, `requisition`, `protocol`, `profile` and `urgent`."""
    return order_store.open_order(barcode, Path(cases or cases_folder()))


def send(case: PathLike, to: str) -> str:
    """Send a case to HOST:PORT, as `smearscan lis send` does, and give the control id."""
    return send_case(Path(case), to)[-1].control_id


def exchange(cases: PathLike | None = None) -> list[str]:
    """Take the orders' files and try the outbox once. Gives what needs a person, in sentences."""
    return Exchange(Path(cases or cases_folder())).run_once().alarms


def list_cases(
    cases: PathLike | None = None, search: str = "", *, patient_id: str = "", due: bool = False
) -> list[dict[str, Any]]:
    """What `smearscan cases --json` prints."""
    return case_rows(find_cases(Path(cases or cases_folder()), search, patient_id, due))


def archive(case: PathLike, to: PathLike) -> Path:
    """Move a case into the folder `to`, as `smearscan archive` does, and give its place there."""
    return archive_case(Path(case), Path(to))


def restore(case: PathLike, source: PathLike | None = None) -> None:
    """Bring an archived case back to its folder, as `smearscan restore` does."""
    restore_case(Path(case), Path(source) if source else None)


def read_daily_checks(instrument: PathLike, protocol: str, slide_id: str = "") -> pd.DataFrame:
    """One row a check, oldest first. A failed one has `faults`."""
    _, history = charts.history_of(load_instrument(str(instrument), protocol), protocol, slide_id)
    return pd.DataFrame([day.model_dump() for day in history.days])


def control_chart(
    instrument: PathLike, protocol: str, out: PathLike, slide_id: str = "", overwrite: bool = False
) -> None:
    """Save the daily checks' control chart as a PDF, as `smearscan daily-history` does."""
    chart = charts.control_chart(load_instrument(str(instrument), protocol), protocol, slide_id)
    charts.save_control_chart(chart, Path(out), overwrite)


def log_in(name: str, password: str, cases: PathLike | None = None) -> None:
    """Work under an account of the folder `cases`, by default the window's, from now on."""
    folder = Path(cases or cases_folder())
    accounts = Accounts.of(folder, folder)
    login.log_in(accounts, accounts.authenticate(name, password))


def scan_more(case: PathLike, *, region: Sequence[float] | None = None, **options: Any) -> Path:
    """Scan more of an unsigned case's slide, as `smearscan scan --more` does."""
    from smearscan.app.acquire.scan_more import scan_more as extend

    values = options | {"case": case, "region": _region(region)}
    return extend(validate(MoreRequest, values, "scan_more()"))


def state_preparation(case: PathLike, **stated: str) -> dict[str, str]:
    """State a DNA slide's `specimen`, `fixation`, `stain` or `hydrolysis`, for its report."""
    return preparation.state_preparation(Path(case), stated)


def open_review(case: PathLike, reviewer: str = "") -> Review:
    """For a `with` block. Where there are accounts, the reviewer is whoever is logged in."""
    return reviewing.open_review(Path(case), reviewer)


def read_table(case: PathLike) -> pd.DataFrame:
    """One row an object, indexed by id, with the reviewer's corrections."""
    opened = Case.open(Path(case))
    opened.refuse_void()
    return in_source_pixels(opened.table(), opened.fields())


def read_cells(case: PathLike, table: str) -> pd.DataFrame:
    """One row a listed cell of "red-cells" or "platelets", indexed by id, with the corrections."""
    opened = Case.open(Path(case))
    opened.refuse_void()
    return in_source_pixels(opened.tables.cells(table), opened.fields())


def read_cell_picture(case: PathLike, table: str, cell_id: int) -> Image:
    """The slide around one cell of a table, at the camera's scale. It is not for measuring."""
    return Case.open(Path(case)).tables.crops(table, [cell_id])[0].pixels


def read_summary(case: PathLike) -> dict[str, Any]:
    """What `smearscan summary --json` prints."""
    return Case.open(Path(case)).summary()


def read_crop(case: PathLike, object_id: int, *, whole_margin: bool = True) -> Image:
    """One object with its margin. Without `whole_margin`, none of it is from the reduced field."""
    opened = Case.open(Path(case))
    return (opened.crop if whole_margin else opened.stored_crop)(object_id).pixels


def annotate(
    case: PathLike,
    ids: int | Iterable[int],
    *,
    tag: str | Iterable[str] = (),
    untag: str | Iterable[str] = (),
    comment: str | None = None,
    pictured: bool | None = None,
) -> None:
    """Give or take away tags, set a comment, or say whether the report pictures these cells."""
    cells = ids if isinstance(ids, Iterable) else [ids]
    with Review.open(Path(case), login.require("review", Path(case)).name) as review:
        review.annotate(cells, tag=tag, untag=untag, comment=comment, pictured=pictured)


def _region(corners: Sequence[float] | None) -> Region | None:
    if corners is None:
        return None
    if len(corners) != 4 or not all(map(math.isfinite, corners)):
        raise UserError(f"The region {corners} is not four numbers. Give (x0, y0, x1, y1) in µm.")
    return Region.between(*corners)
