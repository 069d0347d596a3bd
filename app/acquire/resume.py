"""Going on with a case that was interrupted, whatever its source."""

from pathlib import Path
from typing import TYPE_CHECKING

from smearscan.app.case.reader import Case
from smearscan.app.case.writer import CaseWriter
from smearscan.app.engine.events import Listener, Notice, ScanControl, ignore

if TYPE_CHECKING:
    from smearscan.drivers.microscope import Microscope


def resume(
    case_path: Path,
    listener: Listener | None = None,
    control: ScanControl | None = None,
    microscope: "Microscope | None" = None,
    scheduler: str | None = None,
) -> Path:
    listener, control, case = listener or ignore, control or ScanControl(), Case.open(case_path)
    if case.finished and not case.problems:
        listener(Notice("This case is already finished."))
        return case.path
    with CaseWriter.resume(case_path) as writer:
        # Each source is imported only here: reading files must not load Micro-Manager.
        match case.info.source:
            case "scan":
                from smearscan.app.acquire.scan import resume_scan

                resume_scan(writer, listener, control, microscope)
            case "files":
                from smearscan.app.acquire.files import resume_analysis

                resume_analysis(writer, listener, control, scheduler)
            case "reclassified":
                from smearscan.app.acquire.stored_crops import resume_reclassifying

                resume_reclassifying(writer, listener, control)
            case "manual":
                text = "A count by hand cannot go on, as its place is lost. It ends as it stands."
                listener(Notice(text))
                writer.finish(text)
    return case.path
