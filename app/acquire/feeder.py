"""Frames from a microscope, handed to the stream while the stage moves on."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Self

from smearscan.app.acquire.draft import light_file
from smearscan.app.case.attachments import ESTIMATED_LIGHT
from smearscan.app.case.records import FieldRecord
from smearscan.app.engine.ledger import Ledger
from smearscan.app.engine.stream import Stream
from smearscan.app.engine.worker import Worker
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope
from smearscan.pipelines.illumination import FIELDS_WANTED, estimate_illumination, sample_of

DEPTH = 4
THREADS = min(DEPTH, os.cpu_count() or 1)


class Feeder:
    def __init__(self, microscope: Microscope, worker: Worker, ledger: Ledger) -> None:
        self._microscope, self._worker = microscope, worker
        self.stream = Stream(ledger, DEPTH)
        self.offset_um = (0.0, 0.0)
        """How far the slide lies from where it lay when the case began."""
        self._pool = ThreadPoolExecutor(THREADS, thread_name_prefix="analyse")
        self._frames_counted = microscope.frames
        self._held: list[tuple[FieldRecord, Frame]] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._release()
        finally:
            self.stream.close()
            self._pool.shutdown()

    def estimate_light_first(self) -> None:
        """Hold the first fields back until they have shown the blank field."""
        ledger = self.stream.ledger
        if ledger.protocol.settings.estimate_illumination and not ledger.keys:
            self._held = [] if self._worker.illumination is None else None

    def put(self, key: str, frame: Frame, retaken: int | None = None, sheet: str = "") -> None:
        record = self._record(key, frame, retaken is not None, sheet)
        if self._held is None:
            self._submit(record, frame, retaken)
            return
        self._held.append((record, frame))
        if len(self._held) == FIELDS_WANTED:
            self._release()

    def drain(self) -> None:
        self._release()
        self.stream.drain()

    def _release(self) -> None:
        held, self._held = self._held or [], None
        if light := estimate_illumination([sample_of(frame.pixels) for _, frame in held]):
            self.stream.ledger.writer.attach(ESTIMATED_LIGHT, light_file(light))
            self._worker = replace(self._worker, illumination=light)
        for record, frame in held:
            self._submit(record, frame)

    def _submit(self, record: FieldRecord, frame: Frame, retaken: int | None = None) -> None:
        work = self._pool.submit(self._worker.process, record, frame.pixels)
        self.stream.put(record.key, work, retaken)

    def _record(self, key: str, frame: Frame, retake: bool, sheet: str) -> FieldRecord:
        microscope = self._microscope
        spent, self._frames_counted = microscope.frames - self._frames_counted, microscope.frames
        return FieldRecord(
            key=key,
            image=key,
            kind="retake" if retake else "field",
            sheet=sheet,
            width_px=frame.pixels.shape[1],
            height_px=frame.pixels.shape[0],
            x_um=frame.x_um - self.offset_um[0],
            y_um=frame.y_um - self.offset_um[1],
            z_um=frame.z_um,
            pixel_to_um=microscope.pixel_to_um,
            white_level=microscope.white_level,
            focus=frame.focus,
            exposed_at=frame.exposed_at,
            objective=frame.objective,
            frames=spent,
        )
