"""Every check in turn. One that fails never keeps the others from running."""

from collections.abc import Callable, Iterator, Mapping

from smearscan.configs.calibration import load_calibration
from smearscan.configs.errors import UserError
from smearscan.configs.instrument import Instrument
from smearscan.drivers.doctor import camera, motion, pictures
from smearscan.drivers.doctor.diagnosis import Diagnosis
from smearscan.drivers.doctor.geometry import check_geometry
from smearscan.drivers.doctor.software import check_software
from smearscan.drivers.microscope import Microscope, open_microscope

Check = Callable[[Microscope, str], Diagnosis]

LAG = "Lag"
PICTURES: dict[str, Check] = {
    "Raw frames": camera.check_mosaic,
    "Colour order": pictures.check_colour_order,
    "Exposure": pictures.check_exposure,
}
MOTORS: dict[str, Check] = {
    "Limits": motion.check_limits,
    "Stage": motion.check_stage,
    "Focus drive": motion.check_focus_drive,
    "Picture and stage": check_geometry,
}


def examine(
    instrument: Instrument, properties: Mapping[str, str] | None = None
) -> Iterator[Diagnosis]:
    yield from check_software(instrument)
    checks = {"Frame": pictures.check_frame, **PICTURES, **({} if instrument.manual else MOTORS)}
    checks[LAG] = camera.check_lag
    try:
        microscope = open_microscope(instrument, properties=properties)
    except UserError as error:
        yield Diagnosis("failed", "Devices", str(error))
        yield from (Diagnosis("skipped", title, "needs the devices.") for title in checks)
        yield _stored_calibration(instrument)
        return
    with microscope:
        yield Diagnosis("ok", "Devices", "simulated." if microscope.simulated else "all answer.")
        blind = False
        for title, check in (checks | {"Calibration": pictures.check_calibration}).items():
            if blind and title in (*PICTURES, LAG):
                yield Diagnosis("skipped", title, "needs a frame.")
                continue
            found = _run(check, microscope, title)
            blind = blind or (title == "Frame" and found.status == "failed")
            yield found


def _run(check: Check, microscope: Microscope, title: str) -> Diagnosis:
    try:
        return check(microscope, title)
    except UserError as error:
        return Diagnosis("failed", title, str(error))
    except (RuntimeError, OSError) as error:
        return Diagnosis("failed", title, str(error), "Check the device's power and cable.")


def _stored_calibration(instrument: Instrument) -> Diagnosis:
    try:
        stored = load_calibration(instrument)
    except UserError as error:
        return Diagnosis("failed", "Calibration", str(error))
    if stored is None:
        return Diagnosis("warning", "Calibration", "is missing.", pictures.CALIBRATE)
    return Diagnosis("skipped", "Calibration", "is stored, but needs the devices to be compared.")
