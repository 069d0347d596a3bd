"""The bounded queue between whatever gives fields and the case."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

from threadpoolctl import threadpool_limits

from smearscan.app.case.packed_field import PackedField
from smearscan.app.case.writer import CaseWriter
from smearscan.app.engine.ledger import Ledger
from smearscan.app.io.images.reader import UnreadableImage
from smearscan.configs.errors import UserError

STOPPED = "It was stopped."


class Stream:
    """Fields are analysed side by side and stored in the order in which they were put.

    `enough` is the answer after the field `depth` places back, never a later one that happened
    to be ready: where a scan stops does not depend on the computer's speed.
    """

    def __init__(self, ledger: Ledger, depth: int) -> None:
        self.ledger, self._depth = ledger, depth
        self.enough = ledger.enough(exactly=True)
        self._waiting: deque[Future[bool]] = deque()
        self._storing = ThreadPoolExecutor(1, thread_name_prefix="store")
        # Fields already fill the cores, and BLAS's idle threads would spin on them.
        self._blas = threadpool_limits(1, "blas")

    def put(self, key: str, work: Future[PackedField], retaken: int | None = None) -> None:
        """Blocks while the queue is full, so no field is ever dropped."""
        self._waiting.append(self._storing.submit(self._store, key, work, retaken))
        while len(self._waiting) > self._depth:
            self.enough = self._waiting.popleft().result()

    def catch_up(self) -> None:
        """Take in what has been stored, without waiting for the rest."""
        while self._waiting and self._waiting[0].done():
            self.enough = self._waiting.popleft().result()

    def drain(self) -> None:
        while self._waiting:
            self._waiting.popleft().result()
        self.enough = self.ledger.enough(exactly=True)

    def close(self) -> None:
        """Fields that are under way are still stored, whatever ended the scan."""
        self._storing.shutdown()
        self._blas.restore_original_limits()

    def _store(self, key: str, work: Future[PackedField], retaken: int | None) -> bool:
        try:
            self.ledger.enter(work.result(), retaken)
        except UnreadableImage as error:
            self.ledger.writer.add_problem(key, str(error))
        return self.ledger.enough()


@contextmanager
def noting_interruption(writer: CaseWriter) -> Iterator[None]:
    """Whatever goes wrong inside, the case says so and can be resumed."""
    try:
        yield
    except BaseException as error:
        with suppress(UserError):
            writer.interrupt(str(error) if isinstance(error, UserError) else type(error).__name__)
        if isinstance(error, UserError):
            raise Interrupted(f"{error} What was done is saved, and can be resumed.") from error
        raise


class Interrupted(UserError):
    """A scan or an analysis ended early, and its case can be resumed."""
