"""The interface of a source of fields."""

from abc import ABC, abstractmethod

from smearscan.app.engine.acquisition import Acquisition
from smearscan.app.engine.job import Job
from smearscan.app.engine.pools import Pool


class FieldSource(ABC):
    """A motorized stand, a manual one, image files or a stored case.

    A source does not know whether its case is new: it skips the fields that the case holds.
    """

    job: Job
    pool: Pool
    """Where the fields are analysed."""
    single_cell: bool = False
    """Each field is a crop around one cell."""
    merges_overlaps: bool = True
    """False if each finding is known to be an object of its own."""
    stops_early: bool = False
    """Whether the protocol's stopping rule, or a failed precondition, ends it."""

    @abstractmethod
    def acquire(self, acquisition: Acquisition) -> str:
        """Put the missing fields, and return a sentence on why there are no more.

        Raises `Stopped` if the user stops it.
        """
