"""Adapt a protocol to a laboratory. The new model is written and compared, never put to use."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from smearscan.app.learning.comparison import Comparison, held_out_calls
from smearscan.app.learning.training_set import LabelledExample, Reading, Sources
from smearscan.app.models.in_use import SHIPPED, active_model
from smearscan.app.version import VERSION
from smearscan.configs.errors import UserError
from smearscan.pipelines.model_file import Origin, read_model, write_model
from smearscan.pipelines.registry import build_protocol, choose_recipe

LEAST_EXAMPLES = 5
MOST_OBJECTS = 200_000
Progress = Callable[[int, int], None]


def train(
    sources: Iterable[Path],
    protocol: str,
    out: Path,
    pixel_um: float | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Comparison:
    """Learn from signed cases or folders of cells. `progress` gets the objects read, and all."""
    _check_request(out, pixel_um, overwrite)
    recipe = choose_recipe(protocol)
    found = Sources(recipe.protocol, build_protocol(recipe), pixel_um)
    for path in sources:
        found.add(path)
    lessons = _each_once(_read(found.readings, progress), found.notes)
    counts = _count(lessons)
    comparison = _compare(found, lessons)
    origin = Origin(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        software=VERSION,
        base=found.learner.base,
        examples=counts,
        sources=found.count,
        simulated=found.simulated,
        comparison=comparison.text,
        fingerprints=tuple(sorted({lesson.fingerprint for lesson in lessons})),
    )
    arrays = found.learner.fit([lesson.example for lesson in lessons])
    write_model(out, recipe.protocol, arrays, origin)
    return comparison


def _check_request(out: Path, pixel_um: float | None, overwrite: bool) -> None:
    if out.is_dir():
        raise UserError(f"{out} is a folder. Give the name of the model file to write.")
    if out.exists() and not overwrite:
        raise UserError(f"{out} exists. Choose another name, or give --overwrite.")
    if pixel_um is not None and not 0 < pixel_um < math.inf:
        raise UserError(f"The pixel size must be a positive number of µm, not {pixel_um:g}.")


def _read(readings: Sequence[Reading], progress: Progress | None) -> list[LabelledExample]:
    if len(readings) > MOST_OBJECTS:
        raise UserError(f"More than {MOST_OBJECTS:,} objects were given. Choose fewer cases.")
    lessons: list[LabelledExample] = []
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        for done, read in enumerate(pool.map(lambda reading: reading(), readings), 1):
            lessons += read
            if progress:
                progress(done, len(readings))
    finally:
        pool.shutdown(cancel_futures=True)
    return lessons


def _each_once(lessons: Sequence[LabelledExample], notes: list[str]) -> list[LabelledExample]:
    """A cell given twice would be scored on itself. One given two labels teaches nothing."""
    copies: dict[tuple[str, str], list[LabelledExample]] = {}
    for lesson in lessons:
        copies.setdefault((lesson.example.task, lesson.fingerprint), []).append(lesson)
    kept = [same[0] for same in copies.values() if len({s.example.label for s in same}) == 1]
    if len(kept) < len(copies):
        notes.append(f"{len(copies) - len(kept)} cells had two labels each, and were left out.")
    if len(copies) < len(lessons):
        notes.append(f"{len(lessons) - len(copies)} repeated examples were left out.")
    return kept


def _count(lessons: Sequence[LabelledExample]) -> dict[str, dict[str, int]]:
    counts: dict[str, dict[str, int]] = {}
    pairs = Counter((lesson.example.task, lesson.example.label) for lesson in lessons)
    for (task, label), number in sorted(pairs.items()):
        counts.setdefault(task, {})[label] = number
    if not any(sum(n >= LEAST_EXAMPLES for n in each.values()) >= 2 for each in counts.values()):
        held = ", ".join(f"{number} {label}" for (_, label), number in sorted(pairs.items()))
        raise UserError(
            f"Too few examples: {held or 'none that a person was shown'}. Training needs at least "
            f"{LEAST_EXAMPLES} different cells in each of two labels; 20 a label is a good start."
        )
    return counts


def _compare(found: Sources, lessons: Sequence[LabelledExample]) -> Comparison:
    in_use = active_model(found.name)
    present = read_model(in_use, found.name) if in_use else None
    calls, notes = held_out_calls(found.learner, lessons, present)
    if found.loose_cells:
        notes.append(
            "Single images were held out. To hold out whole slides, sort them as LABEL/SLIDE/IMAGE."
        )
    if found.simulated:
        notes.append("SIMULATED cases were learnt from: do not use this model on patients' slides.")
    name = present.identity["name"] if present else SHIPPED
    return Comparison(calls, name, (*found.notes, *notes))
