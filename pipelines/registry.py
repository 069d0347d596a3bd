"""Protocols and profiles, found by the names of their TOML files."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from smearscan.configs.errors import UserError
from smearscan.configs.migration import latest_version, migrate
from smearscan.configs.protocol import Recipe
from smearscan.configs.settings import SHIPPED, load, named_files, read_toml, validate
from smearscan.pipelines.protocol import Protocol


def protocol_names() -> list[str]:
    return list(named_files("protocols"))


def profile_names(protocol: str) -> list[str]:
    return list(named_files(f"profiles/{protocol}"))


def choose_recipe(
    protocol: str, profile: str | None = None, settings_file: Path | None = None
) -> Recipe:
    """The protocol's present settings, overlaid with `settings_file`, and a profile."""
    protocol = protocol.lower()
    values, source = _installed_settings(protocol)
    if settings_file:
        values, source = _overlay(values, read_toml(settings_file)), settings_file
    kind = _implementation(protocol)
    settings = validate(kind.settings_type, values, source)
    recipe = Recipe(
        protocol=protocol,
        settings=settings.model_dump(mode="json"),
        settings_version=latest_version(kind.settings_migrations),
    )
    profile = profile or settings.default_profile
    return with_profile(recipe, profile) if profile else recipe


def with_profile(recipe: Recipe, profile: str) -> Recipe:
    """`recipe` with the profile of this name, or in this TOML file."""
    known = named_files(f"profiles/{recipe.protocol}")
    path = known.get(profile.lower(), Path(profile))
    if not path.is_file():
        raise UserError(
            f"There is no {recipe.protocol} profile {profile!r}. "
            f"Choose one of {', '.join(known)}, or give a TOML file."
        )
    kind = _implementation(recipe.protocol)
    chosen = {
        "profile_name": path.stem,
        "profile": load(kind.profile_type, path).model_dump(mode="json"),
        "profile_version": latest_version(kind.profile_migrations),
    }
    return recipe.model_copy(update=chosen)


def migrated(recipe: Recipe) -> Recipe:
    """A stored recipe in the formats that its protocol has now."""
    kind, changes = _implementation(recipe.protocol), dict[str, object]()
    for name, values, version, steps in (
        ("settings", recipe.settings, recipe.settings_version, kind.settings_migrations),
        ("profile", recipe.profile, recipe.profile_version, kind.profile_migrations),
    ):
        if values is not None:
            changes[name] = migrate(values, version, steps, f"The case's {name}")
            changes[f"{name}_version"] = latest_version(steps)
    return recipe.model_copy(update=changes)


def build_rules(recipe: Recipe) -> Protocol[Any]:
    """The protocol for summing up a stored case, and not for analysing images.

    Defaults stand in for the stored imaging settings, and unknown keys are left out.
    """
    recipe, model = migrated(recipe), _implementation(recipe.protocol).settings_type
    needed = model.model_fields.keys() - set(model.imaging_keys)
    settings = {key: value for key, value in recipe.settings.items() if key in needed}
    return build_protocol(recipe.model_copy(update={"settings": settings}))


def build_protocol(
    recipe: Recipe, model: Path | None = None, recorded_model: Mapping[str, str] | None = None
) -> Protocol[Any]:
    """`recorded_model` is a case's model identity. It selects that case's shipped bundle."""
    # The class comes from the installed file, never from the recipe: a case cannot name code.
    kind, recipe = _implementation(recipe.protocol), migrated(recipe)
    settings = validate(kind.settings_type, recipe.settings, "The stored settings")
    profile = None
    if recipe.profile is not None:
        profile = validate(kind.profile_type, recipe.profile, "The stored profile")
    protocol = kind(settings, profile, model)
    protocol.recorded_model = recorded_model or {}
    return protocol


def _installed_settings(protocol: str) -> tuple[dict[str, Any], Path]:
    known = named_files("protocols")
    if protocol not in known:
        raise UserError(f"There is no protocol {protocol!r}. Choose one of {', '.join(known)}.")
    shipped = SHIPPED / "protocols" / f"{protocol}.toml"
    defaults = read_toml(shipped) if shipped.is_file() else {}
    return _overlay(defaults, read_toml(known[protocol])), known[protocol]


def _implementation(protocol: str) -> type[Protocol[Any]]:
    values, source = _installed_settings(protocol)
    try:
        kind: type[Protocol[Any]] = resolve_name(values.get("implementation", ""))
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"{source}: implementation: cannot load it ({error}).") from error
    return kind


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _overlay(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
