"""Released bundles, and the models and cases that rest on them, outlive a change of default."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from smearscan.app import api
from smearscan.app.case.missed_cell import measure_at
from smearscan.app.case.reader import Case
from smearscan.app.models.in_use import active_model
from smearscan.configs.blood import LABEL_OF
from smearscan.configs.errors import UserError
from smearscan.pipelines.model_file import FORMAT_VERSION, read_model, write_model
from smearscan.pipelines.registry import build_protocol, choose_recipe
from tests.cli import run
from tests.store.other_bundles import (
    BUNDLES,
    copy_case,
    copy_weights,
    install_next_default,
    kept_model,
)
from tests.store.released import CASES

RELEASED = {
    "blood": {
        "0.1.0": "cb678df0a6b751d6177414f2b260582d8fb330ebc5c1aa4db3325d3fbf14089e",
        "0.2.0": "52d35629620c63a0876781bfce47120e74c02278cb49db1f402c4be8471c00fa",
    },
    "dna": {
        "0.1.0": "6f108000ce7138783d3963e810646a7104b5f33dd0d1d8a020134b15fa54b7d4",
        "0.2.0": "fa3dd5ce06fac3469b63844b9196ca9b3aea51087dac71e9baa2929c7917d3b4",
    },
}
"""Add a line for each new bundle. A line that is here never changes."""
CALLS = json.loads((CASES / "format-1-model-calls.json").read_bytes())
each_protocol = pytest.mark.parametrize("protocol", BUNDLES)


def hashes(protocol):
    return {each.id.name: each.id.sha256 for each in BUNDLES[protocol]}


def first_release_as_default(protocol, folder, monkeypatch):
    weights = copy_weights(protocol, folder, monkeypatch)
    (weights / "default.toml").write_text('bundle = "0.1.0"')
    return weights


def calls(case, protocol, model):
    crops = [case.crop(row["object"]) for row in CALLS[protocol]]
    found = [
        api.analyze_array(crop.pixels, protocol, crop.pixel_um, single_cell=True, model=model)[0]
        for crop in crops
    ]
    return [[each.label, each.confidence] for each in found]


def noted(protocol, which):
    """The tolerance allows for other processors' rounding in the quantised networks."""
    return [[row[which][0], pytest.approx(row[which][1], abs=0.05)] for row in CALLS[protocol]]


@each_protocol
def test_no_released_bundle_has_changed_or_gone(protocol):
    assert hashes(protocol).items() >= RELEASED[protocol].items()


def test_every_released_blood_bundle_gives_the_protocols_labels():
    labels = {label["name"] for label in choose_recipe("blood").settings["labels"]}
    for bundle in BUNDLES["blood"]:
        assert {"blast"} <= {LABEL_OF[name] for name in bundle.manifest.labels} <= labels


