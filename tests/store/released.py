"""The cases in tests/cases: small simulated ones of each format, which must open for ever.

`python -m tests.store.released` makes those of the present format. Run it once, when a format is
released. What they hold is noted beside them, and neither is changed afterwards.
"""

import hashlib
import json
import shutil

import numpy as np

from benchmarks import small_scans
from smearscan.app.acquire.scan import scan
from smearscan.app.case.migrations import FORMAT_VERSION
from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from tests.store.cases import CASES, IDENTIFIERS, sign

SCANS = {
    "dna": {"fields": 2, "profile": "cervical", "keep_whole_fields": True},
    "blood": {"fields": 1, "simulator": {"Density": 4}},
}
STORED = ("field", "x_um", "y_um", "label", "machine_label", "reject_reason", "added", "area_um2")


def contents(case):
    """What is stored, and so cannot change with the program or its JPEG library."""
    objects, summary = case.objects(), case.summary()
    crops = (case.crop(key) for key in objects.index)
    return {
        "summary": {key: value for key, value in summary.items() if key != "case"},
        "objects": json.loads(objects.filter(STORED).to_json(orient="split")),
        "outline_corners": [len(case.finding(key).outline_px) for key in objects.index],
        "crops": [hashlib.sha256(crop.pixels).hexdigest() for crop in crops if crop.lossless],
        "fields": [list(case.field_image(key).shape) for key in case.fields()],
        "trail": [entry.action for entry in case.log()],
    }


def holds(now, then):
    """Whether JSON has all that it had. Later releases may add keys."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def make(path, protocol):
    shutil.rmtree(path, ignore_errors=True)
    scan(small_scans.request(path, protocol, identifiers=IDENTIFIERS, **SCANS[protocol]))
    sign(path, "Reviewer A", "A first reading")
    with Review.open(path, "Reviewer B") as review:
        review.amend("A second reading")
        first, second = review.objects.index[:2]
        review.relabel([first], review.settings.labels[1].name)
        review.reject([second])
        review.undo()
        review.redo()
        review.set_reference([first], False)
        review.add_object(1, *_emptiest_place(review), review.settings.labels[0].name)
        for name, choices in list(review.settings.grades.items())[:1]:
            review.set_grade(name, choices[1])
        review.set_profile(review.case.info.recipe.profile_name)
    sign(path, "Reviewer B", "A second reading", "Schön. 好。")
    noted = json.dumps(contents(Case.open(path)), indent=1)
    path.with_suffix(".json").write_text(noted + "\n", encoding="utf-8")
    for spare in (*path.glob("*.lock"), path / "summary.json"):
        spare.unlink()


def _emptiest_place(review):
    taken, field = review.objects[["x_um", "y_um"]].to_numpy(), review.case.field(1)
    places = [(x, y) for x in range(60, 420, 20) for y in range(60, 320, 20)]
    return max(places, key=lambda at: np.hypot(*(taken - field.to_um(*at)).T).min())


if __name__ == "__main__":
    for name in SCANS:
        make(CASES / f"format-{FORMAT_VERSION}-{name}", name)
