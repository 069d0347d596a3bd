"""Options that several commands share."""

import math
from pathlib import Path
from typing import Annotated

import typer

from smearscan.configs.errors import UserError


def _named_case(path: Path | None) -> Path | None:
    """A bare name that is not here may be one that `smearscan cases` lists."""
    if path is None or len(path.parts) != 1 or path.exists():
        return path
    from smearscan.configs.settings import cases_folder

    return listed if (listed := cases_folder() / path).exists() else path


def named_cases(paths: list[Path]) -> list[Path]:
    return [_named_case(path) or path for path in paths]


_CASE_HELP = "The case's folder, or its name in `smearscan cases`."
CaseFolder = Annotated[Path, typer.Argument(help=_CASE_HELP, callback=_named_case)]
CaseOrFolder = Annotated[
    Path | None, typer.Argument(help="A case, or a folder of cases.", callback=_named_case)
]
ProtocolName = Annotated[
    str | None,
    typer.Option("--protocol", metavar="blood|dna", help="A blood differential, or DNA ploidy."),
]
Out = Annotated[Path | None, typer.Option("--out", metavar="CASE", help="A new folder.")]
Profile = Annotated[
    str | None, typer.Option(metavar="NAME|FILE", help="The tissue's rule, or the blood flags.")
]
Model = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A model from `train`, or `shipped`.")
]
SettingsFile = Annotated[
    Path | None, typer.Option("--settings", metavar="FILE", help="Protocol settings, as TOML.")
]
Identifier = Annotated[str, typer.Option(metavar="ID")]
PatientName = Annotated[str | None, typer.Option(metavar='"FAMILY, GIVEN"')]
BirthDate = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD")]
Sex = Annotated[str | None, typer.Option(metavar="F|M|U")]
Collected = Annotated[
    str | None, typer.Option(metavar='"YYYY-MM-DD HH:MM"', help="When the sample was taken.")
]
Text = Annotated[str | None, typer.Option(metavar="TEXT")]
Wbc = Annotated[
    str | None, typer.Option(metavar="N", help="10^9/L, not yet corrected for erythroblasts.")
]
Rbc = Annotated[str | None, typer.Option(metavar="N", help="The red-cell count, in 10^12/L.")]
Haemoglobin = Annotated[str | None, typer.Option(metavar="N", help="g/L.")]
Platelets = Annotated[str | None, typer.Option(metavar="N", help="10^9/L.")]
"""With those above, the fields of a `Requisition`, which commands read from `context.params`."""
DespiteCheck = Annotated[
    str, typer.Option(metavar="REASON", help="Go on although the daily check failed or is due.")
]
Replaces = Annotated[Path | None, typer.Option(metavar="CASE", help="This is its rescan.")]
UniqueId = Annotated[
    bool, typer.Option("--unique-id", help="Refuse a slide id that another patient's case has.")
]
CasesFolder = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Another folder of cases than the window's.")
]
KeepFields = Annotated[bool, typer.Option("--keep-fields", help="Keep whole fields losslessly.")]
Resume = Annotated[Path | None, typer.Option(metavar="CASE", help="Go on with this case.")]
Headless = Annotated[bool, typer.Option("--headless", help="Open no window.")]
Fields = Annotated[int | None, typer.Option(min=1, metavar="N", help="At most this many fields.")]
Properties = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="DEVICE.PROPERTY=VALUE", help="Set a device property."),
]
Seed = Annotated[int | None, typer.Option(min=0, metavar="N", help="Chooses the simulated slide.")]


def require(**options: object) -> None:
    if missing := [f"--{name}" for name, value in options.items() if value is None]:
        raise UserError(f"Give {' and '.join(missing)}, or --resume CASE.")


def refuse_beside_resume(context: typer.Context, *allowed: str, flag: str = "resume") -> None:
    """A resume takes its settings from the case, so any that are given would be ignored."""
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if source and source.name == "COMMANDLINE" and option.name not in (flag, *allowed):
            raise UserError(f"--{flag} takes its settings from the case. Drop {option.opts[0]}.")


def corners(text: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != 4 or not all(map(math.isfinite, numbers)):
        raise UserError(f"--region {text} is not four numbers. Give X0,Y0,X1,Y1 in stage µm.")
    return numbers


def device_properties(settings: list[str] | None) -> dict[str, str]:
    if wrong := [setting for setting in settings or () if "=" not in setting]:
        raise UserError(f"--set {wrong[0]} has no value. Give DEVICE.PROPERTY=VALUE.")
    return dict(setting.split("=", 1) for setting in settings or ())
