"""What each released format stored, in tests/cases: small and simulated, and to open for ever.

`python -m tests.store.released` makes the present format's, in place of any that are there: a
signed case and an adapted model for each protocol, and a calibration. What they hold is noted
beside them. Once a format is released, none of it is changed.
"""

import hashlib
import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import small_scans
from smearscan.app import api
from smearscan.app.acquire.scan import scan
from smearscan.app.case.migrations import FORMAT_VERSION
from smearscan.app.case.reader import Case
from smearscan.app.case.review import Review
from smearscan.app.learning.stored_objects import stored_object
from smearscan.app.learning.train import train
from smearscan.configs.calibration import read_calibration
from smearscan.pipelines.registry import build_protocol, choose_recipe
from tests.cli import run
from tests.store.cases import CASES, IDENTIFIERS, sign

CAMERAS = {"dna": {}, "blood": {"Width": 1280, "Height": 768, "Density": 3}}
SCANS = {
    "dna": {"fields": 2, "profile": "cervical"},
    "blood": {"fields": 2, "model": "shipped"},
}
STORED = ("field", "x_um", "y_um", "label", "machine_label", "reject_reason", "added", "area_um2")
STORED_CELLS = ("field", "x_px", "y_px", "label", "machine_label", "accepted", "diameter_um")
TAUGHT = 12


def contents(case):
    """What is stored, and so cannot change with the program or its JPEG library."""
    objects, summary = case.objects(), case.summary()
    crops = (case.stored_crop(key) for key in objects.index)
    return {
        "summary": {key: value for key, value in summary.items() if key != "case"},
        "objects": _listed(objects, STORED),
        "outline_corners": [len(case.finding(key).outline_px) for key in objects.index],
        "crops": [hashlib.sha256(crop.pixels).hexdigest() for crop in crops if crop.lossless],
        "crop_shapes": [list(case.crop(key).pixels.shape) for key in objects.index],
        "fields": [list(case.field_image(key).shape) for key in case.fields()],
        "cells": {x: _listed(case.tables.cells(x), STORED_CELLS) for x in case.tables.kinds},
        "trail": [entry.action for entry in case.log()],
    }


def _listed(table, columns):
    return json.loads(table.filter(columns).to_json(orient="split"))


def holds(now, then):
    """Whether JSON has all that it had. Later releases may add keys."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def calls(case, model):
    """Each machine-found object's label and confidence, as a model calls its stored crop."""
    protocol = build_protocol(choose_recipe(case.info.recipe.protocol), model)
    ids = case.objects().query("not added").index
    called = (protocol.reclassify(*stored_object(case, key)) for key in ids)
    return [[each.label, round(each.confidence, 3)] for each in called]


def make(folder):
    """With an empty SMEARSCAN_HOME, in which it works."""
    home, stem = Path(os.environ["SMEARSCAN_HOME"]), f"format-{FORMAT_VERSION}"
    models = {protocol: _train(home, protocol) for protocol in SCANS}
    called = {}
    for protocol, model in models.items():
        shutil.copyfile(model, folder / f"{stem}-{protocol}.model")
        case = _make_case(home / protocol, protocol, model)
        called[protocol] = calls(case, model)
        _note(folder / f"{stem}-{protocol}.json", contents(case))
        shutil.rmtree(kept := folder / f"{stem}-{protocol}", ignore_errors=True)
        shutil.copytree(case.path, kept, ignore=shutil.ignore_patterns("*.lock", "summary.json"))
    _note(folder / f"{stem}-model-calls.json", called)
    _calibrate(home, folder, stem)


def _calibrate(home, folder, stem):
    settings = [f"--set={key}={value}" for key, value in small_scans.properties().items()]
    code, _, faults = run("calibrate", "--instrument=demo", "--protocol=dna", *settings)
    assert not code, faults
    (calibration,) = home.glob("calibrations/*.npz")
    read = read_calibration(shutil.copyfile(calibration, folder / f"{stem}-calibration.npz"))
    means = {f"{name}_mean": float(getattr(read, name).mean()) for name in ("dark", "blank")}
    _note(folder / f"{stem}-calibration.json", read.model_dump(mode="json") | means)


def _note(path, values):
    path.write_text(json.dumps(values, indent=1) + "\n", encoding="utf-8")


def _train(home, protocol):
    """On labels that are dealt out, so that the model's calls are not the shipped one's."""
    options = SCANS[protocol] | {"fields": 6, "seed": 4}
    path = scan(
        small_scans.request(home / f"{protocol}-taught", protocol, CAMERAS[protocol], **options)
    )
    with Review.open(path, "Reviewer A") as review:
        ids = review.objects.query("accepted").sort_values("confidence").index[:TAUGHT]
        for part, label in zip(np.array_split(ids, 2), review.settings.labels, strict=False):
            review.relabel(part, label.name)
        review.mark_shown(ids)
    train([sign(path)], protocol, model := home / f"laboratory-{protocol}.model")
    return model


def _make_case(path, protocol, model):
    """The blood case has a coarse field, and the dna case a model and a filed report."""
    (settings := path.with_suffix(".toml")).write_text(
        "detailed_fields = 1" * (protocol == "blood")
    )
    options = {"identifiers": IDENTIFIERS, "model": model, "settings_file": settings}
    scan(small_scans.request(path, protocol, CAMERAS[protocol], **options | SCANS[protocol]))
    api.correct(path, "A missing name", patient_name="MUSTER, ERIKA")
    sign(path, "Reviewer A", "A first reading")
    if protocol == "dna":
        api.export(path, "pdf", path.with_suffix(".pdf"))
    with Review.open(path, "Reviewer B") as review:
        review.amend("A second reading")
        _edit(review)
    with Review.open(sign(path, "Reviewer B", "A second reading", "Schön. 好。"), "B") as review:
        review.add_addendum("Reviewer B", "A second slide was asked for.")
    return Case.open(path)


def _edit(review):
    first, second = review.objects.index[:2]
    review.relabel([first], review.settings.classes[-1].name)
    review.reject([second])
    review.undo()
    review.redo()
    review.set_reference([first], False)
    review.annotate([first], comment="Irregular outline", pictured=True)
    review.add_object(1, *_emptiest_place(review), review.settings.labels[0].name)
    for name, choices in list(review.settings.grades.items())[:1]:
        review.set_grade(name, choices[1])
    for name, kind in review.case.tables.kinds.items():
        ids = review.case.tables.cells(name).index
        review.mark_cells(name, ids[:1], kind.marks["label"][1].name)
        review.reject_cells(name, ids[1:2])
    review.set_profile(review.case.info.recipe.profile_name)


def _emptiest_place(review):
    taken, field = review.objects[["x_um", "y_um"]].to_numpy(), review.case.field(1)
    places = [(x, y) for x in range(60, 420, 20) for y in range(60, 320, 20)]
    return max(places, key=lambda at: np.hypot(*(taken - field.to_um(*at)).T).min())


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        os.environ.update(SMEARSCAN_HOME=scratch, LOGNAME="Operator A")  # The login name.
        make(CASES)
