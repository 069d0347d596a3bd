"""The time of a field's exposure can identify a patient."""

from datetime import UTC, datetime

import pytest

from smearscan.app.case.writer import CaseWriter
from smearscan.app.exports import FORMATS, export
from tests.pdf import text_of
from tests.store.cases import case_info, cell, record, store

EXPOSED_AT = datetime(1987, 6, 15, 12, tzinfo=UTC)


@pytest.mark.parametrize("format", FORMATS)
def test_an_anonymized_export_does_not_say_when_a_field_was_exposed(tmp_path, format):
    with CaseWriter.create(tmp_path / "case", case_info()) as writer:
        store(writer, record("field-00001", exposed_at=EXPOSED_AT), [cell(50, 50)])
        writer.finish("The region was scanned.")
    out = export(writer.path, format, tmp_path / f"slide{FORMATS[format].suffix}", anonymize=True)
    content = b"".join(part.read_bytes() for part in (out, *out.rglob("*")) if part.is_file())
    if format == "pdf":
        content += text_of(out).encode()
    assert content
    for spelling in ("%Y-%m-%d", "%Y%m%d", "%Y:%m:%d", "%d-%b-%Y"):
        assert EXPOSED_AT.strftime(spelling).encode() not in content
