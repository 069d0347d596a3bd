"""Models by name, and in words."""

from pathlib import Path

from smearscan.app.models.in_use import active_model, has_history, kept_models
from smearscan.configs.errors import UserError
from smearscan.pipelines.model import SHIPPED
from smearscan.pipelines.model_file import read_model
from smearscan.pipelines.registry import protocol_names


def listing() -> str:
    lines = []
    for protocol in protocol_names():
        active = active_model(protocol)
        lines += [protocol, f"  {' ' if active else '*'} {SHIPPED}"]
        for path in kept_models(protocol):
            lines.append(f"  {'*' if path == active else ' '} {path.stem}  {_in_brief(path)}")
    return "\n".join(lines)


def find_model(name: str) -> Path:
    """The file of this name, or else the kept model."""
    kept = {path.stem: path for protocol in protocol_names() for path in kept_models(protocol)}
    return Path(name) if Path(name).is_file() else kept.get(name, Path(name))


def adapted_protocol() -> str:
    """The one protocol for which a model has been chosen."""
    adapted = [protocol for protocol in protocol_names() if has_history(protocol)]
    if not adapted:
        raise UserError("The shipped models are in use, and there is no earlier choice.")
    if len(adapted) > 1:
        raise UserError(f"Say which protocol: --protocol {' or '.join(adapted)}.")
    return adapted[0]


def origin_text(path: Path) -> str:
    model = read_model(path)
    origin = model.origin
    lines = [
        f"{model.name}: a {model.protocol} model, SHA-256 {model.identity['sha256']}",
        f"Made on {origin.created} by smearscan {origin.software} from {origin.sources} sources, "
        f"on the shipped bundle {model.bundle.name} ({model.bundle.sha256[:12]}).",
        *(
            f"{task}: {', '.join(f'{number} {label}' for label, number in counts.items())}"
            for task, counts in origin.examples.items()
        ),
    ]
    return "\n".join([*lines, "", origin.comparison])


def _in_brief(path: Path) -> str:
    try:
        origin = read_model(path).origin
    except UserError:
        return "unreadable"
    simulated = ", SIMULATED" if origin.simulated else ""
    return f"{origin.created[:10]}, {len(origin.fingerprints)} examples{simulated}"
