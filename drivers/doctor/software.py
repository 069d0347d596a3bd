"""What can be checked before any device is opened."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from smearscan.configs.instrument import Instrument
from smearscan.drivers.doctor.diagnosis import Diagnosis
from smearscan.drivers.micromanager.configuration import install_advice, interface_mismatch
from smearscan.drivers.micromanager.core import Core

PORTS = "SerialManager"


def check_software(instrument: Instrument) -> Iterator[Diagnosis]:
    core = Core()
    text = instrument.cfg.read_text(encoding="utf-8-sig", errors="replace")
    devices = re.findall(r"^\s*Device,[^,]*,([^,]+),(.+?)\s*$", text, re.MULTILINE)
    install = install_advice(core)
    folders = ", ".join(core.getDeviceAdapterSearchPaths())
    version = f"{core.getVersionInfo()}, device interface {core.interface}"
    if devices and not core.getDeviceAdapterNames():
        yield Diagnosis("failed", "Micro-Manager", f"{version}, with no adapters.", install)
    else:
        yield Diagnosis("ok", "Micro-Manager", f"{version}, adapters in {folders}")
    for each in core.incompatible:
        detail = f"has device interface {each.interface}, not {core.interface}, and is not used."
        yield Diagnosis("warning", f"Micro-Manager in {each.folder}", detail, install)
    offered: dict[str, tuple[str, ...]] = {}
    for library in dict.fromkeys(library for library, _ in devices):
        title = f"Adapter {library}"
        try:
            offered[library] = tuple(core.getAvailableDevices(library))
        except (RuntimeError, OSError) as error:
            if library in core.getDeviceAdapterNames():
                remedy = f"Install the maker's driver and its libraries. {install}"
                yield Diagnosis("failed", title, f"does not load: {error}", remedy)
            else:
                yield Diagnosis(
                    "failed", title, interface_mismatch(core, library) or "is missing.", install
                )
        else:
            names = [name for each, name in devices if each == library != PORTS]
            yield _check_names(title, names, offered[library])
    if any(library == "MoticMicroscope" for library, _ in devices):
        yield _check_motic_sdk()
    yield from _check_ports([name for each, name in devices if each == PORTS], offered.get(PORTS))


def _check_names(title: str, names: list[str], offered: tuple[str, ...]) -> Diagnosis:
    if unknown := [name for name in names if name not in offered]:
        # Only a warning: some adapters list a device only once their hub has found it.
        remedy = f"If loading fails, name one of {', '.join(offered)} in the .cfg file."
        return Diagnosis("warning", title, f"does not list {', '.join(unknown)}.", remedy)
    return Diagnosis("ok", title, "loads.")


def _check_motic_sdk() -> Diagnosis:
    folder = os.environ.get("MMSDKPath")  # noqa: SIM112
    if folder and Path(folder, "MMSDK.ini").is_file():
        return Diagnosis("ok", "Motic SDK", folder)
    return Diagnosis(
        "warning",
        "Motic SDK",
        "MMSDKPath names no folder with MMSDK.ini.",
        "Set that variable, unless Motic's DSScanner is installed.",
    )


def _check_ports(ports: list[str], present: tuple[str, ...] | None) -> Iterator[Diagnosis]:
    if not ports:
        yield Diagnosis("ok", "Ports", "none are needed.")
    for port in ports:
        if present is None:
            yield Diagnosis("skipped", f"Port {port}", f"needs the adapter {PORTS}.")
        elif port in present or Path(port).is_char_device():
            yield Diagnosis("ok", f"Port {port}", "exists.")
        else:
            yield Diagnosis(
                "failed",
                f"Port {port}",
                f"does not exist. This computer has: {', '.join(present) or 'no ports'}.",
                "Plug in and switch on the controller, and put its port in the .cfg file.",
            )
