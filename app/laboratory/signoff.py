"""Signing and amending a case, so that it keeps the report of each signature."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from smearscan.app.case.filed_reports import file_report
from smearscan.app.case.review import Review
from smearscan.app.exports import export
from smearscan.configs.errors import UserError


def sign(review: Review, name: str, conclusion: str, comment: str = "") -> None:
    review.sign(name, conclusion, comment)
    _file_signed_report(review)


def amend(review: Review, reason: str) -> None:
    _file_signed_report(review)
    review.amend(reason)


def _file_signed_report(review: Review) -> None:
    """A missing font bars no signature. The first export then names it, or files the report."""
    case, decisions = review.case, review.case.decisions()
    signature = decisions.signature
    if signature and signature.version not in decisions.reports and not review.read_only:
        with suppress(UserError), TemporaryDirectory(prefix="smearscan-") as folder:
            pdf = export(case.path, "pdf", Path(folder, "report.pdf"))
            file_report(case, signature, pdf.read_bytes())
        review.refresh()
