"""All that a source of fields may ask of, and do to, the case that it fills."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from smearscan.app.case.attachments import ESTIMATED_LIGHT, stored_light
from smearscan.app.case.packed_field import PackedField
from smearscan.app.case.writer import CaseWriter
from smearscan.app.engine.events import Listener, Notice, ScanControl, Started
from smearscan.app.engine.job import Job
from smearscan.app.engine.merging import Observation
from smearscan.app.engine.pools import Pool
from smearscan.app.engine.recorder import Count, Recorder
from smearscan.app.engine.stream import Stream
from smearscan.app.engine.worker import Worker
from smearscan.configs.calibration import Calibration
from smearscan.configs.geometry import Region
from smearscan.pipelines.cell_tables import Allowance
from smearscan.pipelines.field import Illumination
from smearscan.pipelines.result import Check

Task = Callable[[Worker], PackedField]
"""Reads and analyses one field. It may be sent to another process."""
LISTED_PIXELS = 200_000_000
"""Images that come to no more than this have every cell of their tables listed."""
OBJECTS_FOR_PROCESSES, OBJECTS_A_FIELD = 1000, 5
"""Measuring an object holds Python's lock, and so does a bare field, for as long as so many."""


class Stopped(Exception):
    """The user stopped the acquisition."""


class Acquisition:
    def __init__(
        self,
        writer: CaseWriter,
        worker: Worker,
        recorder: Recorder,
        pool: Pool,
        listener: Listener,
        control: ScanControl,
    ) -> None:
        self.case, self.protocol = writer.case, worker.protocol
        self.listener, self.stopped = listener, control.stopped
        self._writer, self._worker, self._recorder = writer, worker, recorder
        self._pool, self._control = pool, control
        self._stream = Stream(recorder, pool.depth)
        self._allowance = Allowance(number=recorder.field_count)

    def expect_images(self, fields: int, pixels: int) -> None:
        """Say how much the whole case will hold, where that is certain."""
        self._allowance = replace(
            self._allowance, everything=pixels <= LISTED_PIXELS, fields=fields
        )

    def begin(self, fields_planned: int | None, region: Region | None = None) -> None:
        """Announce the plan, before the first field."""
        self._recorder.fields_planned = fields_planned
        self.listener(Started(self.case.path, region))

    def notify(self, text: str) -> None:
        self.listener(Notice(text))

    def proceed(self) -> None:
        """Wait out a pause. Raises `Stopped` after a stop."""
        if not self._control.proceed():
            raise Stopped

    def put(self, key: str, task: Task, retaken: int | None = None) -> None:
        """Queue a field, waiting while the queue is full. `retaken` is a retake's object id."""
        allowance = replace(self._allowance, totals=self._stream.standing.totals)
        self._allowance = replace(allowance, number=allowance.number + (retaken is None))
        worker = replace(self._worker, allowance=allowance)
        if self._repays_processes():
            self._pool.spread(task, worker)
        self._stream.put(key, self._pool.executor.submit(task, worker), retaken)

    def _repays_processes(self) -> bool:
        """By what is left to do or, where that is not known, by what has been done."""
        objects = len(self._recorder.observations)
        if fields := self._allowance.fields:
            each = objects / max(self.field_count, 1) + OBJECTS_A_FIELD
            return each * (fields - self.field_count) > OBJECTS_FOR_PROCESSES
        return objects > OBJECTS_FOR_PROCESSES

    def expect_backlog(self, fields: int) -> None:
        """Say that so many fields, which were held back, are about to be put at once."""
        self._stream.expect_backlog(fields)

    def put_missing(self, tasks: Iterable[tuple[str, Task]]) -> None:
        """Store each field whose key the case lacks. Raises `Stopped` after a stop."""
        for key, task in tasks:
            if key not in self.stored:
                self.proceed()
                self.put(key, task)
        self.drain()
        self.proceed()

    def catch_up(self) -> None:
        """Bring `enough` up to date with what is stored, without waiting."""
        self._stream.catch_up()

    def drain(self) -> None:
        """Wait until every queued field is stored."""
        self._stream.drain()

    def close(self) -> None:
        self._stream.close()

    @property
    def enough(self) -> bool:
        """Whether the protocol's stopping rule applies and is met."""
        return self._stream.standing.enough

    @property
    def count(self) -> Count:
        """As of the same field as `enough`. It is empty unless the protocol counts."""
        return self._stream.standing.count

    @property
    def wrong_input(self) -> str:
        """Why no further field can give a result, if a precondition has failed conclusively."""
        return " ".join(check.detail for check in self._stream.standing.failed if check.conclusive)

    @property
    def failed_checks(self) -> Sequence[Check]:
        """Those that void the result so far, if a failure may end the acquisition."""
        return self._stream.standing.failed

    @property
    def stored(self) -> Mapping[str, Mapping[str, float]]:
        """The features of each stored field and retake, by key. It grows as fields are stored."""
        return self._recorder.features

    @property
    def field_count(self) -> int:
        """The stored fields, without retakes."""
        return self._recorder.field_count

    def observation(self, object_id: int) -> Observation | None:
        """Where an object was found. None once a better image has replaced it."""
        return self._recorder.observations.get(object_id)

    @property
    def needs_illumination(self) -> bool:
        """Whether the source should estimate the flat field before it puts the first field."""
        wanted = self.protocol.settings.estimate_illumination
        return wanted and self._worker.illumination is None and not self.stored

    def use_illumination(self, light: Illumination) -> None:
        """Store an estimated flat field, and correct all later fields with it, as stored."""
        content = Calibration(dark=light.dark, blank=light.blank).rounded().to_bytes()
        self._writer.attach(ESTIMATED_LIGHT, content)
        self._worker = replace(self._worker, illumination=stored_light(self.case))

    def save_job(self, job: Job) -> None:
        self._writer.update_info(self._writer.info.model_copy(update={"job": job.document()}))

    def record_checks(self, checks: Sequence[Check]) -> None:
        """Each replaces any earlier one of its key."""
        self._writer.record_checks(checks)

    def record_seen_again(self, pairs: dict[int, int]) -> None:
        """The objects to leave out, each with the one that shows its cell in another file."""
        self._writer.record_seen_again(pairs)

    def add_problem(self, key: str, text: str) -> None:
        """The case is incomplete until a field with this key is stored, or the key is cleared."""
        self._writer.add_problem(key, text)

    def clear_problem(self, key: str) -> None:
        self._writer.clear_problem(key)