@each_protocol
def test_line_ends_and_comments_do_not_change_the_hash(protocol, tmp_path, monkeypatch):
    before = hashes(protocol)
    manifest = copy_weights(protocol, tmp_path, monkeypatch) / "0.1.0" / "manifest.toml"
    manifest.write_bytes(b"# A remark.\r\n" + manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert hashes(protocol) == before


@each_protocol
def test_a_model_of_the_first_release_is_in_use_and_outlives_its_bundle_as_default(
    protocol, home, tmp_path, monkeypatch
):
    shutil.copytree(CASES / "format-1-home", home, dirs_exist_ok=True)
    case = Case.open(copy_case(protocol, tmp_path))
    assert f"* {kept_model(protocol).stem}" in run("models")[1]
    assert "bundle 0.1.0" in run("models", "show", kept_model(protocol).stem)[1]
    assert calls(case, protocol, None) == noted(protocol, "adapted")
    first_release_as_default(protocol, tmp_path / "first", monkeypatch)
    assert calls(case, protocol, "shipped") == noted(protocol, "shipped")
    install_next_default(protocol, tmp_path, monkeypatch)
    assert calls(case, protocol, "shipped") != noted(protocol, "shipped")
    assert calls(case, protocol, None) == noted(protocol, "adapted")
    assert active_model(protocol).read_bytes() == kept_model(protocol).read_bytes()


@each_protocol
def test_a_scan_of_the_first_release_resumes_with_its_own_bundle(protocol, tmp_path, monkeypatch):
    install_next_default(protocol, tmp_path, monkeypatch)
    path = api.resume(copy_case(f"{protocol}-interrupted", tmp_path))
    wanted = json.loads((CASES / "format-1-interrupted.json").read_bytes())[protocol]["resumed"]
    summary = api.read_summary(path)
    assert (summary["status"], summary["model"]) == (wanted["status"], wanted["model"])
    assert summary["accepted"] == pytest.approx(wanted["accepted"], abs=3)
    labels = api.read_table(path).query("accepted")["label"]
    assert labels.isin(["platelet", "leukocyte"]).mean() < 0.8


@each_protocol
def test_an_analysis_of_files_resumes_with_the_laboratorys_model(protocol, tmp_path):
    crop = Case.open(copy_case(protocol, tmp_path)).crop(CALLS[protocol][0]["object"])
    first, second = tmp_path / "first.tif", tmp_path / "second.tif"
    tifffile.imwrite(first, crop.pixels)
    second.write_bytes(b"half copied")
    options = {"pixel_um": crop.pixel_um, "single_cell": True, "model": kept_model(protocol)}
    path = api.analyze([first, second], protocol, tmp_path / "case", **options)
    tifffile.imwrite(second, crop.pixels[::-1])
    summary = api.read_summary(api.resume(path))
    assert (summary["problems"], summary["fields"]) == ({}, 2)


@each_protocol
def test_a_missed_cell_is_measured_with_the_cases_own_bundle(protocol, tmp_path, monkeypatch):
    path = copy_case(protocol, tmp_path)
    cell = next(Case.open(path).objects().query("accepted and not added").itertuples())
    before = measure_at(Case.open(path), cell.field, cell.x_px, cell.y_px, cell.label)
    install_next_default(protocol, tmp_path, monkeypatch)
    after = measure_at(Case.open(path), cell.field, cell.x_px, cell.y_px, cell.label)
    assert before.features
    assert (after.label, after.features) == (before.label, before.features)


PARTS = [
    (protocol, file, None)
    for protocol, bundles in BUNDLES.items()
    for file in next(each for each in bundles if each.id.name == "0.1.0").manifest.parts.values()
]
ENTRIES = [
    ("blood", '"smudge"', '"other"'),
    ("blood", "width_um = 25.0", "width_um = 24.0"),
    ("blood", "side_px = 112", "side_px = 126"),
    ("blood", "pixel_um = 0.5", "pixel_um = 0.4"),
    ("blood", "stain-density", "plain"),
    ("dna", '"leukocyte", "doublet"', '"doublet", "leukocyte"'),
    ("dna", "pixel_um = 0.7", "pixel_um = 0.6"),
    ("dna", "bare-glass-rules", "plain"),
]


@pytest.mark.parametrize(("protocol", "old", "new"), PARTS + ENTRIES)
def test_any_change_to_a_bundle_changes_its_hash_and_stops_a_resume(
    protocol, old, new, tmp_path, monkeypatch
):
    recipe, path = choose_recipe(protocol), copy_case(f"{protocol}-interrupted", tmp_path)
    recorded = {"name": "shipped", "sha256": RELEASED[protocol]["0.1.0"]}
    folder = copy_weights(protocol, tmp_path, monkeypatch) / "0.1.0"
    file = folder / ("manifest.toml" if new else old)
    content = file.read_bytes()
    file.write_bytes(content.replace(old.encode(), new.encode()) if new else content + b"\0")
    assert recorded["sha256"] not in [each.id.sha256 for each in BUNDLES[protocol]]
    with pytest.raises(UserError, match="cannot mix two"):
        build_protocol(recipe, None, recorded).has_model(recorded)
    with pytest.raises(UserError, match=r"another version's model|adapts another network"):
        api.resume(path)
    assert api.read_summary(path)["fields"] == 1


@each_protocol
def test_a_new_case_keeps_its_bundle_when_the_default_changes(protocol, tmp_path, monkeypatch):
    recipe = choose_recipe(protocol)
    recorded = build_protocol(recipe).model_identity()
    install_next_default(protocol, tmp_path, monkeypatch)
    assert set(recorded) == {"name", "sha256"}
    assert not build_protocol(recipe).has_model(recorded)
    assert build_protocol(recipe, None, recorded).model_identity() == recorded


@pytest.mark.parametrize(
    ("protocol", "adapted", "identity"),
    [
        (
            "blood",
            True,
            {
                "sha256": "da488f571bf5834c3f19d6a8f3ebecec51db62f5fe220795f3643ffe3d30777d",
                "finder_sha256": "bda01c07c074531d652328b172f58df2f848488521403a8777362f42fba45814",
            },
        ),
        (
            "blood",
            False,
            {
                "sha256": "ed3eb79e20c16876af2f2262702ca57a7f6594914491aa5dc16dee9d67aca00f",
                "classifier_sha256": (
                    "7cd7ef0796a7ee22234b9a47e3e1b04d18fcb7e3a3e64ba5ac12b7b92c942f48"
                ),
                "finder_sha256": "bda01c07c074531d652328b172f58df2f848488521403a8777362f42fba45814",
            },
        ),
        (
            "dna",
            False,
            {"sha256": "8b6bd8973687643a326b058d9cf55d7ce571be7858d485cb2a84186344543a89"},
        ),
        (
            "dna",
            False,
            {"sha256": "af520128232ac3b057b87d3807205d6ee340395823e7782a455d2426fa56c2d8"},
        ),
        (
            "dna",
            True,
            {"sha256": "b39efe67040fa33526212f2025319553fb112c3880df502e801b3b9fdc73afa4"},
        ),
    ],
)
def test_the_first_releases_other_identities_are_recognised(protocol, adapted, identity):
    recipe, model = choose_recipe(protocol), kept_model(protocol)
    assert build_protocol(recipe, model if adapted else None, identity).has_model(identity)
    assert not build_protocol(recipe, None if adapted else model).has_model(identity)


@each_protocol
def test_the_hash_covers_the_adaptation(protocol, tmp_path):
    old, hashes = read_model(kept_model(protocol)), set()
    name = "bias" if protocol == "blood" else "sorter.bias"
    for shift in (0, 1):
        arrays = {**old.arrays, name: old.arrays[name] + shift}
        write_model(path := tmp_path / "m", protocol, old.bundle, arrays, old.origin)
        hashes.add(build_protocol(choose_recipe(protocol), path).model_identity()["sha256"])
    assert len(hashes - {old.bundle.sha256}) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"smearscan_model": str(FORMAT_VERSION + 1)}, "Upgrade smearscan"),
        ({"smearscan_model": "0"}, "damaged"),
        ({"smearscan_model": "2"}, "damaged"),
        ({"origin": "{"}, "damaged"),
        ({"origin": "[]"}, "damaged"),
        ({"origin": json.dumps({"base": "0" * 64})}, "adapts another network"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(tmp_path, change, message):
    with safe_open(kept_model("blood"), framework="numpy") as file:
        metadata = file.metadata() | change
    save_file(load_file(kept_model("blood")), path := tmp_path / "bad.model", metadata)
    code, _, err = run("models", "use", path)
    assert code and message in err
    assert active_model("blood") is None


def test_one_changed_bit_in_a_models_arrays_is_noticed(tmp_path):
    old, path = read_model(kept_model("blood")), tmp_path / "ours.model"
    write_model(path, "blood", old.bundle, old.arrays, old.origin)
    assert np.array_equal(read_model(path).arrays["weights"], old.arrays["weights"])
    content = bytearray(path.read_bytes())
    content[-100] ^= 1
    path.write_bytes(content)
    with pytest.raises(UserError, match="damaged"):
        read_model(path)


def test_reading_a_case_loads_no_network_and_opens_no_bundle(tmp_path):
    paths = [copy_case(f"{protocol}-interrupted", tmp_path) for protocol in BUNDLES]
    program = """if True:
        import sys
        opened = []
        sys.addaudithook(lambda event, args: event == "open" and opened.append(str(args[0])))
        from smearscan.app import api
        for case in sys.argv[1:]:
            api.read_table(case)
        parts = [name for name in opened if name.endswith((".onnx", ".npz", "manifest.toml"))]
        print(parts, "onnxruntime" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", program, *paths], text=True)
    assert printed.strip() == "[] False"
