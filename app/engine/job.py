"""What a case stores of its source, so that a resume goes on in the same way."""

from typing import ClassVar, Self

from smearscan.app.case.index import CaseIndex
from smearscan.app.case.records import SourceKind
from smearscan.configs.migration import Document, Step, latest_version, migrate
from smearscan.configs.settings import Settings, validate


class Job(Settings):
    """A case holds its job as a plain document, so that opening it never validates the job."""

    source: ClassVar[SourceKind]
    """The `CaseInfo.source` of cases with this kind of job."""
    steps: ClassVar[tuple[Step, ...]] = ()
    """The migrations from each earlier version of the document to the next."""

    @classmethod
    def read(cls, case: CaseIndex) -> Self:
        values, what = dict(case.info.job), f"The job of {case.path}"
        version = values.pop("version", 1)
        return validate(cls, migrate(values, version, cls.steps, what), what)

    def document(self) -> Document:
        return {"version": latest_version(self.steps), **self.model_dump(mode="json")}
