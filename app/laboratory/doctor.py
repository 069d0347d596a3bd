"""The doctor's findings on an instrument that is given by name, and their summary."""

from collections.abc import Generator, Mapping, Sequence

from smearscan.configs.errors import UserError
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.doctor.diagnosis import Diagnosis
from smearscan.drivers.doctor.examination import examine


def findings(
    name: str, protocol: str, properties: Mapping[str, str]
) -> Generator[Diagnosis, None, None]:
    """Closing this between two findings closes the microscope and frees its lock."""
    try:
        instrument = load_instrument(name, protocol)
    except UserError as error:
        yield Diagnosis("failed", "Instrument file", str(error))
    else:
        yield from examine(instrument, properties)


def summary(found: Sequence[Diagnosis], complete: bool) -> str:
    failed, warned, skipped = (
        ", ".join(each.title for each in found if each.status == status)
        for status in ("failed", "warning", "skipped")
    )
    sentences = [
        f"FAILED: {failed}. Do not scan until that is put right." if failed else "",
        "" if complete else "Not every check was made.",
        "Nothing failed." if complete and not failed else "",
        f"Warnings: {warned}." if warned else "",
        f"Not checked: {skipped}." if skipped else "",
    ]
    return " ".join(filter(None, sentences))
