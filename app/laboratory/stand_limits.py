"""A stand's limits and places as a person enters them, and what makes them unsafe."""

import math
from collections.abc import Iterator, Mapping
from typing import Literal, Self

from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import Instrument
from smearscan.configs.settings import Settings
from smearscan.drivers.frame import Position

Direction = Literal[1, -1] | None
Entries = Mapping[str, tuple[str, ...]]
"""For each of `PLACES`, the text of its coordinates in µm. Empty text means unset."""

PLACES = {
    "travel_0": ("Travel, one corner", "xy"),
    "travel_1": ("Travel, opposite corner", "xy"),
    "z_min_um": ("Lowest z", "z"),
    "z_max_um": ("Highest z", "z"),
    "load_xy_um": ("Load position", "xy"),
    "load_z_um": ("Load height", "z"),
    "default_region_0": ("Usual region, one corner", "xy"),
    "default_region_1": ("Usual region, opposite corner", "xy"),
}
"""The title and the axes of each place that can be entered."""
REGIONS = {"travel": "travel", "default_region": "usual region"}
HEIGHTS = ("z_min_um", "z_max_um", "load_z_um")


class StandLimits(Settings):
    """The keys of an instrument file that say where its axes may go."""

    travel: Region | None = None
    z_min_um: float | None = None
    z_max_um: float | None = None
    z_towards_slide: Direction = None
    load_xy_um: tuple[float, float] | None = None
    load_z_um: float | None = None
    default_region: Region | None = None

    @classmethod
    def of(cls, instrument: Instrument) -> Self:
        return cls(**{key: getattr(instrument, key) for key in cls.model_fields})

    @classmethod
    def entered(cls, entries: Entries, z_towards_slide: Direction) -> Self:
        places = {name: _numbers(title, entries[name]) for name, (title, _) in PLACES.items()}
        values: dict[str, object] = {key: places[key][0] for key in HEIGHTS if places[key]}
        for key, title in REGIONS.items():
            corners = places[f"{key}_0"] + places[f"{key}_1"]
            if len(corners) == 2:
                raise UserError(f"The {title} needs two opposite corners.")
            values[key] = Region.between(*corners) if corners else None
        load = {"load_xy_um": places["load_xy_um"] or None}
        return cls.model_validate(values | load | {"z_towards_slide": z_towards_slide})

    @property
    def entries(self) -> Entries:
        places: dict[str, tuple[float | None, ...]] = {k: (getattr(self, k),) for k in HEIGHTS}
        places["load_xy_um"] = self.load_xy_um or (None, None)
        for key in REGIONS:
            box = getattr(self, key)
            places[f"{key}_0"] = (box.x0_um, box.y0_um) if box else (None, None)
            places[f"{key}_1"] = (box.x1_um, box.y1_um) if box else (None, None)
        return {name: tuple(map(_text, values)) for name, values in places.items()}

    @property
    def z_range_um(self) -> tuple[float, float]:
        """Infinite on a side that is unset."""
        low, high = self.z_min_um, self.z_max_um
        return -math.inf if low is None else low, math.inf if high is None else high

    def contradictions(self) -> Iterator[str]:
        (low, high), travel, load_z_um = self.z_range_um, self.travel, self.load_z_um
        for key, title in REGIONS.items():
            if (box := getattr(self, key)) and (box.x0_um == box.x1_um or box.y0_um == box.y1_um):
                yield f"The corners of the {title} must differ in both x and y."
        if low >= high:
            yield f"The lowest z ({low:g} µm) must be below the highest ({high:g} µm)."
        elif load_z_um is not None and not low <= load_z_um <= high:
            yield f"The load height ({load_z_um:g} µm) must lie between the lowest and highest z."
        elif self.z_towards_slide and load_z_um == (high if self.z_towards_slide > 0 else low):
            yield (
                "The load height is the limit nearest to the slide. "
                "Correct it, or the way in which z approaches the slide."
            )
        if travel and self.load_xy_um and not travel.contains(*self.load_xy_um):
            yield "The load position must lie inside the travel."
        if travel and self.default_region and not _encloses(travel, self.default_region):
            yield "The usual region must lie inside the travel."

    def omissions(self) -> Iterator[str]:
        if self.z_towards_slide is None and any(getattr(self, k) is not None for k in HEIGHTS):
            yield "Choose whether a rising or a falling z approaches the slide."
        if self.load_z_um is not None and None in (self.z_min_um, self.z_max_um):
            yield "A load height needs the lowest and the highest z."

    def exclusions(self, position: Position, instrument: Instrument) -> Iterator[str]:
        """Why the axes cannot stay where they are. Their next small step would be a long one."""
        (x_um, y_um, z_um), (low, high) = position, self.z_range_um
        if max(low - z_um, z_um - high) > min(instrument.z_tolerance_um, 1):
            yield f"The focus stands at {z_um:.1f} µm, outside these limits. Move it inside first."
        if (box := self.travel) and box != instrument.travel:
            beyond_um = max(box.x0_um - x_um, x_um - box.x1_um, box.y0_um - y_um, y_um - box.y1_um)
            if beyond_um > instrument.xy_tolerance_um:
                yield (
                    f"The stage stands at {x_um:.0f}, {y_um:.0f} µm, outside this travel. "
                    "Move it inside first."
                )

    def widenings(self, old: Instrument) -> Iterator[str]:
        """Each change that may let an axis go where it could not go before."""
        if old.travel and not self.travel:
            yield "The stage's travel is no longer limited."
        elif old.travel and self.travel and not _encloses(old.travel, self.travel):
            yield f"The travel goes from {_span(old.travel)} to {_span(self.travel)}."
        unset = f"{old.focus_range_um:g} µm from where you focus by hand"
        for key, outwards in (("z_min_um", -1), ("z_max_um", 1)):
            before, after = getattr(old, key), getattr(self, key)
            # An unset side has a limit too, which follows the knob. Either may be the wider.
            if before != after and (None in (before, after) or (after - before) * outwards > 0):
                was, now = (unset if z is None else f"{z:g} µm" for z in (before, after))
                yield f"The {PLACES[key][0].lower()} goes from {was} to {now}."
        if self.z_towards_slide != old.z_towards_slide:
            way = {1: "a rising z", -1: "a falling z", None: "the way that the .cfg gives"}
            yield f"The slide is approached by {way[self.z_towards_slide]}. Unload backs away."


def entry_at(name: str, position: Position) -> tuple[str, ...]:
    """The entry that puts one of `PLACES` at this position."""
    return tuple(_text(round(position["xyz".index(axis)], 1)) for axis in PLACES[name][1])


def _numbers(title: str, texts: tuple[str, ...]) -> tuple[float, ...]:
    if not any(map(str.strip, texts)):
        return ()
    if not all(map(str.strip, texts)):
        raise UserError(f"{title}: enter both x and y, or neither.")
    return tuple(_number(title, text) for text in texts)


def _number(title: str, text: str) -> float:
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise UserError(f"{title}: {text!r} is not a number. Enter µm, such as -12.5.")
    return value


def _text(value: float | None) -> str:
    return "" if value is None else repr(value + 0.0).removesuffix(".0")


def _encloses(outer: Region, inner: Region) -> bool:
    return outer.contains(inner.x0_um, inner.y0_um) and outer.contains(inner.x1_um, inner.y1_um)


def _span(box: Region) -> str:
    return f"x {box.x0_um:g} … {box.x1_um:g}, y {box.y0_um:g} … {box.y1_um:g} µm"
