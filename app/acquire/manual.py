"""The scan of a slide that a person moves."""

from smearscan.app.acquire.feeder import Feeder
from smearscan.app.case.pictures import reduce_field
from smearscan.app.engine.events import LiveView, Notice, ScanControl, Started
from smearscan.drivers.faults import Halted
from smearscan.drivers.manual import HandTracker
from smearscan.drivers.microscope import Microscope


def scan_by_hand(
    microscope: Microscope, feeder: Feeder, limit: int | None, control: ScanControl
) -> str:
    """Returns why the scan ended. A stop ends it too: the place on the slide is lost with it."""
    ledger, tracker = feeder.stream.ledger, HandTracker(microscope)
    ledger.fields_planned = limit
    ledger.listener(Started(ledger.writer.path, None))
    feeder.estimate_light_first()
    fields, ending = 0, "The user ended the count."
    try:
        while control.proceed():
            view = tracker.step()
            preview = reduce_field(view.frame.pixels, microscope.white_level)
            ledger.listener(LiveView(preview, view.sharpness, view.advice))
            if view.capture:
                fields += 1
                feeder.put(f"field-{fields:05d}", view.frame, sheet=view.sheet)
            # The person is waiting to be told, and the next field may be long in coming.
            feeder.stream.catch_up()
            if feeder.stream.enough or fields == limit:
                ending = "Enough cells were counted."
                if not feeder.stream.enough:
                    ending = f"The limit of {limit} fields was reached."
                ledger.listener(Notice(f"{ending} You can stop moving the slide."))
                break
    except Halted:
        pass
    feeder.drain()
    return ending
